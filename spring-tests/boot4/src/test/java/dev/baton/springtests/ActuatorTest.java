package dev.baton.springtests;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.jayway.jsonpath.DocumentContext;
import com.jayway.jsonpath.JsonPath;
import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.Lease;
import dev.baton.LockTimeoutException;
import dev.baton.TestStore;
import dev.baton.testkit.Ports;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;
import org.springframework.context.ConfigurableApplicationContext;

@Timeout(60)
class ActuatorTest {
  private static final TestStore STORE = TestStore.named("actuator");
  private static final int PORT = Ports.free();

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication()
          .on(STORE)
          .servingAt(PORT)
          .set("baton.store-timeout", "500ms")
          .set("management.endpoints.web.exposure.include", "health,baton")
          .set("management.endpoint.health.probes.enabled", true)
          .set("management.endpoint.health.show-details", "always")
          .set("management.health.redis.enabled", false)
          .start();

  private final Baton baton = CONTEXT.getBean(Baton.class);

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void startupLogsNoMicrometerWarning(CapturedOutput log) {
    // Micrometer logs it as a warning only once in a JVM.
    new TestApplication().on(STORE).set("logging.level.io.micrometer", "debug").start().close();
    assertThat(log.getAll()).doesNotContain("already has registered Meters");
  }

  @Test
  void metersCountOperationsWithoutLockNameTags() {
    try (var fresh = new TestApplication().on(STORE).start()) {
      Baton client = fresh.getBean(Baton.class);
      MeterRegistry meters = fresh.getBean(MeterRegistry.class);
      try (Lease lease = client.acquire("secret-name", TestApplication.TEST_TIMEOUT)) {
        assertThat(meters.get("baton.held").gauge().value()).isEqualTo(1);
        assertThatThrownBy(() -> client.acquire(lease.name(), Duration.ofMillis(100)))
            .isInstanceOf(LockTimeoutException.class);
      }
      Lease lost = client.acquire("secret-name", TestApplication.TEST_TIMEOUT);
      LockAssertions.loseLease(STORE, lost);
      lost.release();

      await()
          .atMost(TestApplication.TEST_TIMEOUT)
          .untilAsserted(() -> {
            assertThat(meters.get("baton.held").gauge().value()).isZero();
            assertThat(meters.get("baton.timeouts").counter().count()).isEqualTo(1);
            assertThat(meters.get("baton.losses").counter().count()).isEqualTo(1);
            assertThat(meters.get("baton.hold").timer().count()).isEqualTo(2);
            assertThat(meters.get("baton.hold").timer().totalTime(SECONDS))
                .isGreaterThanOrEqualTo(0.1);
            assertThat(meters.get("baton.wait").timers())
                .map(timer -> timer.count())
                .contains(2L, 1L);
          });
      assertThat(meters.getMeters())
          .filteredOn(meter -> meter.getId().getName().startsWith("baton."))
          .flatMap(meter -> meter.getId().getTags())
          .allMatch(tag -> tag.getKey().equals("outcome") && !tag.getValue().contains("secret"));
    }
  }

  @Test
  void healthReflectsTheStoreWithoutAffectingProbes() {
    assertThat(getActuatorJson("health").<String>read("components.baton.status")).isEqualTo("UP");
    STORE.takeAway();
    try {
      assertThat(getActuatorJson("health").<String>read("components.baton.status"))
          .isEqualTo("DOWN");
      for (String probe : List.of("health/liveness", "health/readiness")) {
        assertThat(getActuatorJson(probe).<String>read("status")).isEqualTo("UP");
        assertThat(getActuatorJson(probe).jsonString()).doesNotContain("baton");
      }
    } finally {
      STORE.bringBack();
    }
    LockAssertions.waitUntil(() -> getActuatorJson("health/baton").read("status").equals("UP"));
  }

