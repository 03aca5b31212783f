package dev.baton.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.jdbc.internal.table.RequestRow.Notification;
import dev.baton.jdbc.internal.table.RequestTable;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import java.sql.SQLException;
import java.sql.SQLTransactionRollbackException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * One transaction on a set of locks. It locks their heads, reads what it needs of their queues,
 * applies the grant rule in memory, and writes the rows that have changed.
 *
 * <p>A missing head is inserted as the first request for its name, with an estimated token, so a
 * free lock needs no second write. Safety does not depend on the estimate: it is used only if it
 * exceeds every stored token.
 */
final class LockTransaction {
  private static final int INITIAL_WINDOW_SIZE = 8;

  /** Up to this length, one statement for all names costs less than a window for each. */
  private static final int MAX_SHORT_QUEUE_LENGTH = 64;

  private final JoinedSession session;
  private final List<Command.RequestCommand> commands;
  private final SortedMap<String, RequestRow> initialHeads = new TreeMap<>();
  private final long estimatedToken;
  private final long estimatedNowMicros;
  private final List<RequestRow> heads;
  private final List<Boolean> graceRows;
  private final Map<String, LockQueue> queuesByName = new HashMap<>();
  private final Map<Long, CommandResult> refusalsByRequestId = new HashMap<>();
  private final List<RequestRow> localGrants = new ArrayList<>();
  private boolean reportsLocalGrants;
  private long firstFreeToken;
  private long nowMicros;
  private long highestToken;

  /** Defers the statements that lock the names of {@code commands}, and {@code otherNames}. */
  LockTransaction(
      JoinedSession session, List<Command.RequestCommand> commands, Collection<String> otherNames)
      throws SQLException {
    this.session = session;
    this.commands = commands;
    this.estimatedToken = session.estimateNextToken();
    this.estimatedNowMicros = session.estimateNowMicros();
    for (Command.RequestCommand command : commands) {
      long token = command instanceof Command.Reclaim old ? old.firstToken() : estimatedToken;
      initialHeads.putIfAbsent(command.request().name(), createRow(command, token));
    }
    for (String name : otherNames) {
      initialHeads.putIfAbsent(
          name, RequestRow.createHead(name, session.ownerId, 0, Mode.EXCLUSIVE, 0, 0, 0));
    }
    this.heads = session.requests.deferLockHeads(initialHeads.values());
    this.graceRows =
        commands.stream().anyMatch(Command.Reclaim.class::isInstance)
            ? session.tables.epochs().deferReadGrace(session.epochId)
            : List.of();
  }

  /**
   * Reads the queues, and applies the commands. Without commands, it reads whole queues.
   *
   * @param header read after the heads were locked, so that it includes all their earlier tokens
   */
  void applyCommands(Header header) throws SQLException {
    reportsLocalGrants = !commands.isEmpty();
    nowMicros = header.nowMicros();
    firstFreeToken =
        estimatedToken > header.highestToken()
            ? estimatedToken
            : Math.max(header.highestToken() + 1, nowMicros);
    int windowSize = commands.isEmpty() ? Integer.MAX_VALUE : INITIAL_WINDOW_SIZE;
    for (; ; windowSize *= 8) {
      highestToken = 0;
      localGrants.clear();
      refusalsByRequestId.clear();
      readQueues(windowSize);
      commands.forEach(this::applyCommand);
      if (queuesByName.values().stream().allMatch(LockQueue::isDecided)) {
        return;
      }
    }
  }

  /** Marks the holder of {@code token} as revoked. Returns false if there is none. */
  boolean revokeGrant(String name, long token) {
    RequestRow holder = getQueue(name).findHolder(token).orElse(null);
    if (holder != null) {
      getQueue(name)
          .replaceRequest(
              holder.withGrant(holder.firstToken(), holder.waitMicros(), Notification.REVOCATION));
    }
    return holder != null;
  }

  /** Defers all writes, and returns the highest token that they contain, or 0. */
  long writeChanges() throws SQLException {
    session.recordToken(highestToken);
    if (highestToken > session.getTokenLimit()) {
      throw new TokenLimitException();
    }
    List<RequestRow> rowsToWrite = new ArrayList<>();
    List<RequestRow> rowsToDelete = new ArrayList<>();
    queuesByName.values().forEach(queue -> queue.collectChanges(rowsToWrite, rowsToDelete));
    session.requests.writeRows(rowsToWrite);
    session.requests.deleteRows(rowsToDelete);
    return highestToken;
  }

  CommandResult getResult(Command.RequestCommand command) {
    CommandResult refusal = refusalsByRequestId.get(command.requestId());
    if (refusal != null) {
      return refusal;
    }
    if (!(command instanceof Command.Acquire)) {
      return CommandResult.DONE;
    }
    RequestRow row = findRequest(command.request().name(), command.requestId());
    return row != null && row.isGranted()
        ? new CommandResult.Granted(row.firstToken())
        : CommandResult.NOT_GRANTED;
  }

