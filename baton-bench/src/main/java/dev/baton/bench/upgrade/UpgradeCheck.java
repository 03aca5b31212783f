package dev.baton.bench.upgrade;

import dev.baton.bench.Baseline;
import dev.baton.bench.faults.Concurrently;
import dev.baton.bench.upgrade.RollingDeploy.Servers;
import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.SqlServer;
import dev.baton.testkit.SqlTables;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Supplier;

/** What {@code scripts/check-upgrade} runs. The scenarios run concurrently, on separate servers. */
public final class UpgradeCheck {
  private static final Map<String, Supplier<Servers>> MIGRATING_STORES =
      Map.of(
          "Redis",
          UpgradeCheck::startRedis,
          "Cluster",
          UpgradeCheck::startCluster,
          "PostgreSQL",
          () -> describeDatabase(PostgresServer.start()),
          "MariaDB",
          () -> describeDatabase(MariaDbServer.start()));

  private record Scenario(
      String title, Supplier<Servers> store, Function<RollingDeploy, String> check) {}

  private UpgradeCheck() {}

  /** Takes a built checkout of the release. */
  public static void main(String[] args) {
    Baseline release = Baseline.find(Path.of(args[0]));
    List<Scenario> scenarios = new ArrayList<>();
    MIGRATING_STORES.forEach((title, store) -> {
      scenarios.add(new Scenario(title, store, RollingDeploy::checkMigration));
      scenarios.add(new Scenario(title + ", flushed", store, RollingDeploy::checkFlushes));
    });
    scenarios.add(
        new Scenario("ZooKeeper", UpgradeCheck::startZooKeeper, RollingDeploy::checkCoexistence));
    List<Boolean> results =
        Concurrently.create(scenarios.size(), index -> runScenario(scenarios.get(index), release));
    System.exit(results.contains(false) ? 1 : 0);
  }

  private static boolean runScenario(Scenario scenario, Baseline release) {
    try (Servers servers = scenario.store().get();
        RollingDeploy deploy = new RollingDeploy(release, servers)) {
      System.out.println(scenario.title() + ": passed. " + scenario.check().apply(deploy));
      return true;
    } catch (RuntimeException failure) {
      System.out.println(scenario.title() + ": FAILED. " + failure);
      failure.printStackTrace();
      return false;
    }
  }

  private static Servers startRedis() {
    RedisServer redis = RedisServer.start();
    return new Servers(redis.url(), List.of(redis), () -> redis.call("FLUSHALL"), redis::close);
  }

  private static Servers startCluster() {
    RedisCluster cluster = RedisCluster.start(3, 0, "--cluster-node-timeout", "15000");
    Runnable flush = () -> cluster.servers().forEach(node -> node.call("FLUSHALL"));
    return new Servers(cluster.url(), cluster.servers(), flush, cluster::close);
  }

  private static Servers describeDatabase(SqlServer server) {
    String url = server.jdbcUrl();
    Runnable flush = () -> SqlTables.truncateTables(url, SqlTables.listTables(url));
    return new Servers(url, List.of(server), flush, server::close);
  }

  private static Servers startZooKeeper() {
    ZooKeeperEnsemble ensemble = ZooKeeperEnsemble.startWithDefaults(1);
    return new Servers(ensemble.url(), ensemble.servers(), () -> {}, ensemble::close);
  }
}
