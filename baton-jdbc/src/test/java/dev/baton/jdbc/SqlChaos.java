package dev.baton.jdbc;

import static dev.baton.testkit.Await.pollWithin;

import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.SqlFailoverGroup;
import dev.baton.testkit.SqlServer;
import dev.baton.testkit.SqlTables;
import dev.baton.testkit.chaos.ChaosRun;
import dev.baton.testkit.chaos.ClockFaults;
import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import dev.baton.testkit.chaos.Report;
import dev.baton.testkit.chaos.Topology;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import java.util.function.Supplier;

/** The chaos test topology for a database behind one address. */
final class SqlChaos implements Topology {
  private static final Duration LEASE = Duration.ofSeconds(2);

  private final Supplier<SqlServer> primary;
  private final String database;
  private final int addressPort;

  /** Null in a run whose faults need only one server. */
  private final SqlFailoverGroup group;

  private SqlChaos(
      Supplier<SqlServer> primary, String database, int addressPort, SqlFailoverGroup group) {
    this.primary = primary;
    this.database = database;
    this.addressPort = addressPort;
    this.group = group;
  }

  /**
   * For {@code scripts/chaos}: takes a database type, minutes, a seed, and an empty output
   * directory.
   */
  public static void main(String[] args) throws IOException {
    Duration duration = Duration.ofMinutes(Long.parseLong(args[1]));
    boolean isPostgres = DatabaseType.parseName(args[0]).isPostgres();
    SqlServer server = isPostgres ? PostgresServer.start() : MariaDbServer.start();
    Report report;
    try (SqlFailoverGroup group = new SqlFailoverGroup(server)) {
      report =
          new SqlChaos(group::getPrimary, isPostgres ? "postgres" : "baton", server.port(), group)
              .run(duration, Long.parseLong(args[2]), Path.of(args[3]));
    }
    System.exit(report.violations().isEmpty() ? 0 : 1);
  }

  /** Runs only the faults that are quick and leave the server's settings unchanged. */
  static Report run(SqlFixture db, Duration duration, long seed, Path outputDirectory)
      throws IOException {
    return new SqlChaos(db::getDatabaseServer, db.database, db.ports().getFirst(), null)
        .run(duration, seed, outputDirectory);
  }

  private Report run(Duration duration, long seed, Path outputDirectory) throws IOException {
    Report report = new ChaosRun(this, LEASE, seed).run(duration, outputDirectory);
    System.out.print(report);
    return report;
  }

  @Override
  public String url(IntUnaryOperator proxyPort) {
    return getUrl(proxyPort.applyAsInt(addressPort));
  }

  @Override
  public List<Fault> createFaults(Network network) {
    List<Fault> faults = new ArrayList<>();
    faults.add(new Fault("database suspended", this::suspend));
    faults.add(new Fault("database crashed and restarted", this::crash));
    faults.add(new Fault("tables truncated", this::truncateSomeTables).withDataLoss());
    if (group != null) {
      faults.add(new Fault("tables rolled back", this::rollBack).withDataLoss());
      faults.add(new Fault("crash with unflushed commits", this::crashUnflushed).withDataLoss());
      faults.add(
          new Fault("asynchronous failover", faultRandom -> failOver(network, faultRandom))
              .withDataLoss());
      faults.add(
          new Fault(
                  "address moved, old primary writable",
                  faultRandom -> moveAddress(network, faultRandom))
              .withDataLoss());
      faults.addAll(ClockFaults.create(network, _ -> primary.get()));
    }
    return faults;
  }

  @Override
  public void awaitHealthy() {
    SqlTables.listTables(getDirectUrl());
  }

  private void suspend(FaultRandom faultRandom) {
    primary.get().suspend();
    faultRandom.sleepLeases(0.2, 1.5);
    primary.get().resume();
  }

  private void crash(FaultRandom faultRandom) {
    primary.get().kill();
    faultRandom.sleepLeases(0, 0.8);
    primary.get().restart();
  }

  private void truncateSomeTables(FaultRandom faultRandom) {
    List<String> tables = awaitTables();
    int count =
        faultRandom.pick(
            List.of(1, faultRandom.random().nextInt(tables.size()) + 1, tables.size()));
    List<String> selected = faultRandom.pickDistinct(tables, count);
    retry(() -> SqlTables.truncateTables(getDirectUrl(), selected));
  }

  /** The backup is older than a lease, so it lacks an acknowledged call of every valid session. */
  private void rollBack(FaultRandom faultRandom) {
    awaitTables();
    SqlTables.Backup backup = SqlTables.createBackup(getDirectUrl());
    faultRandom.sleepLeases(1.2, 2);
    retry(() -> SqlTables.restoreBackup(getDirectUrl(), backup));
  }

  private void crashUnflushed(FaultRandom faultRandom) {
    boolean isPostgres = primary.get() instanceof PostgresServer;
    if (isPostgres) {
      group.execute(
          "ALTER SYSTEM SET synchronous_commit = off",
          "ALTER SYSTEM SET wal_writer_delay = '10s'",
          "SELECT pg_reload_conf()");
    } else {
      group.execute(
          "SET GLOBAL innodb_flush_log_at_trx_commit = 0",
          "SET GLOBAL innodb_flush_log_at_timeout = 10");
    }
    faultRandom.sleepLeases(0.2, 1);
    crash(faultRandom);
    if (isPostgres) {
      group.execute("ALTER SYSTEM RESET ALL", "SELECT pg_reload_conf()");
    }
  }

  private void failOver(Network network, FaultRandom faultRandom) {
    prepareLaggingStandby(faultRandom);
    primary.get().kill();
    network.moveAddress(addressPort, group.promoteStandby().port());
  }

  private void moveAddress(Network network, FaultRandom faultRandom) {
    prepareLaggingStandby(faultRandom);
    SqlServer oldPrimary = primary.get();
    network.moveAddress(addressPort, group.promoteStandby().port());
    // A client that connects again reaches the new primary, while the others stay on the old one.
    network.injectClientFault(faultRandom, FaultProxy::reset);
    network.heal();
    faultRandom.sleepLeases(2, 3);
    oldPrimary.kill();
  }

  private void prepareLaggingStandby(FaultRandom faultRandom) {
    awaitTables();
    group.prepareStandby();
    faultRandom.sleepLeases(0, 1);
  }

  private List<String> awaitTables() {
    return pollWithin(Duration.ofMinutes(1))
        .until(() -> SqlTables.listTables(getDirectUrl()), tables -> !tables.isEmpty());
  }

  /** The server can choose the statement as the victim of a deadlock with a client. */
  private static void retry(Runnable statement) {
    pollWithin(Duration.ofMinutes(1)).ignoreExceptions().untilAsserted(statement::run);
  }

  private String getDirectUrl() {
    return getUrl(primary.get().port());
  }

  private String getUrl(int port) {
    return primary.get().jdbcUrl("127.0.0.1", port, database, "baton");
  }
}
