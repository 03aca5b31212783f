package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.awaitResult;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.Await;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** Names and namespaces. */
interface NameContract extends Contract {
  @Test
  default void similarNamesAreDistinct() {
    List<String> names =
        List.of(
            "cafe",
            "Cafe",
            "CAFE",
            "cafe ",
            " cafe",
            "café",
            "cafe\u0301",
            "cafe\0",
            "cafe\n",
            "cafe\r\n",
            " ",
            "库存",
            "🔒",
            "🔓",
            "?",
            "\uFFFD",
            "1",
            "01",
            "1.0",
            "a:b",
            "a/b",
            "..",
            "{a}",
            "a,b",
            "a b",
            "%s",
            "%20",
            "*",
            "'\"\\",
            "epoch",
            "session:1",
            "lock:cafe",
            "x".repeat(1024),
            "x".repeat(1023) + "y",
            "🔒".repeat(256));
    Baton holder = context().connect();
    Baton other = context().connect();
    List<Lease> leases = names.stream().map(name -> holder.acquire(name, Duration.ZERO)).toList();
    assertThat(leases).extracting(Lease::name).isEqualTo(names);
    List<CompletableFuture<Lease>> waiters =
        names.stream().map(name -> Await.enqueueWaiter(other, name)).toList();
    for (int i = 0; i < names.size(); i++) {
      assertThat(waiters.get(i)).as("the waiter for name %d", i).isNotDone();
      leases.get(i).close();
      assertThat(awaitResult(waiters.get(i)).name()).isEqualTo(names.get(i));
    }
  }

  @Test
  default void onlyClientsOfOneNamespaceShareLocks() {
    acquireLock(context().connect(builder -> builder.namespace("orders")));
    assertHeld(context().connect(builder -> builder.namespace("orders")));
    assertFree(context().connect(builder -> builder.namespace("Orders")));
    assertFree(context().connect(builder -> builder.namespace("orders:eu")));
    assertFree(context().connect());
  }

  @Test
  @Timeout(value = 10, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  @Tag(StoreConformance.EXPENSIVE)
  default void namesUsedOnceLeakNeitherStoreEntriesNorHeap() {
    HeapLeakCheck leakCheck = context().startLeakCheck(TEST_TIMEOUT);
    leakCheck.useNames(1);
    long initialEntryCount = countStoredEntries();
    leakCheck.useNames(2000);
    leakCheck.recordBaseline();

    leakCheck.useNames(context().getLeakTestNameCount());

    waitUntilAsserted(() -> assertThat(countStoredEntries()).isEqualTo(initialEntryCount));
    leakCheck.assertNoGrowth();
  }
}