  /** Returns this session's waiters that the transaction has granted. They get no notification. */
  List<RequestRow> getLocalGrants() {
    return localGrants;
  }

  boolean isUncontended(Command.RequestCommand command) {
    String name = command.request().name();
    return getQueue(name).getRequestCount() == 1 && findRequest(name, command.requestId()) != null;
  }

  /** See {@link LockQueue#getQueuePosition}. */
  int getQueuePosition(Command.RequestCommand command) {
    return getQueue(command.request().name())
        .getQueuePosition(session.ownerId, command.requestId());
  }

  private void readQueues(int windowSize) throws SQLException {
    RequestTable table = session.requests;
    List<List<RequestRow>> results = new ArrayList<>(List.of(heads));
    List<String> shortNames = new ArrayList<>();
    List<String> longNames = new ArrayList<>();
    for (RequestRow head : heads) {
      if (head.requestCount() > Math.max(windowSize, MAX_SHORT_QUEUE_LENGTH)) {
        longNames.add(head.name());
        results.add(table.deferReadHolders(head.name(), windowSize));
        results.add(table.deferReadFirstWaiters(head.name(), windowSize));
        results.add(table.deferReadLastWaiter(head.name()));
      } else if (head.requestCount() > 1) {
        shortNames.add(head.name());
      }
    }
    if (!shortNames.isEmpty()) {
      results.add(table.deferReadTails(shortNames));
    }
    if (!longNames.isEmpty()) {
      List<Long> requestIds = commands.stream().map(Command.RequestCommand::requestId).toList();
      results.add(table.deferReadRequests(session.ownerId, requestIds));
    }
    session.tables.getExecutor().flush();
    Map<String, List<RequestRow>> rowsByName = new HashMap<>();
    for (List<RequestRow> rows : results) {
      rows.forEach(row -> rowsByName.computeIfAbsent(row.name(), _ -> new ArrayList<>()).add(row));
    }
    for (RequestRow head : heads) {
      List<RequestRow> rows = requireNonNull(rowsByName.get(head.name()));
      boolean isHeadNew = head.equals(initialHeads.get(head.name()));
      long[] nextToken = {firstFreeToken};
      queuesByName.put(
          head.name(),
          new LockQueue(
              rows,
              isHeadNew,
              windowSize,
              session.evictedOwnerIds,
              row -> grantRequest(row, nextToken)));
    }
  }

  /** Is idempotent: a repeated request keeps its queue position or its token. */
  private void applyCommand(Command.RequestCommand command) {
    LockQueue queue = getQueue(command.request().name());
    long requestId = command.requestId();
    Mode mode = command.request().mode();
    if (command instanceof Command.Release) {
      queue.removeRequest(session.ownerId, requestId);
    } else if (queue.findRequest(session.ownerId, requestId) != null) {
      return;
    } else if (command instanceof Command.Reclaim(_, Request request, long firstToken)) {
      highestToken = Math.max(highestToken, firstToken + request.tokens() - 1);
      if (graceRows.isEmpty() || !queue.addRequest(createRow(command, firstToken), false)) {
        refusalsByRequestId.put(requestId, CommandResult.RECLAIM_FAILED);
      }
    } else if (queue.findConflictingCapacity(mode) > 0) {
      String reason = mode.describeCapacityMismatch(queue.findConflictingCapacity(mode));
      refusalsByRequestId.put(requestId, new CommandResult.Rejected(reason));
    } else if (queue.addRequest(createRow(command, 0), command.request().queues())) {
      // The command's result reports this grant.
      localGrants.removeLast();
    }
  }

  /** {@code nextToken} has the name's next token. Different names can get equal tokens. */
  private RequestRow grantRequest(RequestRow row, long[] nextToken) {
    long firstToken = nextToken[0];
    nextToken[0] += row.tokenCount();
    highestToken = Math.max(highestToken, nextToken[0] - 1);
    boolean isLocal = reportsLocalGrants && row.ownerId() == session.ownerId;
    RequestRow granted =
        row.withGrant(
            firstToken,
            Math.max(0, estimatedNowMicros - row.requestedAtMicros()),
            isLocal ? Notification.NONE : Notification.GRANT);
    if (isLocal) {
      localGrants.add(granted);
    }
    return granted;
  }

  private RequestRow createRow(Command.RequestCommand command, long firstToken) {
    Request request = command.request();
    return RequestRow.createHead(
        request.name(),
        session.ownerId,
        command.requestId(),
        request.mode(),
        request.tokens(),
        firstToken,
        estimatedNowMicros);
  }

  private @Nullable RequestRow findRequest(String name, long requestId) {
    return getQueue(name).findRequest(session.ownerId, requestId);
  }

  private LockQueue getQueue(String name) {
    return requireNonNull(queuesByName.get(name));
  }

  /** Rolls back a transaction whose tokens exceed {@link JoinedSession#getTokenLimit}. */
  static final class TokenLimitException extends SQLTransactionRollbackException {
    private static final long serialVersionUID = 1;
  }
}
