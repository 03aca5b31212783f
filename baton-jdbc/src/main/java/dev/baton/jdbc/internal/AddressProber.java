package dev.baton.jdbc.internal;

import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.SharedConfirmation;
import dev.baton.jdbc.internal.connection.ConnectionSource;
import dev.baton.jdbc.internal.connection.Dialect;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlErrorTranslator;
import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.Backend;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Finds the server that a new connection reaches, for all links of one client. Thread-safe. */
final class AddressProber {
  private static final Logger log = LoggerFactory.getLogger(AddressProber.class);

  private final StoreSettings settings;
  private final ConnectionSource source;
  private final Backend.Host host;
  private final ScheduledExecutorService timer;
  private final OutageReporter outageReporter = new OutageReporter(log);
  private volatile Future<?> scheduledHeartbeat = CompletableFuture.completedFuture(true);

  AddressProber(
      StoreSettings settings,
      ConnectionSource source,
      Backend.Host host,
      ScheduledExecutorService timer) {
    this.settings = settings;
    this.source = source;
    this.host = host;
    this.timer = timer;
  }

  /** Blocks, and fails if the server is read-only. */
  ServerIdentity probe() throws SQLException {
    return source.runOnNewConnection(connection -> {
      connection.setNetworkTimeout(Runnable::run, (int) settings.storeTimeout().toMillis());
      String columns = Dialect.detect(connection.getMetaData(), settings).getIdentityColumns();
      ServerIdentity identity =
          new SqlExecutor(connection)
              .query("SELECT " + columns, List.of(), ServerIdentity::mapRow)
              .getFirst();
      if (!connection.getAutoCommit()) {
        // A pool would roll back, and so undo its own selection of the schema.
        connection.commit();
      }
      return identity;
    });
  }

  /**
   * Probes on a new thread, and then schedules a heartbeat. The result is empty after a failure.
   */
  CompletableFuture<Optional<ServerIdentity>> startProbe() {
    CompletableFuture<Optional<ServerIdentity>> result = new CompletableFuture<>();
    DaemonThreads.newThread("sql-probe", () -> runProbe(result)).start();
    return result;
  }

  /** Replaces the heartbeat that the previous call has scheduled. */
  void scheduleHeartbeat(Duration delay) {
    scheduledHeartbeat.cancel(false);
    try {
      scheduledHeartbeat =
          timer.schedule(host::heartbeatSoon, delay.toNanos(), TimeUnit.NANOSECONDS);
    } catch (RejectedExecutionException _) {
      // The client has closed.
    }
  }

  private void runProbe(CompletableFuture<Optional<ServerIdentity>> result) {
    try {
      result.complete(Optional.of(probe()));
      outageReporter.clearOutage();
      scheduleHeartbeat(Duration.ZERO);
    } catch (SQLException | RuntimeException e) {
      outageReporter.reportOutage(
          SharedConfirmation.PROBE_FAILURE_FORMAT,
          SqlErrorTranslator.describeFailure(e, source.redactSecrets(e)));
    } finally {
      result.complete(Optional.empty());
    }
  }
}
