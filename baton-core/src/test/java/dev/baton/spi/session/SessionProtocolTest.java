package dev.baton.spi.session;

import static dev.baton.spi.session.CommandResult.DONE;
import static dev.baton.spi.session.CommandResult.NOT_GRANTED;
import static java.time.Duration.ZERO;
import static java.time.Duration.ofSeconds;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.StoreUnavailableException;
import dev.baton.spi.Validity;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

class SessionProtocolTest extends AbstractProtocolTest {
  @Test
  void leaseCountsFromWhenHeartbeatWasSent() {
    Validity grant = acquire();
    advanceClock(1);
    Batch heartbeat = pollBatch();
    advanceClock(5);
    apply(heartbeat);

    advanceClock(3);
    assertThat(grant.isValid()).isTrue();
    advanceClock(1);
    assertThat(grant.isValid()).isFalse();
  }

  @Test
  void responseAfterDeadlineEndsSessionAndClientRemovesItLater() {
    Validity grant = acquire();
    advanceClock(8);
    Batch heartbeat = pollBatch();
    advanceClock(1);
    apply(heartbeat);

    assertThat(listener.events).containsExactly("granted 7", "lost");
    assertThat(grant.isValid()).isFalse();
    join(EPOCH_1, LEASE, null, ADMITTED);
    assertThat(protocol.hasUnsent()).isFalse();
    advanceClock(1);
    apply(pollBatch());
    assertThat(pollBatch().commands()).containsExactly(new Command.RemoveSession("session1"));
  }

  @Test
  void shorterEffectiveLeaseShortensValidityMarginAndHeartbeatInterval() {
    protocol.endSession("test");
    join(EPOCH_1, ofSeconds(5), null, ADMITTED);
    Validity grant = acquire();

    assertThat(grant.getSafetyMargin()).hasMillis(500);
    assertThat(protocol.getNanosUntilNextBatch()).isEqualTo(500_000_000);
    nowNanos += 4_500_000_000L;
    assertThat(grant.isValid()).isFalse();
  }

  @Test
  void lostBatchIsResentWithCurrentStateAndItsResponseIsIgnored() {
    long id = protocol.submitRequest(QUEUEING, listener);
    Batch lost = pollBatch();
    CompletableFuture<?> release = protocol.release(id);
    reconnect();
    Batch resent = pollBatch();

    assertThat(resent.number()).isGreaterThan(lost.number());
    assertThat(resent.commands()).containsExactly(new Command.Release(id, QUEUEING));
    apply(lost, new CommandResult.Granted(7));
    assertThat(protocol.hasInFlight()).isTrue();
    apply(resent, DONE);
    assertThat(release).isCompleted();
    assertThat(listener.events).isEmpty();
  }

  @Test
  void grantForOtherEpochOrSessionIsIgnored() {
    long id = protocol.submitRequest(QUEUEING, listener);
    apply(pollBatch(), NOT_GRANTED);

    protocol.handleGrant("epoch0", "session1", id, 5);
    protocol.handleGrant("epoch1", "session0", id, 6);
    protocol.handleGrant("epoch1", "session1", id, 7);
    runEvents();
    assertThat(listener.events).containsExactly("granted 7");
  }

  @Test
  void revocationBeforeGrantIsDeliveredAfterIt() {
    long id = protocol.submitRequest(QUEUEING, listener);
    Batch batch = pollBatch();
    protocol.handleRevocation(id);
    apply(batch, new CommandResult.Granted(7));

    assertThat(listener.events).containsExactly("granted 7", "revoked");
  }

  @Test
  void outageFailsTryAndReleasesItBecauseStoreMayHaveGrantedIt() {
    long id = protocol.submitRequest(TRY, listener);
    pollBatch();
    protocol.handleConnectionLoss();
    protocol.handleOutage(new StoreUnavailableException("down", ZERO, null));
    runEvents();

    assertThat(listener.events).containsExactly("failed");
    join(EPOCH_1, LEASE, null, ADMITTED);
    assertThat(pollBatch().commands()).containsExactly(new Command.Release(id, TRY));
  }

  @Test
  void shutdownClosesSessionAsEmptyOnlyAfterItsLastRelease() {
    acquire();
    CompletableFuture<?> shutdown = protocol.beginShutdown();
    assertThat(pollBatch().commands()).containsExactly(new Command.CloseSession(false));

    var _ = protocol.release(1);
    reconnect();
    Batch last = pollBatch();
    assertThat(last.commands())
        .containsExactly(new Command.Release(1, QUEUEING), new Command.CloseSession(true));
    apply(last, DONE, DONE);

    assertThat(shutdown).isCompleted();
    advanceClock(2);
    assertThat(pollBatch()).isNull();
  }
}
