package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.ManagedClient;
import dev.baton.redis.internal.RedisStoreProvider;
import dev.baton.spi.StoreSettings;
import dev.baton.spring.BatonCustomizer;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.RedisServer;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

@Timeout(120)
class ClientLifecycleTest {

  @Test
  void clientThatFindsTheStoreDownAtStartupIsKeptAndConnectsLater() {
    try (RedisServer redis = RedisServer.start();
        FaultProxy proxy = FaultProxy.to(redis.port())) {
      String url = "redis://127.0.0.1:" + proxy.port() + "?grace=0";
      AtomicInteger openCount = new AtomicInteger();
      BatonCustomizer countOpens =
          builder ->
              builder.store((settings, timer) -> {
                openCount.incrementAndGet();
                return new RedisStoreProvider()
                    .open(
                        new StoreSettings(
                            url,
                            settings.namespace(),
                            settings.lease(),
                            settings.storeTimeout(),
                            null),
                        timer);
              });
      TestApplication app =
          new TestApplication()
              .starterAlone()
              .bean(countOpens)
              .set("baton.url", url)
              .set("baton.store-timeout", "200ms");
      proxy.partition();
      try (var context = app.start()) {
        Baton baton = context.getBean(Baton.class);
        assertThatThrownBy(baton::checkStore).isInstanceOf(StoreUnavailableException.class);
        proxy.heal();
        baton.acquire("a", TestApplication.TEST_TIMEOUT).close();
        assertThat(openCount).hasValue(1);
      }
    }
  }

  /** The lease is closed during the second poll. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void shutdownWaitsForAHolderAndTakesSnapshotsOnlyOfACustomBaton(boolean isManagedClient) {
    try (Baton client = Baton.connect("memory:")) {
      Lease lease = client.acquire("a", Duration.ZERO);
      String pollMethod = isManagedClient ? "hasHoldersOrWaiters" : "snapshot";
      List<String> calls = new ArrayList<>();
      Object recorder =
          Proxy.newProxyInstance(
              getClass().getClassLoader(),
              isManagedClient
                  ? new Class<?>[] {Baton.class, ManagedClient.class}
                  : new Class<?>[] {Baton.class},
              (_, method, arguments) -> {
                if (method.getName().equals(pollMethod) && calls.contains(pollMethod)) {
                  lease.close();
                }
                calls.add(method.getName());
                return method.invoke(client, arguments);
              });
      try (var context = new TestApplication().starterAlone().bean(recorder).start()) {
        context.stop();
        assertThat(lease.isValid()).isFalse();
      }
      assertThat(calls.contains("snapshot")).isEqualTo(!isManagedClient);
    }
  }
}
