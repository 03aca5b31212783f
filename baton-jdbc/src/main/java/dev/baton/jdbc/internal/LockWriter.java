package dev.baton.jdbc.internal;

import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.OwnerTable;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.spi.rounds.Link;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.Command.RequestCommand;
import dev.baton.spi.session.CommandResult;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.IntSupplier;

/** Runs every transaction that adds, grants or removes requests. */
final class LockWriter {
  private static final int MAX_UNCONTENDED_COUNT = 4096;

  /**
   * How far ahead of the database's clock the token limit is set. A new epoch starts at the limit.
   * After a loss of all data and clients, the clock passes it within the shortest grace period.
   */
  private static final long CLOCK_RESERVE_MICROS = 800_000;

  /** The reserve above tokens that are ahead of the clock. Each new epoch adds it to their lead. */
  private static final long INITIAL_TOKEN_RESERVE = 50_000;

  private final JoinedSession session;
  private final TransactionRunner transactions;
  private final OwnerTable owners;
  private final PollScheduler pollScheduler;

  /** The requests that were alone on their name. It is a hint: a stale entry deletes nothing. */
  private final Set<Long> uncontendedRequestIds = new HashSet<>();

  LockWriter(JoinedSession session, PollScheduler pollScheduler) {
    this.session = session;
    this.transactions = session.tables.transactions();
    this.owners = session.tables.owners();
    this.pollScheduler = pollScheduler;
  }

  /** Releases uncontended locks with a conditional DELETE, and locks the heads of all others. */
  List<CommandResult> applyCommands(
      Batch batch, List<RequestCommand> commands, Link.EventListener listener) throws SQLException {
    Map<String, Integer> countsByName = new HashMap<>();
    commands.forEach(command -> countsByName.merge(command.request().name(), 1, Integer::sum));
    List<RequestCommand> releases = new ArrayList<>();
    List<RequestCommand> others = new ArrayList<>();
    for (RequestCommand command : commands) {
      boolean isUncontendedRelease =
          uncontendedRequestIds.remove(command.requestId())
              && command instanceof Command.Release
              && countsByName.getOrDefault(command.request().name(), 0) == 1;
      (isUncontendedRelease ? releases : others).add(command);
    }
    Map<Long, CommandResult> results = new HashMap<>();
    boolean isReleased =
        others.isEmpty()
            ? releaseUncontended(batch, releases)
            : runCommands(batch, others, releases, results, listener);
    if (!isReleased) {
      runCommands(batch, releases, List.of(), results, listener);
    }
    return commands.stream()
        .map(command -> results.getOrDefault(command.requestId(), CommandResult.DONE))
        .toList();
  }

  /** Returns false if no grant of {@code name} has {@code token}. */
  boolean revokeGrant(Batch batch, String name, long token) throws SQLException {
    return runWithinTokenLimit(() -> {
      LockTransaction transaction = new LockTransaction(session, List.of(), List.of(name));
      transaction.applyCommands(session.readHeader(batch, Marker.REQUESTS, true));
      boolean isRevoked = transaction.revokeGrant(name, token);
      owners.storeProgress(session.ownerId, batch.number(), transaction.writeChanges());
      return isRevoked;
    });
  }

  /** Removes the requests of an evicted owner from {@code names}, and grants the next waiters. */
  void removeRequests(long evictedOwnerId, List<String> names) throws SQLException {
    session.evictedOwnerIds.add(evictedOwnerId);
    runWithinTokenLimit(() -> {
      LockTransaction transaction = new LockTransaction(session, List.of(), names);
      // The evicted row stores the new tokens, because this session may be evicted too.
      List<Header> headers =
          owners.deferReadHeader(Marker.REQUESTS, session.epochId, evictedOwnerId, true);
      transactions.getExecutor().flush();
      Header header = headers.getFirst();
      session.verifyEpoch(header);
      if (header.batchNumber() >= 0) {
        // Another client has completed the sweep, or the eviction has been rolled back.
        throw new BatchRefusedException(new BatchResult.Retry());
      }
      transaction.applyCommands(header);
      owners.storeSweepProgress(evictedOwnerId, transaction.writeChanges());
      return true;
    });
  }

  /**
   * Returns whether all {@code releases} are complete. It needs no check of the epoch, because
   * removing a released request is harmless in any state.
   */
  private boolean releaseUncontended(Batch batch, List<RequestCommand> releases)
      throws SQLException {
    record Counts(IntSupplier deleted, IntSupplier stored) {}
    Counts counts =
        transactions.runRead(() ->
            new Counts(deferDelete(releases), owners.deferStoreNumber(session.ownerId, batch)));
    return counts.deleted().getAsInt() == releases.size() && counts.stored().getAsInt() == 1;
  }

  /** Returns whether all {@code uncontendedReleases} are complete. */
  private boolean runCommands(
      Batch batch,
      List<RequestCommand> commands,
      List<RequestCommand> uncontendedReleases,
      Map<Long, CommandResult> results,
      Link.EventListener listener)
      throws SQLException {
    record Committed(LockTransaction transaction, IntSupplier deletedCount) {}
    Committed committed =
        runWithinTokenLimit(() -> {
          LockTransaction transaction = new LockTransaction(session, commands, List.of());
          transaction.applyCommands(session.readHeader(batch, Marker.REQUESTS, true));
          // Not in the first round trip: drivers cache a statement for each combination of sizes.
          IntSupplier deletedCount = deferDelete(uncontendedReleases);
          owners.storeProgress(session.ownerId, batch.number(), transaction.writeChanges());
          return new Committed(transaction, deletedCount);
        });
    LockTransaction transaction = committed.transaction();
    if (uncontendedRequestIds.size() > MAX_UNCONTENDED_COUNT) {
      uncontendedRequestIds.clear();
    }
    for (RequestCommand command : commands) {
      results.put(command.requestId(), transaction.getResult(command));
      pollScheduler.trackRequest(command, transaction.getQueuePosition(command));
      if (transaction.isUncontended(command)) {
        uncontendedRequestIds.add(command.requestId());
      }
    }
    transaction
        .getLocalGrants()
        .forEach(grant -> {
          pollScheduler.stopTracking(grant.requestId());
          listener.granted(grant.requestId(), grant.firstToken());
        });
    return committed.deletedCount().getAsInt() == uncontendedReleases.size();
  }

  private IntSupplier deferDelete(List<RequestCommand> releases) throws SQLException {
    if (releases.isEmpty()) {
      return () -> 0;
    }
    Map<Long, String> namesByRequestId = new LinkedHashMap<>();
    releases.forEach(
        release -> namesByRequestId.put(release.requestId(), release.request().name()));
    transactions.getDialect().applyContentionTimeout(transactions.getExecutor());
    return session.requests.deferDeleteUncontended(session.ownerId, namesByRequestId);
  }

  /** Lock state need not be durable, because no token exceeds a limit that is. */
  private <T> T runWithinTokenLimit(TransactionRunner.Work<T> work) throws SQLException {
    for (long reserve = INITIAL_TOKEN_RESERVE; ; reserve *= 4) {
      long nextToken = session.estimateNextToken();
      session.reserveTokens(
          nextToken + reserve / 2,
          Math.max(nextToken + reserve, session.estimateNowMicros() + CLOCK_RESERVE_MICROS));
      try {
        return transactions.runWrite(work);
      } catch (LockTransaction.TokenLimitException _) {
        // The transaction has updated the estimate.
      }
    }
  }
}
