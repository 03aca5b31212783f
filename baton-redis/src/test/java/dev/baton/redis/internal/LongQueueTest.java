package dev.baton.redis.internal;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.extension.RegisterExtension;

/** Locks with more requests than one call of the script grants or removes. */
class LongQueueTest {
  private static final String NAME = "stock";
  private static final int REQUEST_COUNT = 1000;

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final RedisServer redis = resources.register(RedisServer.start());
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();

  LongQueueTest() {
    resources.register(timer::shutdownNow);
  }

  @Test
  void allReadersAreGrantedInOrderAfterTheWriterHasClosed() {
    LockStore writerStore = openStore(redis.port());
    TrackedRequest writer = submitRequests(writerStore, Mode.EXCLUSIVE, 1).getFirst();
    List<TrackedRequest> readers =
        submitRequests(openStore(redis.port()), Mode.READ, REQUEST_COUNT);
    assertThat(readers).noneMatch(reader -> reader.token.isDone());

    var _ = writer.handle.release();
    writerStore.close();

    assertThat(readers).map(reader -> awaitResult(reader.token)).isSorted().doesNotHaveDuplicates();
    assertThat(listFields()).doesNotContain("backlog");
  }

  @Test
  void exclusiveQueueKeepsItsOrderWhenItBecomesAList() {
    LockStore store = openStore(redis.port());
    List<TrackedRequest> requests = submitRequests(store, Mode.EXCLUSIVE, 200);
    assertThat(listFields()).filteredOn(field -> field.startsWith("request:")).hasSize(200);

    for (TrackedRequest request : requests) {
      awaitResult(request.token);
      assertThat(requests).filteredOn(other -> other.token.isDone()).last().isSameAs(request);
      var _ = request.handle.release();
      store.flush();
    }
  }

  @Test
  void deadHoldersBehindLiveOnesAreRemoved() {
    Mode permit = Mode.permits(1, 2 * REQUEST_COUNT);
    FaultProxy proxy = resources.register(FaultProxy.to(redis.port()));
    LockStore store = openStore(redis.port());
    List<TrackedRequest> holders = submitRequests(store, permit, REQUEST_COUNT);
    submitRequests(openStore(proxy.port()), permit, REQUEST_COUNT);
    TrackedRequest waiter =
        submitRequests(store, Mode.permits(REQUEST_COUNT, 2 * REQUEST_COUNT), 1).getFirst();
    assertThat(waiter.token).isNotDone();

    proxy.close();

    assertThat(awaitResult(waiter.token)).isPositive();
    assertThat(listFields())
        .filteredOn(field -> field.startsWith("request:"))
        .hasSize(REQUEST_COUNT + 1);
    for (TrackedRequest holder : holders) {
      var _ = holder.handle.release();
    }
    var _ = waiter.handle.release();
    store.flush();
    waitUntilAsserted(
        () -> assertThat(listFields()).noneMatch(field -> field.matches("(lock|request):.*")));
  }

  private LockStore openStore(int port) {
    String url = "redis://127.0.0.1:" + port + "?grace=0";
    LockStore store =
        new RedisStoreProvider()
            .open(new StoreSettings(url, "baton", SHORT_LEASE, TEST_TIMEOUT, null), timer);
    resources.register(store::close);
    return store;
  }

  /** Returns when Redis has the requests. */
  private static List<TrackedRequest> submitRequests(LockStore store, Mode mode, int count) {
    List<TrackedRequest> requests = Stream.generate(TrackedRequest::new).limit(count).toList();
    for (TrackedRequest tracked : requests) {
      tracked.handle = store.request(new Request(NAME, mode, 1, true), tracked);
    }
    CompletableFuture<?> afterTheRequests = store.execute(new StoreQuery.Inspect(NAME));
    store.flush();
    awaitResult(afterTheRequests);
    return requests;
  }

  private List<String> listFields() {
    return ((List<?>) redis.call("HKEYS", "baton:locks")).stream().map(String::valueOf).toList();
  }
}
