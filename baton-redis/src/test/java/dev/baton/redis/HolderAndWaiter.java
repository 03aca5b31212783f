package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import java.time.Duration;
import java.time.Instant;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;

/** A holder, and another client that waits for its lock. */
final class HolderAndWaiter {
  private final Lease held;
  private final CompletableFuture<Lease> nextGrant;
  private final CompletableFuture<Boolean> validAtHandover;
  private final CompletableFuture<Boolean> lossNotification = new CompletableFuture<>();

  HolderAndWaiter(Lease held, Baton competitor) {
    this(held, competitor.acquireAsync(held.name(), TEST_TIMEOUT.multipliedBy(2)));
  }

  HolderAndWaiter(Lease held, CompletableFuture<Lease> nextGrant) {
    this.held = held;
    this.nextGrant = nextGrant;
    held.onLost(() -> lossNotification.complete(true));
    validAtHandover = nextGrant.thenApply(granted -> held.isValid());
  }

  void assertLockIsKeptFor(Duration duration) {
    Instant end = Instant.now().plus(duration);
    assertLockIsKeptUntil(() -> Instant.now().isAfter(end));
  }

  void assertLockIsKeptUntil(BooleanSupplier condition) {
    waitUntil(() -> nextGrant.isDone() || !held.isValid() || condition.getAsBoolean());
    assertThat(nextGrant).as("the waiter's request").isNotDone();
    assertThat(held.isValid()).as("the holder's lease is valid").isTrue();
  }

  void assertReleaseGrantsWaiter() {
    assertThat(held.release()).as("held until the release").isTrue();
    assertWaiterIsGranted();
    assertThat(lossNotification).as("onLost").isNotDone();
  }

  void assertLossPrecedesGrant() {
    assertWaiterIsGranted();
    awaitLoss();
  }

  void awaitLoss() {
    assertThat(lossNotification).as("onLost").succeedsWithin(TEST_TIMEOUT);
  }

  private void assertWaiterIsGranted() {
    assertThat(validAtHandover.join()).as("two holders at once").isFalse();
    try (Lease granted = nextGrant.join()) {
      assertThat(granted.token()).isGreaterThan(held.token());
    }
  }
}
