package dev.baton.spi.session;

import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import dev.baton.spi.RecordingListener;
import dev.baton.spi.Request;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.Validity;
import dev.baton.spi.session.BatchResult.Grace;
import dev.baton.spi.session.BatchResult.Member;
import dev.baton.spi.session.BatchResult.OverdueSession;
import dev.baton.spi.session.BatchResult.Status;
import dev.baton.spi.session.BatchResult.View;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import org.junit.jupiter.api.BeforeEach;

/** Drives one protocol with scripted responses. Each test starts admitted, beside one member. */
abstract class AbstractProtocolTest {
  static final Duration LEASE = ofSeconds(10);
  static final Request QUEUEING = new Request("a", Mode.EXCLUSIVE, 1, true);
  static final Request TRY = new Request("b", Mode.EXCLUSIVE, 1, false);
  static final Epoch EPOCH_1 = new Epoch(1, "epoch1");
  static final Epoch EPOCH_2 = new Epoch(2, "epoch2");
  static final Member OTHER = new Member("other", "42@other-host", true);
  static final boolean ADMITTED = true;

  // The clock overflows during the tests, as System.nanoTime() may.
  long nowNanos = Long.MAX_VALUE - ofSeconds(5).toNanos();
  long wallClockMillis = 1_800_000_000_000L;
  long sequence;
  List<OverdueSession> overdueSessions = List.of();
  private int sessionCount;
  private final Queue<Runnable> events = new ArrayDeque<>();
  final List<String> warnings = new ArrayList<>();
  final RecordingListener listener = new RecordingListener();
  final SessionProtocol protocol =
      new SessionProtocol(
          new StoreSettings("test:", "baton", LEASE, ofSeconds(3), null),
          LEASE,
          new SessionEnvironment(
              () -> nowNanos,
              () -> wallClockMillis,
              () -> 1000,
              () -> "session" + ++sessionCount,
              warnings::add),
          () -> "The store",
          events::add);

  @BeforeEach
  void joinFirstEpoch() {
    join(EPOCH_1, LEASE, null, ADMITTED);
  }

  /** Answers a join with a view of this session and, outside a grace period, {@link #OTHER}. */
  void join(Epoch epoch, Duration effectiveLease, Grace grace, boolean isAdmitted) {
    Batch batch = pollBatch();
    assertThat(batch.kind()).isEqualTo(Batch.Kind.JOIN);
    Member self = new Member(batch.sessionId(), "1@own-host", isAdmitted);
    View view = new View(1, grace == null ? List.of(self, OTHER) : List.of(self));
    handle(batch, new BatchResult.Joined(epoch, effectiveLease, 0, newStatus(batch, view, grace)));
  }

  void reconnect() {
    protocol.handleConnectionLoss();
    join(EPOCH_1, LEASE, null, ADMITTED);
  }

  Validity acquire() {
    protocol.submitRequest(QUEUEING, listener);
    apply(pollBatch(), new CommandResult.Granted(7));
    return listener.grant.resultNow();
  }

  Batch pollBatch() {
    return protocol.pollBatch(BatchLimit.of(10));
  }

  void apply(Batch batch, CommandResult... results) {
    apply(batch, null, null, results);
  }

  void apply(Batch batch, View view, Grace grace, CommandResult... results) {
    Status status = batch.kind() == Batch.Kind.WORK ? null : newStatus(batch, view, grace);
    handle(batch, new BatchResult.Applied(List.of(results), true, status));
  }

  void handle(Batch batch, BatchResult result) {
    protocol.handleResult(batch, result);
    runEvents();
  }

  Status newStatus(Batch batch, View view, Grace grace) {
    return new Status(
        batch.createdAtNanos(), List.of(), ++sequence, 0, overdueSessions, view, grace);
  }

  void runEvents() {
    while (!events.isEmpty()) {
      events.remove().run();
    }
  }

  void advanceClock(int seconds) {
    nowNanos += ofSeconds(seconds).toNanos();
    wallClockMillis += ofSeconds(seconds).toMillis();
  }
}
