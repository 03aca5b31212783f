package dev.baton.bench;

import dev.baton.bench.clients.AnnotatedLocks;
import dev.baton.bench.clients.BatonClient;
import dev.baton.bench.clients.CuratorLocks;
import dev.baton.bench.clients.LockClient;
import dev.baton.bench.clients.RedissonLocks;
import dev.baton.bench.clients.SetNxLockClient;
import dev.baton.bench.clients.SpringJdbcLocks;
import dev.baton.bench.clients.SpringLocks;
import java.util.List;
import java.util.function.Function;

/** A library and the API that it is used through. Each runs in its own JVM. */
@SuppressWarnings("ImmutableEnumChecker") // The connectors hold no state.
enum Library {
  BATON("Baton", BatonClient::closing),
  BATON_CLOSE_ASYNC("Baton, closeAsync()", BatonClient::closingAsync, Workload.FAR_SPREAD),
  BATON_LOCK_VIEW("Baton, Lock view", BatonClient::lockView),
  BATON_ASYNC("Baton, withLockAsync", BatonClient::async),
  BATON_ANNOTATION("Baton, @WithLock", AnnotatedLocks::new),
  BATON_QUORUM("Baton, quorum of 3", BatonClient::closing),
  BATON_BASELINE("Baton, baseline", BatonClient::closingAsBaseline),
  REDISSON("Redisson", RedissonLocks::new),
  REDISSON_EXPIRABLE(
      "Redisson, expirable permits", RedissonLocks::withExpirablePermits, Workload.SEMAPHORE),
  REDISSON_GROUP("Redisson, group lock", RedissonLocks::withGroupLock, Workload.TRANSFER),
  SPRING_SPIN("Spring Integration, spin", SpringLocks::spinning),
  SPRING_PUB_SUB("Spring Integration, pub-sub", SpringLocks::subscribing),
  SPRING_JDBC("JdbcLockRegistry", SpringJdbcLocks::new),
  CURATOR("Curator", CuratorLocks::new),
  RECIPE("The recipe", SetNxLockClient::new);

  final String title;
  private final Function<String, LockClient> connector;
  private final List<Workload> supportedWorkloads;

  Library(String title, Function<String, LockClient> connector, Workload... supportedWorkloads) {
    this.title = title;
    this.connector = connector;
    this.supportedWorkloads = List.of(supportedWorkloads);
  }

  LockClient connect(String url) {
    return connector.apply(url);
  }

  boolean supports(Workload workload) {
    return supportedWorkloads.isEmpty() || supportedWorkloads.contains(workload);
  }

  @Override
  public String toString() {
    return EnumNames.of(this);
  }
}
