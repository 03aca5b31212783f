package dev.baton.internal.memory;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import dev.baton.spi.RecordingListener;
import dev.baton.spi.Request;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class MemoryStoreTest {
  private static final Duration LEASE = Duration.ofSeconds(10);

  private final MemoryStore store =
      new MemoryStore(new MemoryServer(), new StoreSettings("memory:", "test", LEASE, LEASE, null));

  /** Housekeeping checks each distinct validity once. */
  @Test
  void grantsOfOneClientShareAValidityThatEndsOnClose() {
    Validity first = acquire("a");
    Validity second = acquire("b");

    assertThat(first).isSameAs(second);
    assertThat(first.isValid()).isTrue();
    store.close();
    assertThat(first.isValid()).isFalse();
  }

  private Validity acquire(String name) {
    RecordingListener listener = new RecordingListener();
    var _ = store.request(new Request(name, Mode.EXCLUSIVE, 1, true), listener);
    store.flush();
    return listener.grant.resultNow();
  }
}
