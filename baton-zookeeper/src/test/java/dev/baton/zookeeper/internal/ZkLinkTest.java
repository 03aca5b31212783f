package dev.baton.zookeeper.internal;

import static dev.baton.testkit.Await.enqueueWaiter;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Lease;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.rounds.Link;
import dev.baton.spi.rounds.Link.Change;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ZkLinkTest extends AbstractZkLinkTest {
  private static final String SESSION = "session";
  private static final List<String> NAMES = List.of("before", NAME, "after");

  private final Map<Long, Long> tokens = new HashMap<>();
  private final Link.EventListener listener =
      new Link.EventListener() {
        @Override
        public void granted(long id, long firstToken) {
          tokens.put(id, firstToken);
        }

        @Override
        public void rejected(long id, String reason) {
          throw new AssertionError(reason);
        }

        @Override
        public void revoked(long id) {
          throw new AssertionError("revoked");
        }

        @Override
        public void resendRequests() {}

        @Override
        public void sessionEnded(String reason) {
          throw new AssertionError(reason);
        }
      };
  private ZkBackend backend;
  private Link link;

  @BeforeEach
  void join() throws Exception {
    backend = createBackend(startCurator(createCuratorBuilder()), SHORT_LEASE, false);
    link = backend.connect(TEST_TIMEOUT);
    link.join(SESSION);
  }

  @Test
  void freeLocksShareATransactionAndLeaveNoNode() throws Exception {
    apply(NAMES, true);
    assertThat(tokens).containsOnlyKeys(0L, 1L, 2L);
    assertThat(Set.copyOf(tokens.values())).hasSize(1);
    assertThat(connect(namespace.url()).list(NAME).getFirst().holders().getFirst().token())
        .isEqualTo(tokens.get(1L));

    apply(NAMES, false);
    assertThat(namespace.listTransientNodes()).allMatch(node -> node.contains("/sessions/"));
  }

  @Test
  void heldLockDelaysNoOtherRequestOfBatch() throws Exception {
    Lease competitor = connect(namespace.url()).acquire(NAME, TEST_TIMEOUT);

    apply(NAMES, true);
    assertThat(tokens).containsOnlyKeys(0L, 2L);

    competitor.close();
    waitUntil(() -> {
      link.poll(SESSION, listener);
      return tokens.containsKey(1L);
    });
    assertThat(tokens.get(1L)).isGreaterThan(competitor.token());
  }

  @Test
  void twoRequestsForFreeLockAreGrantedInOrderWithIncreasingTokens() throws Exception {
    apply(List.of(NAME, NAME), true);
    assertThat(tokens).containsOnlyKeys(0L);

    link.apply(
        SESSION, List.of(createChange(0, NAME, false), createChange(1, NAME, true)), listener);
    assertThat(tokens.get(1L)).isGreaterThanOrEqualTo(tokens.get(0L) + Request.MAX_TOKENS);
  }

  @Test
  void batchReleaseSucceedsDespiteNewWaiterAndMissingNode() throws Exception {
    apply(NAMES, true);
    CompletableFuture<Lease> next = enqueueWaiter(connect(namespace.url()), NAME);
    String first =
        namespace.listTransientNodes().stream()
            .filter(node -> node.contains("/before/"))
            .findAny()
            .orElseThrow();
    namespace.getAdminClient().delete().forPath(first);

    apply(NAMES, false);

    assertThat(namespace.listTransientNodes())
        .noneMatch(node -> node.matches(".*/(before|after).*"));
    assertThat(next).succeedsWithin(TEST_TIMEOUT);
  }

  @Test
  void newLinkHasServerTimeBeforeFirstHeartbeat() throws Exception {
    link.writeRecord(NAME, 2, "expires", Duration.ofMillis(1));
    waitUntil(() -> link.readRecord(NAME).isEmpty());

    Link next = backend.connect(TEST_TIMEOUT);

    waitUntil(() -> next.writeRecord(NAME, 1, "replacement", TEST_TIMEOUT));
  }

  private void apply(List<String> names, boolean isAcquire) throws Exception {
    link.apply(
        SESSION,
        IntStream.range(0, names.size())
            .mapToObj(i -> createChange(i, names.get(i), isAcquire))
            .toList(),
        listener);
  }

  private static Change createChange(long id, String name, boolean isAcquire) {
    return new Change(id, new Request(name, Mode.EXCLUSIVE, 1, true), isAcquire);
  }
}
