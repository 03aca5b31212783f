package dev.baton.testkit;

import java.io.IOException;
import java.util.List;

/** A real MariaDB. */
public final class MariaDbServer extends InnoDbServer {
  private static final String NO_FSYNC_OPTIONS =
      "--innodb-flush-log-at-trx-commit=2 --innodb-flush-method=nosync --debug-no-sync";

  private final boolean durable;

  private MariaDbServer(boolean durable) throws IOException {
    this.durable = durable;
  }

  /**
   * Starts a server without fsync. Commits survive a crash of the process, but not of the machine.
   */
  public static MariaDbServer start() {
    return startServer(() -> new MariaDbServer(false));
  }

  /** With MariaDB's default durability. */
  public static MariaDbServer startDurable() {
    return startServer(() -> new MariaDbServer(true));
  }

  /** The server has no certificate, and the driver requires TLS by default since its version 4. */
  @Override
  public String jdbcUrl(String host, int port, String database, String user) {
    return "jdbc:mariadb://%s:%d/%s?user=%s&sslMode=disable".formatted(host, port, database, user);
  }

  @Override
  void prepare() {
    run(
        createDataCommand(
            findProgram("mariadb-install-db"),
            "--skip-test-db --skip-name-resolve " + NO_FSYNC_OPTIONS));
  }

  @Override
  List<String> getServerCommand() {
    return createServeCommand(findProgram("mariadbd"), durable ? "" : NO_FSYNC_OPTIONS);
  }
}
