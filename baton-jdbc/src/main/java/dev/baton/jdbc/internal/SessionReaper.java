package dev.baton.jdbc.internal;

import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.EpochState;
import dev.baton.jdbc.internal.table.OwnerRow;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.RequestTable;
import dev.baton.jdbc.internal.table.RequestTable.RowKey;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.session.Batch;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;

/** Evicts sessions, and removes their rows and those of earlier epochs page by page. */
final class SessionReaper {
  private static final int HEARTBEATS_PER_CLEANUP = 10;

  private final JoinedSession session;
  private final Tables tables;
  private final TransactionRunner transactions;
  private final LockWriter lockWriter;
  private final MembershipWriter membership;

  /** The evicted owners that this client sweeps. */
  private final SequencedSet<Long> sweptOwnerIds = new LinkedHashSet<>();

  private List<Long> obsoleteOwnerIds = List.of();
  private int heartbeatsSinceCleanup;

  SessionReaper(JoinedSession session, LockWriter lockWriter, MembershipWriter membership) {
    this.session = session;
    this.tables = session.tables;
    this.transactions = tables.transactions();
    this.lockWriter = lockWriter;
    this.membership = membership;
  }

  /**
   * Decides from a heartbeat's {@code state} what {@link #runStep} does. Returns whether it shows a
   * new eviction. Resending the waiters then removes the dead requests ahead of them.
   */
  boolean planWork(EpochState state) {
    List<Long> evictedIds = new ArrayList<>();
    for (OwnerRow owner : state.owners()) {
      if (owner.isEvicted()) {
        evictedIds.add(owner.ownerId());
        if (owner.isOverdue()) {
          sweptOwnerIds.add(owner.ownerId());
        }
      }
    }
    // The marker of an earlier epoch is always overdue, so it is in every state.
    obsoleteOwnerIds =
        state.otherOwners().stream()
            .map(OwnerRow::ownerId)
            .filter(ownerId -> ownerId != session.epochId)
            .limit(RequestTable.PAGE_SIZE)
            .toList();
    heartbeatsSinceCleanup++;
    session.evictedOwnerIds.retainAll(evictedIds);
    return session.evictedOwnerIds.addAll(evictedIds);
  }

  /** Does one page of cleanup. Returns whether work may remain. */
  boolean runStep() throws SQLException {
    if (!sweptOwnerIds.isEmpty()) {
      sweepPage(sweptOwnerIds.getFirst());
      return true;
    }
    if (obsoleteOwnerIds.isEmpty() && heartbeatsSinceCleanup < HEARTBEATS_PER_CLEANUP) {
      return false;
    }
    if (deleteObsoleteRequests()) {
      return true;
    }
    List<Long> ownerIds = obsoleteOwnerIds;
    obsoleteOwnerIds = List.of();
    heartbeatsSinceCleanup = 0;
    if (!ownerIds.isEmpty()) {
      transactions.runVoidWrite(() -> tables.owners().deleteOwners(ownerIds));
    }
    tables.jobRecords().deleteExpiredRecords();
    return false;
  }

  /** Evicts a session unless its sequence is above {@code maxSequence}, and starts its sweep. */
  void evictSession(Batch batch, String sessionId, long maxSequence) throws SQLException {
    record Eviction(List<Long> earlierOwnerIds, List<Long> ownerIds) {}
    Eviction eviction =
        membership.runChange(
            batch,
            state -> {
              List<Long> earlierOwnerIds =
                  state.owners().stream()
                      .filter(OwnerRow::isEvicted)
                      .map(OwnerRow::ownerId)
                      .toList();
              OwnerRow owner = state.findOwner(sessionId).orElse(null);
              if (owner == null || !tables.owners().evictOwner(owner.ownerId(), maxSequence)) {
                return new Eviction(earlierOwnerIds, List.of());
              }
              if (owner.isMember()) {
                tables.epochs().incrementViewVersion();
              }
              return new Eviction(
                  earlierOwnerIds,
                  deleteOwnerIfUnused(owner.ownerId()) ? List.of() : List.of(owner.ownerId()));
            });
    session.evictedOwnerIds.addAll(eviction.earlierOwnerIds());
    for (long ownerId : eviction.ownerIds()) {
      sweptOwnerIds.add(ownerId);
      sweepPage(ownerId);
    }
  }

  private void sweepPage(long ownerId) throws SQLException {
    List<String> names =
        transactions.runRead(() -> session.requests.deferReadNamesOfOwner(ownerId));
    try {
      if (!names.isEmpty()) {
        lockWriter.removeRequests(ownerId, names);
      }
      if (names.size() < RequestTable.PAGE_SIZE) {
        sweptOwnerIds.remove(ownerId);
        transactions.runVoidWrite(() -> {
          var _ = tables.epochs().deferLockNamespace();
          deleteOwnerIfUnused(ownerId);
        });
      }
    } catch (BatchRefusedException _) {
      // If the owner still exists, a later heartbeat starts its sweep again.
      sweptOwnerIds.remove(ownerId);
    }
  }

  /** Runs under the namespace's lock. Returns whether the owner was evicted and had no requests. */
  private boolean deleteOwnerIfUnused(long ownerId) throws SQLException {
    var _ = tables.owners().deferReadHeader(Marker.REQUESTS, session.epochId, ownerId, true);
    // A second statement, because the first may have waited for a transaction that issued tokens.
    List<Header> headers =
        tables.owners().deferReadHeader(Marker.REQUESTS, session.epochId, ownerId, false);
    List<String> names = session.requests.deferReadNamesOfOwner(ownerId);
    tables.getExecutor().flush();
    Header header = headers.getFirst();
    session.verifyEpoch(header);
    if (header.batchNumber() >= 0 || !names.isEmpty()) {
      return false;
    }
    tables.owners().raiseToken(session.epochId, header.highestToken());
    tables.owners().deleteOwners(List.of(ownerId));
    return true;
  }

  /** Returns whether there were any. The later check of the epoch shows that they are obsolete. */
  private boolean deleteObsoleteRequests() throws SQLException {
    record Page(List<List<RowKey>> keys, List<Header> headers) {}
    Page page =
        transactions.runRead(() ->
            new Page(
                session.requests.deferReadKeysOfOtherEpochs(),
                tables.owners().deferReadHeader(Marker.REQUESTS, session.epochId, 0, false)));
    session.verifyEpoch(page.headers().getFirst());
    List<RowKey> keys = page.keys().stream().flatMap(List::stream).toList();
    if (!keys.isEmpty()) {
      transactions.runVoidWrite(() -> session.requests.deleteKeys(keys));
    }
    return !keys.isEmpty();
  }
}
