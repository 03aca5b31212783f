package dev.baton.bench;

import dev.baton.testkit.MariaDbServer;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.springframework.jdbc.core.JdbcTemplate;

/** One MariaDB server. */
final class MariaDbDeployment extends SqlDeployment {
  private final JdbcTemplate admin;
  private final ProcessHandle process;

  MariaDbDeployment() {
    super(MariaDbServer.startDurable(), org.mariadb.jdbc.Driver.class, "mysql");
    admin = createJdbcTemplate(server.jdbcUrl());
    admin.execute("SET GLOBAL max_connections = " + MAX_CONNECTIONS);
    try {
      process = parsePidFile(Files.readString(Path.of(queryString(admin, "SELECT @@pid_file"))));
    } catch (IOException e) {
      server.close();
      throw new UncheckedIOException(e);
    }
  }

  @Override
  ProcessHandle getProcess() {
    return process;
  }

  @Override
  public String getCommandUnit() {
    return "statements";
  }

  @Override
  public long countCommands() {
    return Long.parseLong(
        queryString(
            admin,
            "SELECT variable_value FROM information_schema.global_status WHERE variable_name = 'QUESTIONS'"));
  }

  @Override
  public String describe() {
    return "MariaDB %s, innodb_flush_log_at_trx_commit %s"
        .formatted(
            queryString(admin, "SELECT @@version"),
            queryString(admin, "SELECT @@innodb_flush_log_at_trx_commit"));
  }
}
