package dev.baton.bench;

import dev.baton.testkit.PostgresServer;
import java.time.Duration;
import org.springframework.jdbc.core.JdbcTemplate;

/** One PostgreSQL server. */
final class PostgresDeployment extends SqlDeployment {
  /** Uses a separate database, so that queries for statistics do not change them. */
  private final JdbcTemplate admin;

  private final ProcessHandle process;

  PostgresDeployment() {
    super(PostgresServer.startDurable(), org.postgresql.Driver.class, "postgresql");
    admin = createJdbcTemplate(server.jdbcUrl("127.0.0.1", server.port(), "template1", "baton"));
    admin.execute("ALTER SYSTEM SET max_connections = " + MAX_CONNECTIONS);
    server.restart();
    process = parsePidFile(queryString(admin, "SELECT pg_read_file('postmaster.pid')"));
  }

  @Override
  ProcessHandle getProcess() {
    return process;
  }

  @Override
  public String getCommandUnit() {
    return "transactions";
  }

  @Override
  public long countCommands() {
    return Long.parseLong(
        queryString(
            admin,
            "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = 'postgres'"));
  }

  /** An idle connection reports its latest statistics after 10 s. */
  @Override
  public Duration getStatisticsDelay() {
    return Duration.ofSeconds(11);
  }

  @Override
  public String describe() {
    return "PostgreSQL %s, fsync %s, synchronous_commit %s"
        .formatted(
            queryString(admin, "SHOW server_version"),
            queryString(admin, "SHOW fsync"),
            queryString(admin, "SHOW synchronous_commit"));
  }
}
