package dev.baton.bench;

import static dev.baton.bench.Library.BATON;
import static dev.baton.bench.Library.BATON_CLOSE_ASYNC;
import static dev.baton.bench.Workload.FAR_HOT;
import static dev.baton.bench.Workload.FAR_SPREAD;
import static dev.baton.bench.Workload.HOT;
import static dev.baton.bench.Workload.RELAY;
import static dev.baton.bench.Workload.SOLO;
import static dev.baton.bench.Workload.SPREAD;

import dev.baton.bench.Suite.Peer;
import java.util.List;

/** The comparisons on Redis, and their targets. */
final class RedisSuites {
  private RedisSuites() {}

  static Suite locks() {
    Peer redisson = Peer.of(Library.REDISSON);
    Peer spring =
        new Peer("Spring Integration", List.of(Library.SPRING_SPIN, Library.SPRING_PUB_SUB));
    Peer recipe = Peer.of(Library.RECIPE);
    List<Peer> peers = List.of(redisson, spring, recipe);
    Peer everyPeer =
        new Peer("The best peer", peers.stream().flatMap(peer -> peer.modes().stream()).toList());
    return new Suite(
        StandaloneRedisDeployment::new,
        List.of(SOLO, SPREAD, HOT, RELAY, FAR_HOT, FAR_SPREAD),
        List.of(BATON, BATON_CLOSE_ASYNC),
        peers,
        List.of(
            Target.speed(SOLO, BATON, 1.3, redisson),
            Target.speed(SOLO, BATON, 1, recipe),
            Target.speed(SPREAD, BATON, 10, redisson),
            Target.speed(SPREAD, BATON, 2, everyPeer),
            Target.speed(HOT, BATON, 2, everyPeer),
            Target.speed(RELAY, BATON, 2, everyPeer),
            Target.speed(FAR_HOT, BATON, 8, everyPeer),
            Target.speed(FAR_SPREAD, BATON, 1, recipe),
            Target.speed(FAR_SPREAD, BATON_CLOSE_ASYNC, 1.7, recipe),
            Target.minShare(HOT, BATON, 0.9),
            Target.shorterWait(HOT, BATON, 5, everyPeer)));
  }

  static Suite cluster() {
    Peer redisson = Peer.of(Library.REDISSON);
    return new Suite(
        RedisClusterDeployment::new,
        List.of(SPREAD, HOT),
        List.of(BATON),
        List.of(redisson),
        List.of(Target.speed(SPREAD, BATON, 5, redisson), Target.speed(HOT, BATON, 5, redisson)));
  }

  static Suite quorum() {
    Peer oneRedis = new Peer("Baton on one Redis", List.of(BATON));
    return new Suite(
        QuorumWithStandaloneDeployment::new,
        List.of(SOLO, SPREAD, HOT),
        List.of(Library.BATON_QUORUM),
        List.of(oneRedis),
        List.of(Target.speed(SPREAD, Library.BATON_QUORUM, 0.5, oneRedis)));
  }

  static Suite primitives() {
    return Suite.primitives(
        StandaloneRedisDeployment::new,
        new Peer(
            "Redisson",
            List.of(Library.REDISSON, Library.REDISSON_EXPIRABLE, Library.REDISSON_GROUP)));
  }
}
