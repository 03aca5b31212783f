package dev.baton.demo;

import dev.baton.Baton;
import dev.baton.testkit.RedisServer;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import redis.embedded.core.ExecutableProvider;

/** The running demo: Redis, the database and the shop's nodes. */
final class Cluster {
  private static final int NODE_COUNT = 3;

  /**
   * @param externalRedisUrl null to start a Redis
   * @param storeUrl null to keep the locks in Redis
   */
  record Config(
      @Nullable URI externalRedisUrl, @Nullable String storeUrl, Duration lease, Path shopJar) {}

  private final Config config;
  private final ShopClient client;
  private final ResourceRegistry resources;
  private final @Nullable RedisServer ownRedis;
  private final String redisUrl;
  private final List<ShopNode> nodes = new ArrayList<>();
  private final HolderLocator holderLocator;

  /**
   * Returns once every node responds and Baton grants locks.
   *
   * @param onWait receives a noun phrase for each thing that start-up waits for
   */
  Cluster(Config config, ReverseProxy proxy, ResourceRegistry resources, Consumer<String> onWait)
      throws IOException, InterruptedException {
    this.config = config;
    this.client = new ShopClient(proxy.getUrl());
    this.resources = resources;
    Path directory = resources.start(TemporaryDirectory::create).path();
    URI externalRedisUrl = config.externalRedisUrl();
    this.ownRedis = externalRedisUrl == null ? startRedis(directory, resources) : null;
    this.redisUrl = ownRedis == null ? String.valueOf(externalRedisUrl) : ownRedis.url();
    if (externalRedisUrl != null) {
      System.out.println("Using the Redis on " + externalRedisUrl.getHost() + ".");
    }
    resources.start(() -> openDatabase(directory));

    // A copy, so that another build does not rewrite the jar under the running nodes.
    Path jar = Files.copy(config.shopJar(), directory.resolve("shop.jar"));
    for (int i = 1; i <= NODE_COUNT; i++) {
      int number = i;
      ShopNode node = resources.start(() -> new ShopNode(number, jar, directory, redisUrl, config));
      System.out.println("Starting shop " + node + " at " + node.getUrl() + ".");
      nodes.add(node);
    }

    onWait.accept(
        config.storeUrl() == null
            ? "Baton's %d s grace period: a new Redis looks like one that has lost its locks"
                .formatted(config.lease().toSeconds())
            : "Baton to connect to the store from --store");
    this.holderLocator = new HolderLocator(nodes, connectBaton());

    for (ShopNode node : nodes) {
      onWait.accept("node " + node.getNumber() + " to start");
      node.awaitReady();
    }
    proxy.setNodes(nodes.stream().map(ShopNode::getUrl).toList());
    proxy.setHealthCheck(
        url -> nodes.stream().anyMatch(node -> node.getUrl().equals(url) && node.isUp()));
  }

  private static RedisServer startRedis(Path directory, ResourceRegistry resources)
      throws IOException {
    Path executable = findRedisExecutable(directory);
    RedisServer redis = resources.start(() -> RedisServer.start(executable));
    ParentProcessWatcher.watch(redis.pid());
    System.out.println("Started " + executable + " at " + redis.url() + ".");
    return redis;
  }

  private static Path findRedisExecutable(Path directory) throws IOException {
    try {
      return ExecutableProvider.newExecutableInPath("redis-server").get().toPath();
    } catch (FileNotFoundException _) {
      System.out.println("There is no redis-server on the PATH; using the bundled Redis 6.2.");
      return ExecutableProvider.newJarResourceProvider(directory.toFile()).get().toPath();
    }
  }

  /**
   * Opens the shop's default H2 file before any node does. The first process to open it serves the
   * others, and that must not be a node that the demo may suspend or kill.
   */
  private static AutoCloseable openDatabase(Path nodeTempDirectory) throws IOException {
    System.setProperty("h2.bindAddress", "127.0.0.1");
    Path file = nodeTempDirectory.resolve("baton-shop-database/shop");
    try {
      return DriverManager.getConnection("jdbc:h2:" + file + ";AUTO_SERVER=TRUE");
    } catch (SQLException e) {
      throw new IOException("Cannot open the H2 database " + file, e);
    }
  }

  /** Returns once the store grants locks, which is after any grace period. */
  Baton connectBaton() {
    return Baton.builder()
        .url(Objects.requireNonNullElse(config.storeUrl(), redisUrl))
        .lease(config.lease())
        .connect();
  }

  Config getConfig() {
    return config;
  }

  /** A client that goes through the proxy, as buyers do. */
  ShopClient getClient() {
    return client;
  }

  HolderLocator getHolderLocator() {
    return holderLocator;
  }

  /** From now on, restarts each node whose process exits, for any reason. */
  void superviseNodes(EventLog eventLog) {
    for (ShopNode node : nodes) {
      Thread.startVirtualThread(new NodeSupervisor(node, resources, eventLog));
    }
  }

  /** Whether the locks are in the store from {@code --store}, and not in the stock's Redis. */
  boolean hasSeparateLockStore() {
    return config.storeUrl() != null;
  }

  boolean ownsRedis() {
    return ownRedis != null;
  }

  /** Runs {@code beforeRestart} only if the restart is allowed. */
  void restartRedisEmpty(Runnable beforeRestart) throws IOException {
    RedisServer redis = ownRedis;
    if (redis == null) {
      throw new DemoException("This Redis is from --redis, so the demo does not restart it.");
    }
    beforeRestart.run();
    resources.start(() -> {
      redis.restart();
      ParentProcessWatcher.watch(redis.pid());
      return redis;
    });
  }
}
