package dev.baton.jdbc;

import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import javax.sql.DataSource;

/** Opens real connections, and runs actions of a test between the steps of a transaction. */
final class InterceptingDataSource {
  static final String BEFORE_COMMIT = "COMMIT";
  static final String AFTER_COMMIT = "after the commit";
  static final String LOCK_ROWS = "INSERT INTO baton_requests";

  interface Action {
    void run() throws Exception;
  }

  private record Breakpoint(String step, Action action) {}

  /** Excludes the probes of the address, which start no transaction. */
  final AtomicInteger connectionCount = new AtomicInteger();

  final AtomicInteger connectAttemptCount = new AtomicInteger();
  final AtomicInteger failedConnectCount = new AtomicInteger();
  final AtomicInteger rollbackCount = new AtomicInteger();
  private final Queue<Breakpoint> breakpoints = new ConcurrentLinkedQueue<>();
  private final String url;

  InterceptingDataSource(String url) {
    this.url = url;
  }

  /**
   * Runs {@code action} once, after all earlier breakpoints, before a statement containing {@code
   * step}.
   */
  InterceptingDataSource addBreakpoint(String step, Action action) {
    breakpoints.add(new Breakpoint(step, action));
    return this;
  }

  InterceptingDataSource skipTo(String step) {
    return addBreakpoint(step, () -> {});
  }

  boolean hasPassedAllBreakpoints() {
    return breakpoints.isEmpty();
  }

  DataSource createDataSource() {
    return createProxy(DataSource.class, (_, _, _) -> connect());
  }

  private Connection connect() throws SQLException {
    connectAttemptCount.incrementAndGet();
    Connection real;
    try {
      real = DriverManager.getConnection(url);
    } catch (SQLException e) {
      failedConnectCount.incrementAndGet();
      throw e;
    }

    return createProxy(
        Connection.class,
        (connection, method, args) -> {
          switch (method.getName()) {
            // The end of this isolation level's name is no COMMIT.
            case "prepareStatement" ->
                runBreakpoint(((String) args[0]).replace("READ COMMITTED", ""));
            case "commit" -> runBreakpoint(BEFORE_COMMIT);
            case "setAutoCommit" -> connectionCount.addAndGet(args[0].equals(false) ? 1 : 0);
            case "rollback" -> rollbackCount.incrementAndGet();
            default -> {}
          }
          if (method.getName().equals("unwrap") && args[0] == Connection.class) {
            return connection;
          }
          Object result;
          try {
            result = method.invoke(real, args);
          } catch (InvocationTargetException e) {
            throw e.getCause();
          }
          if (method.getName().equals("commit")) {
            runBreakpoint(AFTER_COMMIT);
          }
          return result;
        });
  }

  private void runBreakpoint(String step) throws Exception {
    Breakpoint next = breakpoints.peek();
    if (next != null && step.contains(next.step())) {
      breakpoints.remove().action().run();
    }
  }

  private static <T> T createProxy(Class<T> type, InvocationHandler handler) {
    return type.cast(
        Proxy.newProxyInstance(
            InterceptingDataSource.class.getClassLoader(), new Class<?>[] {type}, handler));
  }
}
