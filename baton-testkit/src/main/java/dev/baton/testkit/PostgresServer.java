package dev.baton.testkit;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** A real PostgreSQL. It asks only the user {@code password_user} for a password. */
public final class PostgresServer extends SqlServer {
  private static final Path DEBIAN_VERSIONS = Path.of("/usr/lib/postgresql");

  private final Path initdb = findInitdb();
  private final boolean durable;

  /** The server that this one is a copy of, if any. */
  private final @Nullable PostgresServer source;

  private PostgresServer(boolean durable, @Nullable PostgresServer source) throws IOException {
    super(/* refusesRoot= */ true);
    this.source = source;
    this.durable = durable;
  }

  /**
   * Starts a server without fsync. Commits survive a crash of the process, but not of the machine.
   */
  public static PostgresServer start() {
    return startServer(() -> new PostgresServer(false, null));
  }

  /** With PostgreSQL's default durability. */
  public static PostgresServer startDurable() {
    return startServer(() -> new PostgresServer(true, null));
  }

  /** Starts a standby from a base backup. It receives no later commits. */
  PostgresServer startDisconnectedStandby() {
    return startServer(() -> new PostgresServer(durable, this));
  }

  @Override
  public String jdbcUrl() {
    return jdbcUrl(HOST, port(), "postgres", "baton");
  }

  @Override
  public String jdbcUrl(String host, int port, String database, String user) {
    return "jdbc:postgresql://%s:%d/%s?user=%s".formatted(host, port, database, user);
  }

  @Override
  void prepare() {
    if (source != null) {
      String options = "-D data -h %s -p %d -U baton -c fast -N".formatted(HOST, source.port());
      run(createCommand(initdb.resolveSibling("pg_basebackup"), options));
      write("data/standby.signal", "");
      return;
    }
    run(createCommand(initdb, "-D data -U baton -A trust -E UTF8 --no-locale --no-sync"));
    write(
        "data/pg_hba.conf",
        """
        host all password_user 127.0.0.1/32 scram-sha-256
        host all all 127.0.0.1/32 trust
        host replication all 127.0.0.1/32 trust
        """);
  }

  @Override
  List<String> getServerCommand() {
    return createCommand(
        initdb.resolveSibling("postgres"),
        "-D data -h %s -p %d -c unix_socket_directories= %s"
            .formatted(HOST, port(), durable ? "" : "-F"));
  }

  @Override
  String getReadyLogMessage() {
    return "ready to accept"; // A standby continues with "read-only connections".
  }

  /** This skips the checkpoint as {@code SIGKILL} does, but leaves no shared memory behind. */
  @Override
  void crash(ChildProcess server) {
    server.quit();
  }

  private static Path findInitdb() throws IOException {
    try (Stream<Path> versions =
        Files.isDirectory(DEBIAN_VERSIONS) ? Files.list(DEBIAN_VERSIONS) : Stream.empty()) {
      return findProgram("initdb", versions.map(version -> version.resolve("bin"))).toRealPath();
    }
  }
}