  @Test
  void endpointShowsHoldersWithLiveStacksAndWaiters() throws InterruptedException {
    CompletableFuture<Long> token = new CompletableFuture<>();
    CompletableFuture<Void> finish = new CompletableFuture<>();
    Thread holder =
        new Thread(
            () -> {
              try (Lease lease = baton.acquire("stock:\"42\"", TestApplication.TEST_TIMEOUT)) {
                token.complete(lease.token());
                blockAfterAcquiring(finish);
              }
            },
            "holder");
    Thread waiter = new Thread(() -> LockAssertions.awaitFree(baton, "stock:\"42\""), "waiter");
    try {
      holder.start();
      token.join();
      waiter.start();
      await()
          .atMost(TestApplication.TEST_TIMEOUT)
          .untilAsserted(() -> {
            DocumentContext report = getActuatorJson("baton");
            assertThat(report.<Integer>read("holderCount")).isEqualTo(1);
            assertThat(report.<Integer>read("waiterCount")).isEqualTo(1);
            assertThat(report.<Map<String, Object>>read("holders[0]"))
                .containsEntry("name", "stock:\"42\"")
                .containsEntry("thread", "holder");
            assertThat(report.read("holders[0].token", Long.class)).isEqualTo(token.join());
            assertThat(report.<Integer>read("holders[0].ageMillis")).isPositive();
            assertThat(report.<List<String>>read("holders[0].stack"))
                .anyMatch(frame -> frame.contains("blockAfterAcquiring"));
            assertThat(report.<String>read("waiters[0].thread")).isEqualTo("waiter");
            assertThat(report.<Integer>read("waiters[0].waitedMillis")).isPositive();
          });
      assertThat(getActuatorJson("baton?stacks=false").jsonString())
          .contains("holder")
          .doesNotContain("blockAfterAcquiring");
    } finally {
      finish.complete(null);
      holder.join();
      waiter.join();
    }
  }

  @Test
  void endpointListsElectionsSeparatelyFromLocks() {
    try (Lease elsewhere = STORE.holdElsewhere("taken");
        Election won = baton.elect("free", lease -> {}, () -> {});
        Election open = baton.elect(elsewhere.name(), lease -> {}, () -> {})) {
      LockAssertions.waitUntil(won::isLeader);
      DocumentContext report = getActuatorJson("baton");
      assertThat(report.<List<Map<String, Object>>>read("elections"))
          .containsExactlyInAnyOrder(
              Map.of("name", won.name(), "leader", true),
              Map.of("name", open.name(), "leader", false));
      assertThat(report.<Integer>read("electionCount")).isEqualTo(2);
      assertThat(report.<Integer>read("holderCount")).isZero();
      assertThat(report.<Integer>read("waiterCount")).isZero();
    }
  }

  @Test
  void endpointListsOnlyTheOldestHundredEntries() {
    List<Lease> leases = new ArrayList<>();
    for (int i = 0; i < 100; i++) {
      leases.add(baton.acquire("old:" + i, TestApplication.TEST_TIMEOUT));
    }
    LockAssertions.waitUntil(
        () -> baton.snapshot().holders().stream().allMatch(held -> held.age().toSeconds() >= 1));
    for (int i = 0; i < 20; i++) {
      leases.add(baton.acquire("new:" + i, TestApplication.TEST_TIMEOUT));
    }
    DocumentContext report = getActuatorJson("baton");
    leases.forEach(Lease::close);
    assertThat(report.<Integer>read("holderCount")).isEqualTo(120);
    assertThat(report.<List<String>>read("holders[*].name"))
        .hasSize(100)
        .allMatch(name -> name.startsWith("old:"))
        .startsWith("old:0")
        .endsWith("old:99");
  }

  @ParameterizedTest
  @ValueSource(strings = {"POST", "DELETE"})
  void endpointIsReadOnly(String method) {
    assertThat(Http.send(method, PORT, "/actuator/baton").join().statusCode()).isEqualTo(405);
  }

  private static void blockAfterAcquiring(CompletableFuture<Void> finish) {
    finish.join();
  }

  private static DocumentContext getActuatorJson(String path) {
    return JsonPath.parse(Http.send("GET", PORT, "/actuator/" + path).join().body());
  }
}
