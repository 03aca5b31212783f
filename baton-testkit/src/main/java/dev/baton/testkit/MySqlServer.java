package dev.baton.testkit;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/** A real MySQL. Its {@code mysqld} must come before MariaDB's on the PATH. */
public final class MySqlServer extends InnoDbServer {
  private final Path mysqld = findProgram("mysqld");

  private MySqlServer() throws IOException {}

  /**
   * Starts a server without fsync. Commits survive a crash of the process, but not of the machine.
   */
  public static MySqlServer start() {
    return startServer(MySqlServer::new);
  }

  /** Without TLS, so that a proxy can read the requests. */
  @Override
  public String jdbcUrl(String host, int port, String database, String user) {
    return "jdbc:mysql://%s:%d/%s?sslMode=DISABLED&allowPublicKeyRetrieval=true&user=%s"
        .formatted(host, port, database, user);
  }

  @Override
  void prepare() {
    run(createDataCommand(mysqld, "--initialize-insecure"));
  }

  @Override
  List<String> getServerCommand() {
    return createServeCommand(
        mysqld,
        "--mysqlx=OFF --skip-log-bin --performance-schema=OFF --innodb-flush-log-at-trx-commit=2");
  }
}
