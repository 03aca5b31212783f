package dev.baton.jdbc.internal;

import dev.baton.internal.support.SharedConfirmation;
import dev.baton.internal.support.SharedConfirmation.Reading;
import dev.baton.internal.support.Ticker;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlErrorTranslator;
import dev.baton.jdbc.internal.table.AddressTable;
import dev.baton.spi.StoreSettings;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Confirms that the address still leads to the server of one link. See {@link SharedConfirmation}.
 * Only the link's thread uses it.
 */
final class AddressConfirmer {

  /** {@code ticket} is the reading with which the probe's ticket was taken, if it has one. */
  private record Probe(
      long startNanos,
      @Nullable Reading ticket,
      CompletableFuture<Optional<ServerIdentity>> result) {}

  private final StoreSettings settings;
  private final AddressTable table;
  private final AddressProber prober;
  private final SharedConfirmation confirmation;
  private long nextReadingNanos;
  private @Nullable Probe probe;

  /** The address led to the link's server at or after {@code confirmedAtNanos}. */
  AddressConfirmer(
      StoreSettings settings, AddressTable table, AddressProber prober, long confirmedAtNanos) {
    this.settings = settings;
    this.table = table;
    this.prober = prober;
    this.confirmation =
        new SharedConfirmation(settings.heartbeat(), settings.validityPeriod(), confirmedAtNanos);
    this.nextReadingNanos = confirmedAtNanos;
  }

  long getConfirmedAtNanos() {
    return confirmation.getConfirmedAtNanos();
  }

  void requestConfirmation() {
    nextReadingNanos = Ticker.SYSTEM.nanoTime();
    prober.scheduleHeartbeat(confirmation.requestConfirmation());
  }

  /** Throws if the link must be replaced. It takes no ticket, because the join may be refused. */
  void checkBeforeJoin() throws SQLException {
    var _ = takeReading();
  }

  /** Throws if the link must be replaced. */
  void checkBeforeHeartbeat() throws SQLException {
    boolean hasProbeResult = probe != null && probe.result().isDone();
    if (!hasProbeResult && Ticker.SYSTEM.nanoTime() - nextReadingNanos < 0) {
      return;
    }
    long intervalMicros = TimeUnit.MICROSECONDS.convert(confirmation.getTicketInterval());
    AddressTable.State state = takeReading();
    if (probe == null && !hasProbeResult) {
      startProbeIfDue(state, intervalMicros);
    }
  }

  private AddressTable.State takeReading() throws SQLException {
    Probe finished = probe != null && probe.result().isDone() ? probe : null;
    long sentAtNanos = Ticker.SYSTEM.nanoTime();
    AddressTable.State state = table.readState();
    if (finished != null) {
      probe = null;
      completeProbe(finished, state.server());
    }
    confirmation.observe(state.reading(), sentAtNanos);
    long nowNanos = Ticker.SYSTEM.nanoTime();
    String reconnectReason = confirmation.findReconnectReason(nowNanos);
    if (reconnectReason != null) {
      throw new SQLRecoverableException(reconnectReason);
    }
    // Heartbeats follow each other closely during a recovery, and need not all take a reading.
    nextReadingNanos = nowNanos + settings.heartbeat().toNanos() / 8;
    Duration delay = confirmation.getReadingDelay(nowNanos);
    if (delay.compareTo(settings.heartbeat()) < 0) {
      prober.scheduleHeartbeat(delay);
    }
    return state;
  }

  private void completeProbe(Probe finished, ServerIdentity linkServer) throws SQLException {
    ServerIdentity probedServer = finished.result().resultNow().orElse(null);
    if (probedServer == null) {
      return;
    }
    try {
      if (!probedServer.isSameServer(linkServer)) {
        confirmation.markSuperseded();
        table.markSuperseded();
        return;
      }
      confirmation.confirm(finished.startNanos());
      if (finished.ticket() != null) {
        table.confirmTicket(finished.ticket());
      }
    } catch (SQLException e) {
      rethrowUnlessLockTimeout(e);
    }
  }

  private void startProbeIfDue(AddressTable.State state, long intervalMicros) throws SQLException {
    Reading reading = state.reading();
    Reading ticket = null;
    try {
      if (reading == null) {
        table.insertRow();
      } else {
        long ageMicros = reading.nowMicros() - state.lastTicketMicros();
        if ((ageMicros >= 0 && ageMicros < intervalMicros) || !table.takeTicket(reading)) {
          return;
        }
        ticket = reading;
      }
    } catch (SQLException e) {
      rethrowUnlessLockTimeout(e);
    }
    probe = new Probe(Ticker.SYSTEM.nanoTime(), ticket, prober.startProbe());
  }

  /** A paused client can keep the row locked. Each client then probes for itself. */
  private static void rethrowUnlessLockTimeout(SQLException failure) throws SQLException {
    if (!SqlErrorTranslator.isLockWaitTimeout(failure)) {
      throw failure;
    }
  }
}
