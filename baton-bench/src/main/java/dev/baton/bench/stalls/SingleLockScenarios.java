package dev.baton.bench.stalls;

import static dev.baton.bench.Table.formatNumber;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockState;
import dev.baton.Locker;
import dev.baton.bench.clients.HeldLocks;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.UnaryOperator;

/** The scenarios in which many clients wait for one name, or share it. */
final class SingleLockScenarios implements AutoCloseable {
  private static final String NAME = "contended";
  private static final int SHARING_CLIENTS = 100;

  private final LatencyFixture fixture;
  private final List<Baton> clients = new ArrayList<>();

  SingleLockScenarios(LatencyFixture fixture) {
    this.fixture = fixture;
  }

  void measureQueue(int count) {
    String description = formatNumber(count, 0) + " clients";
    fixture.measure("Connect " + description, () -> connect(count));
    try (Lease first = fixture.baton().acquire(NAME, LatencyFixture.TIMEOUT)) {
      List<CompletableFuture<Void>> releases =
          fixture.measureAndGet("Queue " + description, this::enqueueAll);
      fixture.measure(
          "Serve and close " + description,
          () -> {
            first.close();
            releases.forEach(CompletableFuture::join);
            close();
          });
    }
  }

  /** Uses many clients, because the shared holders of one client may have one grant in Redis. */
  void measureSharing(int count, String kind, UnaryOperator<Locker> mode) {
    String sharers = formatNumber(count, 0) + " " + kind;
    connect(SHARING_CLIENTS);
    List<Locker> lockers = clients.stream().map(client -> mode.apply(client.on(NAME))).toList();
    HeldLocks held =
        fixture.measureAndGet(
            "Admit " + sharers,
            () ->
                HeldLocks.acquireAll(
                    count,
                    i -> lockers.get(i % SHARING_CLIENTS).acquireAsync(LatencyFixture.TIMEOUT)));
    int grants = fixture.measureAndGet("List " + sharers, this::getLockState).holders().size();
    fixture.measure(
        "Release " + sharers + " (" + formatNumber(grants, 0) + " grants) at once", held::release);
  }

  private void connect(int count) {
    while (clients.size() < count) {
      clients.add(fixture.newClient());
    }
  }

  private List<CompletableFuture<Void>> enqueueAll() {
    List<CompletableFuture<Void>> releases =
        clients.stream()
            .map(client ->
                client.acquireAsync(NAME, LatencyFixture.TIMEOUT).thenCompose(Lease::closeAsync))
            .toList();
    LatencyFixture.waitUntil("a full queue", () -> getLockState().waiters() == releases.size());
    return releases;
  }

  private LockState getLockState() {
    return fixture.baton().list(NAME).get(0);
  }

  @Override
  public void close() {
    clients.forEach(Baton::close);
    clients.clear();
  }
}
