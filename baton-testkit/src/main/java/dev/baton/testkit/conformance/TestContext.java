package dev.baton.testkit.conformance;

import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import dev.baton.testkit.ResourceStack;
import java.time.Duration;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Creates the clients of one test, and closes its resources in reverse order. */
public final class TestContext {
  private final StoreFixture store;
  private final ResourceStack resources = new ResourceStack();
  private @Nullable Duration lease;

  TestContext(StoreFixture store) {
    this.store = store;
  }

  /** Uses the short lease for all clients. The default lease tolerates a loaded machine better. */
  void useShortLease() {
    lease = SHORT_LEASE;
  }

  HeapLeakCheck startLeakCheck(Duration storeTimeout) {
    return register(new HeapLeakCheck(store.getLeakTestUrl(), storeTimeout));
  }

  Baton connect() {
    return connect(builder -> builder);
  }

  Baton connect(UnaryOperator<BatonBuilder> settings) {
    return register(settings.apply(newBuilder()).connect());
  }

  BatonBuilder newBuilder() {
    BatonBuilder builder = Baton.builder().url(store.url()).closeTimeout(Duration.ZERO);
    return lease == null ? builder : builder.lease(lease);
  }

  /** Opens the store without a client, to test the SPI directly. */
  LockStore openStore() throws InterruptedException {
    ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor();
    register(timer::shutdownNow);
    StoreSettings settings =
        new StoreSettings(store.url(), "baton", Duration.ofSeconds(10), TEST_TIMEOUT, null);
    LockStore lockStore = findProvider().open(settings, timer);
    register(lockStore::close);
    lockStore.awaitReady();
    return lockStore;
  }

  private StoreProvider findProvider() {
    String scheme = store.url().substring(0, store.url().indexOf(':'));
    return ServiceLoader.load(StoreProvider.class).stream()
        .map(ServiceLoader.Provider::get)
        .filter(provider -> provider.schemes().contains(scheme))
        .findFirst()
        .orElseThrow(
            () -> new IllegalStateException("No StoreProvider supports the URL scheme " + scheme));
  }

  int getLeakTestNameCount() {
    return Integer.getInteger("baton.names", store.getLeakTestNameCount());
  }

  Optional<String> getSemaphoreRejectionMessage() {
    return store.getSemaphoreRejectionMessage();
  }

  <T extends AutoCloseable> T register(T resource) {
    return resources.register(resource);
  }

  void close() {
    resources.close();
  }
}
