package dev.baton.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.ProxiedConnection;
import dev.baton.testkit.SqlServer;
import dev.baton.testkit.conformance.ServerFixture;
import java.io.IOException;
import java.io.InputStream;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;

/** A new database on a borrowed server. Its URLs set grace=0, which the drivers ignore. */
final class SqlFixture implements ServerFixture {
  /** All but {@code baton_addresses}, which has one row per address and no lock state. */
  static final List<String> TABLES =
      List.of("baton_namespaces", "baton_epochs", "baton_owners", "baton_requests", "baton_jobs");

  private static final String NO_GRACE = "&grace=0";
  private static final String HOST = "127.0.0.1";
  private static final AtomicInteger DATABASE_COUNT = new AtomicInteger();

  final String database = "test_" + DATABASE_COUNT.incrementAndGet();
  private final DatabaseType databaseType;
  private final DatabaseType.Servers servers;
  private final SqlServer endpoint;
  private boolean hasRestrictedUser;

  SqlFixture(DatabaseType databaseType) {
    this.databaseType = databaseType;
    servers = databaseType.borrowServers();
    endpoint = servers.endpoint();
    runOnNewConnection(
        servers.backend().jdbcUrl(), sql -> sql.update("CREATE DATABASE " + database, List.of()));
  }

  @Override
  public String url() {
    return getUrlForUser("baton");
  }

  String getUrlForUser(String user) {
    return endpoint.jdbcUrl(HOST, endpoint.port(), database, user) + NO_GRACE;
  }

  /** Its clients take part in recovery, and the first of them waits for one lease. */
  String getUrlWithDefaultGrace() {
    return url().replace(NO_GRACE, "");
  }

  /** For connections that Baton does not open itself. */
  String getApplicationUrl() {
    return url() + (databaseType == DatabaseType.PGBOUNCER ? "&prepareThreshold=0" : "");
  }

  /** PostgreSQL's driver caches up to 5 MiB of statements, one for each batch size. */
  @Override
  public String getLeakTestUrl() {
    return url() + (url().startsWith("jdbc:postgresql:") ? "&preparedStatementCacheQueries=0" : "");
  }

  @Override
  public int getLeakTestNameCount() {
    return 30_000;
  }

  @Override
  public List<Integer> ports() {
    return List.of(endpoint.port());
  }

  @Override
  public String getProxiedUrl(String host, FaultProxy proxy) {
    return endpoint.jdbcUrl(host, proxy.port(), database, "baton") + NO_GRACE;
  }

  @Override
  public String createUnauthorizedUrl(String password) {
    return getUrlForUser("password_user") + "&password=" + password;
  }

  @Override
  public long countStoredEntries() {
    return queryLong(
        TABLES.stream()
            .map(table -> "(SELECT COUNT(*) FROM " + table + ")")
            .collect(joining(" + ", "SELECT ", "")));
  }

  /** A client has one connection, on which it polls for grants. */
  @Override
  public boolean isGrantNotificationConnection(ProxiedConnection connection) {
    return !isDiscoveryConnection(connection);
  }

  @Override
  public int getNotificationConnectionCount() {
    return 1;
  }

  /** A probe of the address names no table. */
  @Override
  public boolean isDiscoveryConnection(ProxiedConnection connection) {
    return !connection.getInitialBytes().contains("baton_");
  }

  /** Ignores {@code name}: a driver may hex-encode it, and a heartbeat may block the request. */
  @Override
  public boolean hasUndeliveredRequest(ProxiedConnection connection, String name) {
    return !connection.getUndeliveredRequests().isEmpty();
  }

  @Override
  public void kill() {
    endpoint.kill();
  }

  @Override
  public void restart() {
    endpoint.restart();
  }

  @Override
  public void suspend() {
    endpoint.suspend();
  }

  @Override
  public void resume() {
    endpoint.resume();
  }

  /** The database itself, even behind PgBouncer. */
  SqlServer getDatabaseServer() {
    return servers.backend();
  }

  void execute(String statement) {
    runOnNewConnection(getDirectUrl(), sql -> sql.update(statement, List.of()));
  }

  /** Returns an INSERT of the head of {@code name}, which locks it until the transaction ends. */
  String formatInsertOfHead(String name) {
    return "INSERT INTO baton_requests (lock_key, owner_id, request_id, lock_mode, token_count, first_token, requested_at) VALUES ('baton/%016x/%s', 1, 1, 'exclusive', 1, 1, 1)"
        .formatted(readEpochId(), name);
  }

  void runScript(String resource) throws IOException {
    try (InputStream input = getClass().getResourceAsStream("/" + resource)) {
      String script = new String(input.readAllBytes(), UTF_8);
      String url = getDirectUrl() + (databaseType.isPostgres() ? "" : "&allowMultiQueries=true");
      runOnNewConnection(url, sql -> sql.update(script, List.of()));
    }
  }

  /** Returns the URL of a user who can only read and write the rows of the existing tables. */
  String createRestrictedUser() {
    String user = "restricted_user";
    if (!hasRestrictedUser) {
      execute("DROP USER IF EXISTS " + user);
      execute("CREATE USER " + user);
      hasRestrictedUser = true;
    }
    if (databaseType.isPostgres()) {
      execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC");
    }
    String tables = databaseType.isPostgres() ? "ALL TABLES IN SCHEMA public" : database + ".*";
    execute("GRANT SELECT, INSERT, UPDATE, DELETE ON " + tables + " TO " + user);
    return getUrlForUser(user);
  }

  long readEpochId() {
    return queryLong("SELECT epoch_id FROM baton_epochs WHERE namespace = 'baton'");
  }

  long queryLong(String query) {
    return runOnNewConnection(
        getDirectUrl(), sql -> sql.query(query, List.of(), row -> row.getLong(1)).getFirst());
  }

  @Override
  public void close() {
    try {
      servers.backend().restore();
      endpoint.restore();
      String drop =
          "DROP DATABASE " + database + (databaseType.isPostgres() ? " WITH (FORCE)" : "");
      runOnNewConnection(servers.backend().jdbcUrl(), sql -> sql.update(drop, List.of()));
    } finally {
      databaseType.returnServers(servers);
    }
  }

  private String getDirectUrl() {
    return servers.backend().jdbcUrl(HOST, servers.backend().port(), database, "baton");
  }

  private interface Work<T> {
    T run(SqlExecutor sql) throws SQLException;
  }

  private static <T> T runOnNewConnection(String url, Work<T> work) {
    try (Connection connection = DriverManager.getConnection(url)) {
      return work.run(new SqlExecutor(connection));
    } catch (SQLException e) {
      throw new IllegalStateException(e);
    }
  }
}
