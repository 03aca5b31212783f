package dev.baton.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.Durations;
import dev.baton.internal.support.ProcessId;
import dev.baton.jdbc.internal.table.EpochState;
import dev.baton.jdbc.internal.table.EpochTable;
import dev.baton.jdbc.internal.table.EpochTable.NamespaceRow;
import dev.baton.jdbc.internal.table.Format1Migration;
import dev.baton.jdbc.internal.table.Format1Migration.OldSessions;
import dev.baton.jdbc.internal.table.OwnerRow;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Epoch;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.sql.SQLNonTransientException;
import java.time.Duration;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Executes a join: starts an epoch if necessary, and creates or renews the session's row. */
record SessionJoiner(Tables tables, Duration lease, Duration grace, ProcessId process) {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** {@code previousBatchNumber} is 0 for a new row. */
  record Result(JoinedSession session, Epoch epoch, long previousBatchNumber) {}

  /** Runs its own transactions. */
  Result join(Batch batch) throws SQLException {
    record Committed(Result result, int previousFormat) {}
    Committed committed =
        tables
            .transactions()
            .runWrite(() -> {
              List<NamespaceRow> namespaces = tables.epochs().deferLockNamespace();
              var states = tables.epochs().deferReadState(EpochTable.NO_VIEW, 0);
              List<Header> headers = tables.owners().deferReadHeader(Marker.REQUESTS, 0, 0, false);
              tables.getExecutor().flush();
              requireSupportedFormat(namespaces.getFirst().format());
              Header header = headers.getFirst();
              EpochState state = states.get();
              if (state == null || needsNewEpoch(batch, state, header)) {
                state = startEpoch(batch, namespaces.getFirst(), state, header);
              } else if (header.server().counter() != state.server().counter()) {
                tables.epochs().storeServerCounter(header.server().counter());
              }
              return new Committed(joinEpoch(batch, state, header), namespaces.getFirst().format());
            });
    if (committed.previousFormat() == 1) {
      new Format1Migration(tables).forbidOldSessions();
    }
    return committed.result();
  }

  private static boolean needsNewEpoch(Batch batch, EpochState state, Header header) {
    return !state.isIntact()
        || header.markerEpochId() != state.epochId()
        || !header.server().isSameServer(state.server())
        || header.server().counter() < state.server().counter()
        || (!batch.epoch().equals(getEpoch(state))
            && batch.epoch().generation() >= state.generation());
  }

  private EpochState startEpoch(
      Batch batch, NamespaceRow namespace, @Nullable EpochState previous, Header header)
      throws SQLException {
    OldSessions old =
        namespace.format() < EpochTable.FORMAT
            ? new Format1Migration(tables).begin()
            : OldSessions.NONE;
    // A positive minimum also prevents early completion, which knows no client of format 1.
    Duration minGrace =
        Collections.max(
            List.of(
                old.longestLease(),
                Duration.ofMillis(namespace.format() == 1 ? 1 : 0),
                previous != null && previous.isInGrace() ? previous.minGrace() : Duration.ZERO));
    long generation = Math.max(header.nowMicros(), batch.epoch().generation());
    long highestToken =
        Math.max(header.nowMicros(), Math.max(namespace.token(), old.highestToken()));
    if (previous != null) {
      generation = Math.max(generation, previous.generation());
      highestToken =
          Stream.concat(previous.owners().stream(), previous.otherOwners().stream())
              .mapToLong(OwnerRow::highestToken)
              .reduce(highestToken, Math::max);
    }
    long epochId = createId();
    tables
        .epochs()
        .startEpoch(epochId, generation + 1, header.server(), batch.wallClockMillis(), minGrace);
    var _ = tables.epochs().deferRaiseTokenLimit(highestToken, highestToken);
    tables.owners().insertMarker(epochId, highestToken);
    tables.getRequests(epochId).writeMarker();
    tables.jobRecords().writeMarker(epochId);
    var state = tables.epochs().deferReadState(EpochTable.NO_VIEW, 0);
    tables.getExecutor().flush();
    return requireNonNull(state.get());
  }

  private Result joinEpoch(Batch batch, EpochState state, Header header) throws SQLException {
    Epoch epoch = getEpoch(state);
    long minNumber = batch.epoch().equals(epoch) ? batch.acknowledgedNumber() : 0;
    OwnerRow owner = state.findOwner(batch.sessionId()).orElse(null);
    long ownerId = owner != null ? owner.ownerId() : createId();
    long previousNumber = 0;
    if (owner != null) {
      List<Header> locked =
          tables.owners().deferReadHeader(Marker.REQUESTS, state.epochId(), ownerId, true);
      tables.getExecutor().flush();
      previousNumber = locked.getFirst().batchNumber();
      JoinedSession.verifyBatchNumber(batch, previousNumber, minNumber);
      if (previousNumber == batch.number()) {
        throw new BatchRefusedException(new BatchResult.Stale(previousNumber));
      }
    } else if (minNumber > 0) {
      throw new BatchRefusedException(new BatchResult.SessionMissing());
    } else {
      insertOwner(batch, state, ownerId);
    }
    tables.owners().renewOwner(ownerId, batch, 0);
    tables.owners().raiseToken(ownerId, batch.highestToken());
    return new Result(
        new JoinedSession(tables, state.epochId(), ownerId, header.server()),
        epoch,
        previousNumber);
  }

  private void insertOwner(Batch batch, EpochState state, long ownerId) throws SQLException {
    if (grace.isPositive()) {
      // A holder must be able to reclaim, whoever has joined before it.
      if (!batch.holdsLocks()) {
        requireCompatibleMembers(state.owners());
      }
      tables.epochs().incrementViewVersion();
    }
    tables
        .owners()
        .insertOwner(ownerId, state.epochId(), batch.sessionId(), process.toString(), lease, grace);
  }

  private void requireCompatibleMembers(List<OwnerRow> owners) throws SQLException {
    for (OwnerRow other : owners) {
      if (other.isMember()
          && !other.isOverdue()
          && (other.lease().compareTo(grace) > 0 || lease.toMillis() > other.grace().toMillis())) {
        throw new SQLNonTransientException(
            "The namespace has a client with lease %s and grace %s, and this one has lease %s and grace %s. No lease may be longer than any grace, so set grace to the longest lease on all clients"
                .formatted(
                    Durations.format(other.lease()),
                    Durations.format(other.grace()),
                    Durations.format(lease),
                    Durations.format(grace)));
      }
    }
  }

  private static void requireSupportedFormat(int format) throws SQLException {
    if (format > EpochTable.FORMAT) {
      throw new SQLNonTransientException(
          "The namespace has format %d, but this version supports only format %d and changed nothing. Upgrade Baton"
              .formatted(format, EpochTable.FORMAT));
    }
  }

  private static Epoch getEpoch(EpochState state) {
    return new Epoch(state.generation(), HexFormat.of().toHexDigits(state.epochId()));
  }

  private static long createId() {
    return RANDOM.nextLong(1, Long.MAX_VALUE);
  }
}
