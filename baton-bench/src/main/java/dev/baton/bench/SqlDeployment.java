package dev.baton.bench;

import com.zaxxer.hikari.HikariDataSource;
import dev.baton.bench.clients.SpringJdbcLocks;
import dev.baton.testkit.SqlServer;
import java.sql.Driver;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.springframework.integration.jdbc.lock.JdbcLockRegistry;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DriverManagerDataSource;

/** One SQL server at its default durability, with Spring Integration's tables. */
abstract class SqlDeployment implements Deployment {
  /** The default limits are too low for 200 clients. */
  static final int MAX_CONNECTIONS = 1000;

  final SqlServer server;
  private final Class<? extends Driver> driver;

  /** PostgreSQL has a process for each connection. This keeps the time of those that exited. */
  private final Map<ProcessHandle, Duration> cpuByProcess = new HashMap<>();

  SqlDeployment(SqlServer server, Class<? extends Driver> driver, String springDialect) {
    this.server = server;
    this.driver = driver;
    SpringJdbcLocks.createTables(server.jdbcUrl(), springDialect);
  }

  abstract ProcessHandle getProcess();

  static ProcessHandle parsePidFile(String pidFile) {
    return ProcessHandle.of(Long.parseLong(pidFile.lines().findFirst().orElseThrow()))
        .orElseThrow();
  }

  static JdbcTemplate createJdbcTemplate(String url) {
    return new JdbcTemplate(new DriverManagerDataSource(url));
  }

  static String queryString(JdbcTemplate database, String query) {
    return Objects.requireNonNull(database.queryForObject(query, String.class));
  }

  @Override
  public String url(Workload.Distance distance) {
    return server.jdbcUrl();
  }

  @Override
  public Duration cpuTime() {
    Stream.concat(Stream.of(getProcess()), getProcess().descendants())
        .forEach(process ->
            process.info().totalCpuDuration().ifPresent(used -> cpuByProcess.put(process, used)));
    return cpuByProcess.values().stream().reduce(Duration.ZERO, Duration::plus);
  }

  @Override
  public List<Gauge> createSizeGauges() {
    JdbcTemplate database = createJdbcTemplate(server.jdbcUrl());
    String rows =
        Stream.of("namespaces", "epochs", "owners", "requests", "jobs")
            .map(table -> "(SELECT COUNT(*) FROM baton_" + table + ")")
            .collect(Collectors.joining(" + ", "SELECT ", ""));
    return List.of(
        new Gauge(
            "Rows",
            Gauge.ENTRY_COUNT_TOLERANCE,
            () -> Double.parseDouble(queryString(database, rows))));
  }

  @Override
  public List<Class<?>> getLibraryClasses() {
    return List.of(JdbcLockRegistry.class, HikariDataSource.class, driver);
  }

  @Override
  public void close() {
    server.close();
  }
}
