package dev.baton.jdbc;

import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.MySqlServer;
import dev.baton.testkit.PgBouncer;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.SqlServer;
import java.util.Locale;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** The servers under test. A test has exclusive use of a pooled server, so it may kill it. */
enum DatabaseType {
  POSTGRESQL,
  MARIADB,
  MYSQL,
  PGBOUNCER;

  /** Clients connect to {@code endpoint}: PgBouncer, or else {@code backend} itself. */
  record Servers(SqlServer endpoint, SqlServer backend) implements AutoCloseable {
    @Override
    public void close() {
      if (!endpoint.equals(backend)) {
        endpoint.close();
      }
      backend.close();
    }
  }

  /** Stops the servers after the last test. */
  static final class Cleanup implements BeforeAllCallback {
    @Override
    public void beforeAll(ExtensionContext context) {
      AutoCloseable stop = DatabaseType::stopServers;
      context.getRoot().getStore(ExtensionContext.Namespace.GLOBAL).put(Cleanup.class, stop);
    }
  }

  private static final Map<DatabaseType, Queue<Servers>> IDLE_SERVERS = new ConcurrentHashMap<>();

  static void stopServers() {
    IDLE_SERVERS.values().forEach(idle -> idle.forEach(Servers::close));
    IDLE_SERVERS.clear();
  }

  static Stream<DatabaseType> getSelectedTypes() {
    return Stream.of(System.getProperty("baton.engines", "postgresql,mariadb").split(",", -1))
        .map(DatabaseType::parseName);
  }

  /** For slow tests that do not depend on the dialect. */
  static DatabaseType getFirstSelectedType() {
    return getSelectedTypes().findFirst().orElseThrow();
  }

  static DatabaseType parseName(String name) {
    return valueOf(name.strip().toUpperCase(Locale.ROOT));
  }

  boolean isPostgres() {
    return this == POSTGRESQL || this == PGBOUNCER;
  }

  String getSchemaResource() {
    return "dev/baton/jdbc/schema-" + (isPostgres() ? "postgresql" : "mysql") + ".sql";
  }

  Servers borrowServers() {
    Servers idle = getIdleServers().poll();
    return idle != null ? idle : startServers();
  }

  void returnServers(Servers servers) {
    getIdleServers().add(servers);
  }

  private Servers startServers() {
    SqlServer backend =
        switch (this) {
          case POSTGRESQL, PGBOUNCER -> PostgresServer.start();
          case MARIADB -> MariaDbServer.start();
          case MYSQL -> MySqlServer.start();
        };
    return new Servers(
        this == PGBOUNCER ? PgBouncer.start((PostgresServer) backend) : backend, backend);
  }

  private Queue<Servers> getIdleServers() {
    return IDLE_SERVERS.computeIfAbsent(this, _ -> new ConcurrentLinkedQueue<>());
  }
}
