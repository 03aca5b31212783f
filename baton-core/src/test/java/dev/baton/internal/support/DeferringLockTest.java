package dev.baton.internal.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.Test;

class DeferringLockTest {
  private final DeferringLock lock = new DeferringLock();
  private final List<String> events = new ArrayList<>();

  @Test
  void actionThatRunsOutOfMemoryIsRepeatedAtTheNextDispatch() {
    AtomicBoolean outOfMemory = new AtomicBoolean(true);
    lock.runAndDispatch(() -> {
      lock.afterUnlock(() -> {
        if (outOfMemory.getAndSet(false)) {
          throw new OutOfMemoryError("Injected");
        }
        events.add("first");
      });
      lock.afterUnlock(() -> events.add("second"));
    });
    assertThat(events).containsExactly("second");

    assertThat(lock.runAndDispatch(() -> {})).isTrue();
    assertThat(lock.runAndDispatch(() -> {})).isFalse();
    assertThat(events).containsExactly("second", "first");
  }

  @Test
  void exceptionIsRethrownAfterTheRemainingActionsAndNotRepeated() {
    RuntimeException failure = new IllegalStateException("Injected");
    lock.run(() -> {
      lock.afterUnlock(() -> {
        throw failure;
      });
      lock.afterUnlock(() -> events.add("locked: " + lock.isHeldByCurrentThread()));
    });

    assertThatThrownBy(() -> lock.runAndDispatch(() -> {})).isSameAs(failure);
    assertThat(events).containsExactly("locked: false");
    assertThat(lock.runAndDispatch(() -> {})).isFalse();
  }
}
