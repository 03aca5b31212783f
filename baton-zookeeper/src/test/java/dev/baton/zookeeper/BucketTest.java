package dev.baton.zookeeper;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.StoreUnavailableException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.api.transaction.CuratorOp;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Buckets that exceed the response limit, or have been deleted. */
@Execution(ExecutionMode.CONCURRENT)
class BucketTest extends AbstractZooKeeperTest {
  private static final int BUCKET = Math.floorMod(NAME.hashCode(), 16);
  private static final String NAME_IN_OTHER_BUCKET = NAME + "0";

  @Test
  void urlClientListsABucketOfOverAMegabyte() throws Exception {
    Baton client = connect(namespace.url());
    client.acquire(NAME, TEST_TIMEOUT);
    fillBucket();

    assertThat(client.list(NAME)).extracting(LockState::name).containsExactly(NAME);
  }

  @Test
  void oversizedListOnApplicationClientFailsOnlyThatQuery() throws Exception {
    CuratorFramework curator = startCurator(createCuratorBuilder());
    Baton client = connect(Baton.builder().store(ZooKeeperStore.of(curator)));
    Lease held = client.acquire(NAME, TEST_TIMEOUT);
    fillBucket();
    List<Object> stateChanges = new CopyOnWriteArrayList<>();
    curator.getConnectionStateListenable().addListener((_, state) -> stateChanges.add(state));

    CompletableFuture<?> listing =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; i < 5; i++) {
                assertListFails(client);
              }
            },
            Thread::startVirtualThread);
    do {
      client.checkStore();
      assertThat(client.tryAcquire(NAME_IN_OTHER_BUCKET)).get().matches(Lease::release);
    } while (!listing.isDone());

    assertThat(listing).isCompleted();
    assertThat(held.release()).isTrue();
    assertThat(stateChanges).isEmpty();
  }

  private static void assertListFails(Baton client) {
    assertThatThrownBy(() -> client.list(NAME))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContainingAll("11001 locks", "jute.maxbuffer");
  }

  @ParameterizedTest
  @ValueSource(strings = {"locks/BUCKET", "locks", "sessions"})
  void acquireRecreatesDeletedBranch(String branch) throws Exception {
    Baton client = connect(namespace.url());
    long before = client.withLock(NAME, TEST_TIMEOUT, Lease::token);

    delete(branch.replace("BUCKET", Integer.toString(BUCKET)));

    Baton newClient = connect(namespace.url());
    assertThat(newClient.withLock(NAME, TEST_TIMEOUT, Lease::token)).isGreaterThan(before);
    assertThat(client.acquire(NAME, TEST_TIMEOUT).token()).isGreaterThan(before);
  }

  private void delete(String branch) throws Exception {
    namespace
        .getAdminClient()
        .delete()
        .deletingChildrenIfNeeded()
        .forPath(namespace.path + "/baton/" + branch);
  }

  /** Simulates 11,000 locks of other clients, more than the quota of one session allows. */
  private void fillBucket() throws Exception {
    CuratorFramework adminClient = namespace.getAdminClient();
    for (int thousand = 0; thousand < 11; thousand++) {
      List<CuratorOp> creations = new ArrayList<>();
      for (int i = 0; i < 1000; i++) {
        String name = "%092d".formatted(thousand * 1000 + i);
        String path = namespace.path + "/baton/locks/" + BUCKET + "/" + name;
        creations.add(adminClient.transactionOp().create().forPath(path, name.getBytes(UTF_8)));
      }
      adminClient.transaction().forOperations(creations);
    }
  }
}
