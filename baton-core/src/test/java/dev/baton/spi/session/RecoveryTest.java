package dev.baton.spi.session;

import static dev.baton.spi.session.CommandResult.DONE;
import static dev.baton.spi.session.CommandResult.RECLAIM_FAILED;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofDays;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.StoreQuery;
import dev.baton.spi.Validity;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.session.BatchResult.Grace;
import dev.baton.spi.session.BatchResult.Member;
import dev.baton.spi.session.BatchResult.OverdueSession;
import dev.baton.spi.session.BatchResult.Status;
import dev.baton.spi.session.BatchResult.View;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class RecoveryTest extends AbstractProtocolTest {
  private static final Grace GRACE = new Grace(ZERO, 0, List.of("other"));
  private static final Command.Report REPORT =
      new Command.Report(true, List.of("session1", "other"));

  @Test
  void sessionRenewsOnlyAfterItHasReclaimedAndReported() {
    Validity grant = acquire();
    advanceClock(4);
    enterGrace();
    assertThat(protocol.getNanosUntilExpiry()).hasValue(ofSeconds(4).toNanos());

    Batch reclaim = pollBatch();
    assertThat(reclaim.commands()).containsExactly(new Command.Reclaim(1, QUEUEING, 7));
    apply(reclaim, null, GRACE, DONE);
    assertThat(protocol.getNanosUntilExpiry()).hasValue(ofSeconds(4).toNanos());
    Batch report = pollBatch();
    assertThat(report.commands()).containsExactly(REPORT);
    apply(report, null, GRACE, DONE);

    advanceClock(8);
    assertThat(grant.isValid()).isTrue();
    assertThat(listener.events).containsExactly("granted 7");
  }

  @Test
  void failedReclaimLosesGrant() {
    Validity grant = acquire();
    enterGrace();
    apply(pollBatch(), RECLAIM_FAILED);

    assertThat(grant.isValid()).isFalse();
    assertThat(listener.events).containsExactly("granted 7", "lost");
    assertThat(pollBatch().sessionId()).isEqualTo("session2");
  }

  @Test
  void tryWaitsForShortRecovery() {
    enterGrace();
    long id = protocol.submitRequest(TRY, listener);
    Batch report = pollBatch();
    assertThat(report.commands()).containsExactly(REPORT);
    apply(report, new View(2, List.of(new Member("session1", "", true), OTHER)), null, DONE);

    assertThat(pollBatch().commands()).containsExactly(new Command.Acquire(id, TRY));
  }

  @Test
  void longRecoveryFailsTriesAndLockQueriesAndNamesMissingMember() {
    enterGrace();
    apply(pollBatch(), null, GRACE, DONE);
    protocol.submitRequest(TRY, listener);
    CompletableFuture<?> inspect = protocol.submitQuery(new StoreQuery.Inspect("a"));
    CompletableFuture<?> read = protocol.submitQuery(new StoreQuery.ReadRecord("a"));
    advanceClock(3);
    apply(pollBatch(), null, GRACE, new CommandResult.Value(Optional.empty()));

    assertThat(listener.events).containsExactly("failed");
    assertThat(inspect).isCompletedExceptionally();
    assertThat(read).isCompleted();
    assertThat(warnings.getLast()).contains("42@other-host");
    assertThat(protocol.getOutage().retryAfter()).hasSeconds(7);
  }

  @Test
  void recordIsRestoredWithItsAgeBeforeReport() {
    var _ = protocol.submitQuery(new StoreQuery.WriteRecord("job", 5, "text", ofDays(40)));
    apply(pollBatch(), new CommandResult.Value(true));
    advanceClock(2);
    enterGrace();

    Batch restore = pollBatch();
    VersionedRecord expected = new VersionedRecord(5, "text", ofSeconds(3));
    assertThat(restore.commands())
        .containsExactly(new Command.RestoreRecord("job", expected, ofDays(40)));
    apply(restore, null, GRACE, DONE);
    assertThat(pollBatch().commands()).containsExactly(REPORT);
  }

  @Test
  void sessionRejectsEpochThatEndedItsGraceWithoutIt() {
    Validity grant = acquire();
    protocol.handleConnectionLoss();
    join(EPOCH_2, LEASE, null, !ADMITTED);

    assertThat(pollBatch().epoch()).isEqualTo(new Epoch(2, ""));
    assertThat(grant.isValid()).isTrue();
  }

  @Test
  void missingSessionIsRollbackUnlessWallClockShowsSuspension() {
    Validity grant = acquire();
    advanceClock(1);
    handle(pollBatch(), new BatchResult.SessionMissing());
    assertThat(grant.isValid()).isTrue();
    Batch join = pollBatch();
    assertThat(join.epoch()).isEqualTo(new Epoch(1, ""));

    wallClockMillis += 60_000;
    handle(join, new BatchResult.SessionMissing());
    assertThat(grant.isValid()).isFalse();
  }

  @Test
  void joinAfterBatchOfCopiedProcessEndsSessionWithoutRemovingIt() {
    Validity grant = acquire();
    protocol.handleConnectionLoss();
    Batch join = pollBatch();
    long numberOfCopy = join.number() - 5;
    handle(join, new BatchResult.Joined(EPOCH_1, LEASE, numberOfCopy, newStatus(join, null, null)));

    assertThat(grant.isValid()).isFalse();
    join(EPOCH_1, LEASE, null, ADMITTED);
    advanceClock(2);
    apply(pollBatch());
    assertThat(protocol.getSessionId()).isEqualTo("session2");
    assertThat(protocol.hasUnsent()).isFalse();
  }

  @Test
  void staleBatchEndsSessionOnlyIfCopiedProcessOvertookIt() {
    Validity grant = acquire();
    advanceClock(1);
    Batch repeated = pollBatch();
    handle(repeated, new BatchResult.Stale(repeated.number()));
    assertThat(grant.isValid()).isTrue();

    Batch overtaken = pollBatch();
    handle(overtaken, new BatchResult.Stale(overtaken.number() + 1));
    assertThat(grant.isValid()).isFalse();
  }

  @Test
  void sessionThatWasAliveIsEvictedOnlyAfterLeaseOfObservedSilence() {
    overdueSessions = List.of(new OverdueSession("other", ++sequence, LEASE, 0));
    for (int second = 0; second < 11; second++) {
      assertThat(protocol.hasUnsent()).isFalse();
      advanceClock(1);
      apply(pollBatch());
    }

    assertThat(pollBatch().commands()).containsExactly(new Command.EvictSession("other", 2));
  }

  @Test
  void newSessionEvictsLongDeadOneAfterTwoHeartbeatsAndThenSendsItsTry() {
    protocol.endSession("test");
    overdueSessions = List.of(new OverdueSession("other", 1, LEASE, wallClockMillis - 60_000));
    long id = protocol.submitRequest(TRY, listener);
    join(EPOCH_2, LEASE, null, ADMITTED);
    advanceClock(1);
    apply(pollBatch());
    Batch removal = pollBatch();
    assertThat(removal.commands()).containsExactly(new Command.RemoveSession("session1"));
    apply(removal, DONE);
    advanceClock(1);
    apply(pollBatch());

    assertThat(pollBatch().commands())
        .containsExactly(new Command.EvictSession("other", 1), new Command.Acquire(id, TRY));
  }

  @Test
  void timeoutWaitsForConfirmationThatStartedAfterIt() {
    enterGrace();
    apply(pollBatch(), null, GRACE, DONE);
    advanceClock(5);
    apply(pollBatch(), null, GRACE);
    advanceClock(5);
    Status unconfirmed = new Status(nowNanos - 1, List.of(), 9, 0, List.of(), null, GRACE);
    handle(pollBatch(), new BatchResult.Applied(List.of(), true, unconfirmed));
    assertThat(protocol.hasUnsent()).isFalse();
    assertThat(protocol.pollConfirmationRequest()).isTrue();

    protocol.scheduleHeartbeatNow();
    apply(pollBatch(), null, GRACE);
    assertThat(pollBatch().commands()).containsExactly(new Command.EndGrace());
  }

  private void enterGrace() {
    advanceClock(1);
    handle(pollBatch(), new BatchResult.EpochChanged());
    join(EPOCH_2, LEASE, GRACE, !ADMITTED);
  }
}
