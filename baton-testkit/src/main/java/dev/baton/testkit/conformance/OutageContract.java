package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitFailure;
import static dev.baton.testkit.Await.measureDuration;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.assertj.core.util.Throwables;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** A store that is down, is unresponsive or rejects the client's password. */
interface OutageContract extends ServerContract {
  Duration STORE_TIMEOUT = Duration.ofMillis(600);

  enum Outage {
    KILLED,
    SUSPENDED
  }

  @ParameterizedTest
  @EnumSource
  default void callsReportAnOutageInTime(Outage outage) {
    Baton client = connectWithShortTimeout();
    beginOutage(outage);
    assertUnavailable(() -> client.acquire(NAME, SHORT_WAIT));
    assertUnavailable(() -> client.tryAcquire(NAME));
    assertUnavailable(() -> client.lock(NAME).tryLock());
    assertUnavailable(
        () -> client.lock(NAME).tryLock(SHORT_WAIT.toMillis(), TimeUnit.MILLISECONDS));
    assertUnavailable(() -> {
      throw awaitFailure(client.acquireAsync(NAME, SHORT_WAIT));
    });
    endOutage(outage);
    acquireLock(client).close();
    assertFree(context().connect());
  }

  @ParameterizedTest
  @EnumSource
  default void connectReportsAnOutageInTime(Outage outage) {
    beginOutage(outage);
    assertUnavailable(() -> context().connect(builder -> builder.storeTimeout(STORE_TIMEOUT)));
    Baton client =
        context()
            .register(context().newBuilder().storeTimeout(STORE_TIMEOUT).connectInBackground());
    assertUnavailable(() -> client.tryAcquire(NAME));
    endOutage(outage);
    assertThat(acquireLock(client).isValid()).isTrue();
  }

  @Test
  default void closeReturnsDuringOutageAndReleasesAfterIt() {
    Baton client = connectWithShortTimeout();
    Lease sessionProbe = client.acquire("unrelated", TEST_TIMEOUT);
    Lease lease = acquireLock(client);
    server().suspend();
    assertLatency(Duration.ZERO, STORE_TIMEOUT, measureDuration(lease::close));
    server().resume();

    acquireLock(context().connect());
    assertThat(sessionProbe.isValid()).isTrue();
  }

  @Test
  default void rejectedPasswordIsReportedButNotShown() {
    String password = "correct-horse-battery";
    BatonBuilder builder = context().newBuilder().url(server().createUnauthorizedUrl(password));
    Baton background = context().register(builder.connectInBackground());
    for (ThrowingCallable call :
        List.<ThrowingCallable>of(
            () -> context().register(builder.connect()), () -> background.tryAcquire(NAME))) {
      Throwable failure = catchThrowable(call);
      assertThat(failure)
          .isInstanceOf(StoreUnavailableException.class)
          .hasMessageFindingMatch("(?i)password|auth");
      assertThat(Throwables.getStackTrace(failure)).doesNotContain(password);
    }
    assertThat(background.toString()).doesNotContain(password);
  }

  private Baton connectWithShortTimeout() {
    Baton client =
        context()
            .register(context().newBuilder().storeTimeout(STORE_TIMEOUT).connectInBackground());
    acquireLock(client).close();
    return client;
  }

  @ParameterizedTest
  @EnumSource
  @Tag(StoreConformance.EXPENSIVE)
  default void callsThatFailDuringAnOutageLeakNoHeap(Outage outage) {
    HeapLeakCheck leakCheck = context().startLeakCheck(STORE_TIMEOUT);
    leakCheck.useNames(1);
    beginOutage(outage);
    leakCheck.failCalls(4000);
    leakCheck.recordBaseline();

    leakCheck.failCalls(4000);
    leakCheck.failCalls(4000);

    leakCheck.assertNoGrowth();
    endOutage(outage);
    leakCheck.useNames(1);
  }

  private void beginOutage(Outage outage) {
    switch (outage) {
      case KILLED -> server().kill();
      case SUSPENDED -> server().suspend();
    }
  }

  private void endOutage(Outage outage) {
    switch (outage) {
      case KILLED -> server().restart();
      case SUSPENDED -> server().resume();
    }
  }

  private void assertUnavailable(ThrowingCallable call) {
    assertLatency(
        Duration.ZERO,
        SHORT_WAIT.plus(STORE_TIMEOUT),
        measureDuration(() ->
            assertThatThrownBy(call)
                .isInstanceOfSatisfying(
                    StoreUnavailableException.class,
                    outage -> {
                      assertThat(outage.retryAfter()).isPositive();
                      assertThat(outage.getCause()).as("the cause of: %s", outage).isNotNull();
                    })));
  }
}
