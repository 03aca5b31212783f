package dev.baton.jdbc;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.LockState;
import dev.baton.StoreUnavailableException;
import dev.baton.jdbc.internal.SqlStoreProvider;
import dev.baton.spi.GrantQueue;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A queue that is too long to be read whole. */
class SqlLongQueueTest extends AbstractSqlTest {
  private static final int REQUEST_COUNT = 150;

  @Test
  void releasesInRandomOrderFollowGrantRule() throws InterruptedException {
    LockStore store = openStore();
    GrantQueue<Integer> expected = new GrantQueue<>();
    Set<Integer> holders = ConcurrentHashMap.newKeySet();
    List<RequestHandle> handles = new ArrayList<>();
    for (int index = 0; index < REQUEST_COUNT; index++) {
      Mode mode = index % 30 == 29 ? Mode.EXCLUSIVE : Mode.READ;
      expected.request(index, mode, true);
      handles.add(
          store.request(new Request(NAME, mode, 1, true), new GrantRecorder(holders, index)));
      if (index % 10 == 9) {
        assertStoreMatches(store, holders, expected);
      }
    }
    // The first holders leave first, so that the waiters are granted while the queue is long.
    List<Integer> order = new ArrayList<>(IntStream.range(0, REQUEST_COUNT).boxed().toList());
    Collections.shuffle(order.subList(0, 40), new Random(1));
    Collections.shuffle(order.subList(40, REQUEST_COUNT), new Random(1));

    for (int index : order) {
      expected.release(index);
      holders.remove(index);
      var _ = handles.get(index).release();
      assertStoreMatches(store, holders, expected);
    }
  }

  private static void assertStoreMatches(
      LockStore store, Set<Integer> holders, GrantQueue<Integer> expected) {
    // It follows the changes. An inspect of NAME would also resend, and thus read, all waiters.
    CompletableFuture<?> inspect = store.execute(new StoreQuery.Inspect("other"));
    store.flush();
    awaitResult(inspect);
    CompletableFuture<LockStore.Page> page = store.execute(new StoreQuery.ListLocks("", ""));
    store.flush();
    assertThat(awaitResult(page).locks().stream().mapToInt(LockState::waiters).sum())
        .isEqualTo(expected.waiters().size());
    assertThat(holders).containsExactlyInAnyOrderElementsOf(expected.holders());
  }

  private LockStore openStore() throws InterruptedException {
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    resources.register(timer::shutdownNow);
    StoreSettings settings =
        new StoreSettings(db.url(), "baton", Duration.ofMinutes(1), TEST_TIMEOUT, null);
    LockStore store = new SqlStoreProvider().open(settings, timer);
    resources.register(store::close);
    store.awaitReady();
    return store;
  }

  private record GrantRecorder(Set<Integer> holders, int index) implements Request.Listener {
    @Override
    public void granted(long firstToken, Validity validity) {
      holders.add(index);
    }

    @Override
    public void refused() {}

    @Override
    public void rejected(String reason) {}

    @Override
    public void revoked() {}

    @Override
    public void failed(StoreUnavailableException outage) {}

    @Override
    public void lost(String reason) {}
  }
}
