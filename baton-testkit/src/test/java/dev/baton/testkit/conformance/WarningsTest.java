package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.assertHoldsFor;
import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_HEARTBEAT;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.SHORT_WAIT;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.logging.Handler;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The engine's log messages, which do not depend on the store. */
class WarningsTest {
  private final Logger logger = Logger.getLogger("dev.baton");
  private final List<String> messages = new CopyOnWriteArrayList<>();
  private final Handler recorder =
      new Handler() {
        @Override
        public void publish(LogRecord entry) {
          messages.add(entry.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };
  private final Baton baton =
      Baton.builder().url("memory:").lease(SHORT_LEASE).warnAfter(SHORT_WAIT).connect();

  @BeforeEach
  void addLogHandler() {
    logger.addHandler(recorder);
  }

  @AfterEach
  void closeClient() {
    baton.close();
    logger.removeHandler(recorder);
  }

  @Test
  void deadThreadIsLogged() {
    awaitResult(TestThread.startRunning(baton.lock("orphan")::lock));
    waitUntil(() -> countMessagesContaining("orphan", "testkit-task", "died") == 1);
  }

  @Test
  void longHoldIsLoggedOnceWithItsThread() {
    String thread = Thread.currentThread().getName();
    try (Lease lease = baton.acquire("long-held", TEST_TIMEOUT)) {
      waitUntil(() -> countMessagesContaining("long-held", thread) > 0);
      assertHoldsFor(
          SHORT_HEARTBEAT.multipliedBy(3),
          () -> assertThat(countMessagesContaining("long-held", thread)).isOne());
      assertThat(lease.isValid()).isTrue();
    }
  }

  private long countMessagesContaining(String... words) {
    return messages.stream()
        .filter(message -> List.of(words).stream().allMatch(message::contains))
        .count();
  }
}
