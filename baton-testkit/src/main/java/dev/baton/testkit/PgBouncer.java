package dev.baton.testkit;

import java.io.IOException;
import java.util.List;

/**
 * A real PgBouncer in transaction mode, for the users {@code baton} and {@code restricted_user}.
 */
public final class PgBouncer extends SqlServer {
  private final PostgresServer postgres;

  private PgBouncer(PostgresServer postgres) throws IOException {
    super(/* refusesRoot= */ true);
    this.postgres = postgres;
  }

  /** Closing it leaves that server running. */
  public static PgBouncer start(PostgresServer postgres) {
    return startServer(() -> new PgBouncer(postgres));
  }

  @Override
  public String jdbcUrl() {
    return jdbcUrl(HOST, port(), "postgres", "baton");
  }

  @Override
  public String jdbcUrl(String host, int port, String database, String user) {
    return postgres.jdbcUrl(host, port, database, user);
  }

  /** Round-robin use of server connections exposes any reliance on session state. */
  @Override
  void prepare() {
    write("users", "\"baton\" \"\"\n\"restricted_user\" \"\"\n");
    write(
        "pgbouncer.ini",
        """
        [databases]
        * = host=%1$s port=%2$d
        [pgbouncer]
        listen_addr = %1$s
        listen_port = %3$d
        unix_socket_dir =
        auth_type = trust
        auth_file = users
        pool_mode = transaction
        server_round_robin = 1
        server_login_retry = 1
        ignore_startup_parameters = extra_float_digits
        """
            .formatted(HOST, postgres.port(), port()));
  }

  @Override
  List<String> getServerCommand() {
    return createCommand(findProgram("pgbouncer"), "pgbouncer.ini");
  }

  @Override
  String getReadyLogMessage() {
    return "process up";
  }
}
