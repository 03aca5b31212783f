package dev.baton.redis.internal;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.GrantQueue;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.testkit.RedisServer;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** Drives the grant rule in Java and the one in Lua with the same random operations. */
class GrantRuleTest {
  private static final List<String> NAMES = List.of("a", "b", "c");
  private static final String HASH = "baton:locks";
  private static final List<Mode> MODES =
      Stream.of(
              "exclusive", "read", "read", "read", "1of3", "1of3", "1of3", "2of3", "3of3", "1of30")
          .map(Mode::parse)
          .toList();

  private final List<GrantQueue<TrackedRequest>> model =
      NAMES.stream().map(name -> new GrantQueue<TrackedRequest>()).toList();
  private final List<TrackedRequest> openRequests = new ArrayList<>();
  private long lastToken;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void javaAndLuaGrantTheSameRequestsInTheSameOrder(long seed) throws Exception {
    Random random = new Random(seed);
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    try (RedisServer redis = RedisServer.start();
        Jedis jedis = new Jedis("127.0.0.1", redis.port())) {
      StoreSettings settings =
          new StoreSettings(
              redis.url() + "?grace=0",
              "baton",
              Duration.ofMinutes(1),
              Duration.ofSeconds(30),
              null);
      List<LockStore> stores =
          Stream.generate(() -> new RedisStoreProvider().open(settings, timer)).limit(3).toList();
      try {
        for (int step = 0; step < 1500; step++) {
          if (openRequests.isEmpty() || random.nextInt(12) >= openRequests.size()) {
            request(stores.get(random.nextInt(stores.size())), random);
          } else {
            release(openRequests.remove(random.nextInt(openRequests.size())));
          }
          for (String name : NAMES) {
            assertMatchesModel(getModel(name), readEntries(jedis, name));
          }
        }
        while (!openRequests.isEmpty()) {
          release(openRequests.removeLast());
        }
        assertThat(jedis.hkeys(HASH)).noneMatch(field -> field.matches("(lock|request):.*"));
      } finally {
        stores.forEach(LockStore::close);
        timer.shutdownNow();
      }
    }
  }

  private void request(LockStore store, Random random) throws Exception {
    TrackedRequest tracked = new TrackedRequest();
    String name = NAMES.get(random.nextInt(NAMES.size()));
    // The script has a shorter path for a lock whose requests are all exclusive.
    boolean isExclusive = name.equals(NAMES.getFirst()) && random.nextInt(20) > 0;
    Mode mode = isExclusive ? Mode.EXCLUSIVE : MODES.get(random.nextInt(MODES.size()));
    tracked.request = new Request(name, mode, 1 + random.nextInt(64), random.nextInt(4) > 0);
    tracked.store = store;
    tracked.handle = store.request(tracked.request, tracked);
    CompletableFuture<?> afterTheRequest = store.execute(new StoreQuery.Inspect(name));
    store.flush();
    afterTheRequest.get(30, SECONDS);
    int otherCapacity = getModel(name).findConflictingCapacity(mode);
    if (otherCapacity > 0) {
      assertThat(tracked.rejection).isEqualTo(mode.describeCapacityMismatch(otherCapacity));
    } else if (getModel(name).request(tracked, mode, tracked.request.queues())) {
      assertGranted(tracked);
    } else if (!tracked.request.queues()) {
      assertThat(tracked.token).isCompletedWithValue(TrackedRequest.REFUSED);
    }
    openRequests.add(tracked);
  }

  private void release(TrackedRequest tracked) throws Exception {
    CompletableFuture<?> released = tracked.handle.release();
    tracked.store.flush();
    released.get(30, SECONDS);
    for (TrackedRequest next : getModel(tracked.request.name()).release(tracked)) {
      assertGranted(next);
    }
  }

  private void assertGranted(TrackedRequest tracked) throws Exception {
    long firstToken = tracked.token.get(30, SECONDS);
    assertThat(firstToken).isGreaterThan(lastToken);
    lastToken = firstToken + tracked.request.tokens() - 1;
  }

  /** Returns the lock's entries in order, and checks the links and counts of a list. */
  private static List<String> readEntries(Jedis jedis, String name) {
    String value = jedis.hget(HASH, "lock:" + name);
    if (value == null || !value.startsWith("list,")) {
      return Stream.ofNullable(value).flatMap(String::lines).toList();
    }
    String[] head = value.split(",", -1);
    List<String> entries = new ArrayList<>();
    String previousId = "";
    for (String id = head[1]; !id.isEmpty(); ) {
      String[] node = jedis.hget(HASH, "request:" + id).split("[,\n]", -1);
      assertThat(node).startsWith(previousId).endsWith("lock:" + name);
      assertThat(id.equals(head[3])).isEqualTo(entries.size() == Integer.parseInt(head[4]));
      entries.add(node[2]);
      previousId = id;
      id = node[1];
    }
    assertThat(head[2]).isEqualTo(previousId);
    assertThat(entries).hasSize(Integer.parseInt(head[4]) + Integer.parseInt(head[5]));
    return List.copyOf(entries);
  }

  private static void assertMatchesModel(GrantQueue<TrackedRequest> lock, List<String> entries) {
    List<String> expected = new ArrayList<>();
    for (TrackedRequest holder : lock.holders()) {
      expected.add(describeRequest(holder.token.join(), holder.request));
    }
    for (TrackedRequest waiter : lock.waiters()) {
      assertThat(waiter.token).isNotDone();
      expected.add(describeRequest(0, waiter.request));
    }
    assertThat(entries)
        .map(entry -> entry.replaceFirst("(\\d+) \\d+ (\\d+ \\S+) \\S+ ", "$1 $2"))
        .isEqualTo(expected);
  }

  private static String describeRequest(long firstToken, Request request) {
    return firstToken + " " + request.tokens() + " " + request.mode();
  }

  private GrantQueue<TrackedRequest> getModel(String name) {
    return model.get(NAMES.indexOf(name));
  }
}
