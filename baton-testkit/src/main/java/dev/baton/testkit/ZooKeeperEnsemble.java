package dev.baton.testkit;

import static dev.baton.testkit.LocalServer.HOST;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Real ZooKeeper servers on loopback ports. They run from this class path, so the caller must have
 * ZooKeeper's artifact there, as baton-zookeeper's users do.
 */
public final class ZooKeeperEnsemble implements AutoCloseable {
  /** The tick time of test servers. A session can expire up to one tick after its timeout. */
  public static final Duration TICK = Duration.ofMillis(50);

  private static final String COMMON_CONFIG =
      "admin.enableServer=false\nmaxClientCnxns=0\n4lw.commands.whitelist=*\n";

  /** A killed process loses nothing without fsync, which guards against a machine's crash. */
  private static final String TEST_CONFIG =
      """
      tickTime=%d
      initLimit=100
      syncLimit=60
      maxSessionTimeout=60000
      forceSync=no
      preAllocSize=1024
      """
          .formatted(TICK.toMillis());

  private static final List<String> TEST_JVM_OPTIONS =
      Stream.concat(
              ChildJvm.LIGHTWEIGHT_OPTIONS.stream(),
              Stream.of(
                  "-Dznode.container.checkIntervalMs=100",
                  "-Dznode.container.maxPerMinute=6000000"))
          .toList();

  /** As in ZooKeeper's sample configuration. */
  private static final String DEFAULT_CONFIG = "tickTime=2000\ninitLimit=10\nsyncLimit=5\n";

  private final List<ZooKeeperServer> servers = new ArrayList<>();
  private final List<FaultProxy> links = new ArrayList<>();

  private ZooKeeperEnsemble(int size, String config, List<String> jvmOptions, boolean proxied) {
    List<Integer> quorumPorts = IntStream.range(0, size).mapToObj(i -> Ports.free()).toList();
    List<Integer> electionPorts = IntStream.range(0, size).mapToObj(i -> Ports.free()).toList();
    for (int index = 0; index < size; index++) {
      if (proxied) {
        // A follower may connect before the new leader listens.
        links.add(FaultProxy.to(quorumPorts, Duration.ofSeconds(3)));
      }
      StringBuilder serverConfig = new StringBuilder(COMMON_CONFIG + config);
      for (int peer = 0; size > 1 && peer < size; peer++) {
        int port = quorumPorts.get(peer);
        serverConfig.append(
            "server.%d=%s:%d:%d\n"
                .formatted(
                    peer + 1,
                    HOST,
                    proxied && peer != index ? links.get(index).portFor(port) : port,
                    electionPorts.get(peer)));
      }
      servers.add(new ZooKeeperServer(index + 1, serverConfig.toString(), jvmOptions));
    }
  }

  /** Starts one server or three, with a short tick and no fsync. Returns once all serve. */
  public static ZooKeeperEnsemble start(int size) {
    return startEnsemble(
        () -> new ZooKeeperEnsemble(size, TEST_CONFIG, TEST_JVM_OPTIONS, size > 1));
  }

  /** Like {@link #start}, with ZooKeeper's own timing and durability, for benchmarks. */
  public static ZooKeeperEnsemble startWithDefaults(int size) {
    return startEnsemble(() -> new ZooKeeperEnsemble(size, DEFAULT_CONFIG, List.of(), false));
  }

  public List<ZooKeeperServer> servers() {
    return List.copyOf(servers);
  }

  /** The clients' port of the first or only server. */
  public int port() {
    return servers.get(0).port();
  }

  public List<Integer> ports() {
    return servers.stream().map(ZooKeeperServer::port).toList();
  }

  /** For ZooKeeper's and Curator's clients. */
  public String connectString() {
    return servers.stream().map(ZooKeeperServer::address).collect(joining(","));
  }

  public String url() {
    return "zookeeper://" + connectString();
  }

  /** The processor time that all servers have used. */
  public Duration cpuTime() {
    return servers.stream().map(ZooKeeperServer::cpuTime).reduce(Duration.ZERO, Duration::plus);
  }

  /** Waits until a running server leads, or serves alone. */
  public ZooKeeperServer leader() {
    return ServerStarter.awaitStartup("a ZooKeeper leader")
        .until(
            () ->
                servers.stream()
                    .filter(server -> server.getMode().matches("leader|standalone"))
                    .findAny(),
            Optional::isPresent)
        .orElseThrow();
  }

  public List<ZooKeeperServer> followers() {
    ZooKeeperServer leader = leader();
    return servers.stream().filter(server -> !server.equals(leader)).toList();
  }

  /** Returns the proxy between {@code follower} and its leader. Requires {@code start(3)}. */
  public FaultProxy linkToLeader(ZooKeeperServer follower) {
    return links.get(servers.indexOf(follower));
  }

  /** Waits until every running server serves clients. */
  public void awaitHealthy() {
    ServerStarter.awaitStartup("ZooKeeper at " + connectString())
        .until(() ->
            servers.stream().noneMatch(server -> server.isRunning() && server.getMode().isEmpty()));
  }

  /** Kills all servers. */
  public void kill() {
    servers.forEach(ZooKeeperServer::kill);
  }

  /** Returns once all serve again, with their data and sessions. */
  public void restart() {
    kill();
    servers.forEach(ZooKeeperServer::restart);
    awaitHealthy();
  }

  public void suspend() {
    servers.forEach(ZooKeeperServer::suspend);
  }

  public void resume() {
    servers.forEach(ZooKeeperServer::resume);
  }

  @Override
  public void close() {
    servers.forEach(ZooKeeperServer::close);
    links.forEach(FaultProxy::close);
  }

  private static ZooKeeperEnsemble startEnsemble(ServerStarter.Factory<ZooKeeperEnsemble> launch) {
    return ServerStarter.startOrClose(launch, ZooKeeperEnsemble::restart, ZooKeeperEnsemble::close);
  }
}
