package dev.baton.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static redis.clients.jedis.Protocol.CLUSTER_HASHSLOTS;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import redis.clients.jedis.Jedis;
import redis.clients.jedis.params.MigrateParams;
import redis.clients.jedis.util.JedisClusterCRC16;

/** A Redis Cluster with its slots spread evenly, and a node timeout of a second and a half. */
public final class RedisCluster extends RedisGroup {
  /** The offset of the sender's id in a message on the cluster bus. */
  private static final int SENDER_OFFSET = 40;

  private record Slots(long first, long last, RedisServer primary) {}

  private final int primaryCount;
  private final List<RedisServer> servers;
  private final Map<RedisServer, FaultProxy> buses = new LinkedHashMap<>();

  private RedisCluster(int primaries, int replicasEach) {
    primaryCount = primaries;
    servers = addMembers(primaries * (1 + replicasEach));
    servers.forEach(node -> buses.put(node, FaultProxy.to(node.port() + Ports.BUS_OFFSET)));
  }

  /** Returns once it is healthy. Redis keeps a new primary from serving for two seconds. */
  public static RedisCluster start(int primaries, int replicasEach, String... extraArgs) {
    return ServerStarter.startOrClose(
        () -> new RedisCluster(primaries, replicasEach),
        cluster -> cluster.launchAll(List.of(extraArgs)),
        RedisCluster::close);
  }

  @Override
  public String url() {
    return "redis-cluster://" + joinAddresses(servers);
  }

  /** The first primaries, and then their replicas in the same order. */
  @Override
  public List<RedisServer> servers() {
    return servers;
  }

  /** The owners of slots, as a reachable node sees them now. One may be dead. */
  public List<RedisServer> primaries() {
    return getSlots().stream().map(Slots::primary).distinct().toList();
  }

  public RedisServer primaryOf(String key) {
    return getSlotOwner(JedisClusterCRC16.getSlot(key));
  }

  /**
   * Moves a slot to another primary. {@code whileMigrating} runs when the keys have moved and the
   * slot has not, so the old owner answers {@code ASK}.
   */
  public void moveSlot(int slot, RedisServer to, Runnable whileMigrating) {
    RedisServer from = getSlotOwner(slot);
    if (from.equals(to)) {
      throw new IllegalArgumentException("Slot " + slot + " is already on " + to);
    }
    try (Jedis source = from.connect();
        Jedis target = to.connect()) {
      target.clusterSetSlotImporting(slot, from.id());
      source.clusterSetSlotMigrating(slot, to.id());
      String[] keys = source.clusterGetKeysInSlot(slot, Integer.MAX_VALUE).toArray(String[]::new);
      if (keys.length > 0) {
        MigrateParams login = new MigrateParams().auth2(RedisServer.ADMIN, RedisServer.ADMIN);
        source.migrate(RedisServer.HOST, to.port(), 30_000, login, keys);
      }
    }
    whileMigrating.run();
    List<RedisServer> nodesToNotify = new ArrayList<>(List.of(to, from));
    nodesToNotify.addAll(filterReachable(primaries()));
    nodesToNotify.stream()
        .distinct()
        .forEach(node -> node.call("CLUSTER", "SETSLOT", String.valueOf(slot), "NODE", to.id()));
  }

  @Override
  public void close() {
    super.close();
    buses.values().forEach(FaultProxy::close);
  }

  @Override
  void applyPartition() {
    List<String> senders = servers.stream().filter(this::isIsolated).map(RedisServer::id).toList();
    buses.forEach((node, bus) -> {
      boolean isolated = isIsolated(node);
      bus.partitionMatching(opening ->
          isolated || senders.stream().anyMatch(id -> opening.startsWith(id, SENDER_OFFSET)));
    });
    super.applyPartition();
  }

  @Override
  void assertHealthy() {
    List<RedisServer> nodes = filterReachable(servers);
    List<Slots> slots = getSlots();
    assertThat(nodes).containsAll(primaries());
    for (RedisServer node : nodes) {
      assertThat((String) node.call("CLUSTER", "INFO")).contains("cluster_state:ok");
      assertThat(getSlotsSeenBy(node)).isEqualTo(slots);
      String view = (String) node.call("CLUSTER", "NODES");
      for (RedisServer other : nodes) {
        assertThat(view.lines().filter(line -> line.startsWith(other.id())))
            .singleElement()
            .asString()
            .doesNotContain("fail", "disconnected");
      }
      nodes.stream()
          .filter(primary -> view.contains("myself,slave " + primary.id()))
          .forEach(primary -> assertReplicates(node, primary));
    }
  }

  private RedisServer getSlotOwner(int slot) {
    return getSlots().stream()
        .filter(range -> range.first() <= slot && slot <= range.last())
        .findFirst()
        .orElseThrow(() -> new IllegalStateException("No node owns slot " + slot))
        .primary();
  }

  private List<Slots> getSlots() {
    return getSlotsSeenBy(
        filterReachable(servers).stream()
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("No node is reachable")));
  }

  private List<Slots> getSlotsSeenBy(RedisServer node) {
    List<Slots> slots = new ArrayList<>();
    for (Object entry : (List<?>) node.call("CLUSTER", "SLOTS")) {
      List<?> range = (List<?>) entry;
      List<?> owner = (List<?>) range.get(2);
      servers.stream()
          .filter(server -> owner.contains(server.id()))
          .forEach(
              server -> slots.add(new Slots((Long) range.get(0), (Long) range.get(1), server)));
    }
    return slots;
  }

  private void launchAll(List<String> extraArgs) {
    buses.forEach((node, bus) -> {
      node.write("nodes.conf", createNodeTable(node));
      String settings =
          """
          cluster-enabled yes
          cluster-node-timeout 1500
          cluster-replica-validity-factor 0
          cluster-allow-replica-migration no
          cluster-announce-ip %s
          cluster-announce-bus-port %d
          """
              .formatted(RedisServer.HOST, bus.port());
      launchServer(node, settings, extraArgs);
    });
    awaitHealthy();
  }

  /** Returns nodes.conf for the complete cluster, which gossip would take seconds to build. */
  private String createNodeTable(RedisServer self) {
    StringBuilder table = new StringBuilder();
    buses.forEach((node, bus) -> {
      int shard = servers.indexOf(node) % primaryCount;
      RedisServer primary = servers.get(shard);
      String role =
          node.equals(primary)
              ? "master - 0 0 %d connected %d-%d"
                  .formatted(shard + 1, getFirstSlot(shard), getFirstSlot(shard + 1) - 1)
              : "slave %s 0 0 %d connected".formatted(primary.id(), shard + 1);
      String myself = node.equals(self) ? "myself," : "";
      table.append(
          "%s %s@%d %s%s\n".formatted(node.id(), node.address(), bus.port(), myself, role));
    });
    return table + "vars currentEpoch " + primaryCount + " lastVoteEpoch 0\n";
  }

  private int getFirstSlot(int shard) {
    return shard * CLUSTER_HASHSLOTS / primaryCount;
  }
}
