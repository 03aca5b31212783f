package dev.baton.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.spi.GrantQueue;
import dev.baton.spi.Mode;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Applies the grant rule to the rows of one name, in memory, and computes the rows to write.
 *
 * <p>Of a long queue it may have only a <i>window</i>: the head, the lowest holders, the first
 * waiters, the last waiter, and the requests that change. {@link #isDecided} tells whether the
 * other rows could have changed the result.
 */
final class LockQueue {
  private record Key(long ownerId, long requestId) {
    Key(RequestRow row) {
      this(row.ownerId(), row.requestId());
    }
  }

  private final NavigableMap<Long, RequestRow> storedRows = new TreeMap<>();
  private final Map<Key, RequestRow> rowsByKey = new LinkedHashMap<>();
  private final Map<Key, Long> storedPositions = new HashMap<>();
  private final GrantQueue<Key> queue = new GrantQueue<>();
  private final UnaryOperator<RequestRow> grantHandler;
  private final int windowSize;
  private final int omittedRowCount;
  private boolean hasNewPermitRequest;

  /**
   * Omits the requests of {@code evictedOwnerIds}, and grants those that they blocked.
   *
   * @param rows the stored rows; they may repeat
   * @param isHeadNew whether the transaction has inserted the only row, which is then no request
   * @param windowSize how many holders and how many waiters were read at most
   * @param grantHandler returns a request's row with its grant
   */
  LockQueue(
      Collection<RequestRow> rows,
      boolean isHeadNew,
      int windowSize,
      Set<Long> evictedOwnerIds,
      UnaryOperator<RequestRow> grantHandler) {
    this.grantHandler = grantHandler;
    this.windowSize = windowSize;
    rows.forEach(row -> storedRows.put(row.position(), row));
    int storedCount = requireNonNull(storedRows.get(0L)).requestCount();
    this.omittedRowCount = storedCount > windowSize ? storedCount - storedRows.size() : 0;
    for (RequestRow row : storedRows.values()) {
      if (!isHeadNew && !evictedOwnerIds.contains(row.ownerId())) {
        storedPositions.put(new Key(row), row.position());
        enqueue(row, true);
      }
    }
  }

  /**
   * Returns the queue position of a request, from 1. Waiters that can be granted together have the
   * same position. A request that is not among {@code waiters} is behind them.
   */
  static int findQueuePosition(List<RequestRow> waiters, long ownerId, long requestId) {
    double position = 0;
    Mode previousMode = Mode.EXCLUSIVE;
    for (RequestRow waiter : waiters) {
      Mode mode = waiter.mode();
      position +=
          switch (mode.kind()) {
            case EXCLUSIVE -> 1;
            case READ -> previousMode.equals(Mode.READ) ? 0 : 1;
            case PERMITS -> (double) mode.permits() / mode.capacity();
          };
      previousMode = mode;
      if (waiter.ownerId() == ownerId && waiter.requestId() == requestId) {
        break;
      }
    }
    return Math.max(1, (int) Math.ceil(position));
  }

  /** Like {@link #findQueuePosition}, within the window. Returns 0 if the request does not wait. */
  int getQueuePosition(long ownerId, long requestId) {
    RequestRow row = findRequest(ownerId, requestId);
    return row == null || row.isGranted()
        ? 0
        : findQueuePosition(
            queue.waiters().stream().map(this::getRow).toList(), ownerId, requestId);
  }

  @Nullable RequestRow findRequest(long ownerId, long requestId) {
    return rowsByKey.get(new Key(ownerId, requestId));
  }

  Optional<RequestRow> findHolder(long token) {
    return rowsByKey.values().stream().filter(row -> row.hasToken(token)).findFirst();
  }

  int getRequestCount() {
    return rowsByKey.size() + omittedRowCount;
  }

  /** Returns the capacity of the stored requests if {@code mode} has another one, or else 0. */
  int findConflictingCapacity(Mode mode) {
    return queue.findConflictingCapacity(mode);
  }

  /** Returns whether the request is granted. A row that has a token keeps it. */
  boolean addRequest(RequestRow row, boolean canWait) {
    hasNewPermitRequest |= row.mode().capacity() > 0;
    return enqueue(row, canWait);
  }

  void replaceRequest(RequestRow row) {
    rowsByKey.put(new Key(row), row);
  }

  void removeRequest(long ownerId, long requestId) {
    Key key = new Key(ownerId, requestId);
    if (rowsByKey.remove(key) != null) {
      queue.release(key).forEach(granted -> replaceRequest(grantHandler.apply(getRow(granted))));
    }
  }

  /** Returns whether the changes have the same result as on the whole queue. */
  boolean isDecided() {
    if (omittedRowCount == 0) {
      return true;
    }
    Collection<RequestRow> holders = storedRows.headMap(0L).values();
    Collection<RequestRow> waiters = storedRows.tailMap(1L).values();
    // One remaining reader stands for all readers, but permits must be counted.
    boolean areHoldersKnown =
        holders.size() < windowSize
            || holders.stream().anyMatch(row -> row.mode().equals(Mode.READ) && remains(row));
    // A remaining waiter at the front blocks all behind it.
    boolean areWaitersKnown =
        waiters.size() < windowSize
            || waiters.stream()
                .limit(windowSize)
                .anyMatch(row -> remains(row) && !getRow(new Key(row)).isGranted());
    boolean isCapacityKnown =
        !hasNewPermitRequest
            || storedRows.values().stream()
                .anyMatch(row -> row.mode().capacity() > 0 && remains(row));
    return areHoldersKnown && areWaitersKnown && isCapacityKnown;
  }

  /** Adds the rows that differ from the stored ones, and the stored rows that must not remain. */
  void collectChanges(List<RequestRow> rowsToWrite, List<RequestRow> rowsToDelete) {
    Map<Long, RequestRow> unusedRows = new HashMap<>(storedRows);
    for (RequestRow row : assignPositions()) {
      if (!row.equals(unusedRows.remove(row.position()))) {
        rowsToWrite.add(row);
      }
    }
    rowsToDelete.addAll(unusedRows.values());
  }

  /** A row moves only when it is granted, or to replace the head. */
  private List<RequestRow> assignPositions() {
    List<Key> holders = queue.holders();
    List<RequestRow> rows = new ArrayList<>();
    if (holders.isEmpty()) {
      return rows;
    }
    Key storedHead = new Key(requireNonNull(storedRows.get(0L)));
    Key head = holders.contains(storedHead) ? storedHead : holders.getLast();
    long lowestPosition = storedRows.firstKey();
    long highestPosition = storedRows.lastKey();
    for (Map.Entry<Key, RequestRow> entry : rowsByKey.entrySet()) {
      RequestRow row = entry.getValue();
      long stored = storedPositions.getOrDefault(entry.getKey(), 0L);
      if (entry.getKey().equals(head)) {
        rows.add(row.withPosition(0, getRequestCount()));
      } else if (row.isGranted()) {
        rows.add(row.withPosition(stored < 0 ? stored : --lowestPosition, 1));
      } else {
        rows.add(row.withPosition(stored > 0 ? stored : ++highestPosition, 1));
      }
    }
    return rows;
  }

  private boolean enqueue(RequestRow row, boolean canWait) {
    boolean isHolder = queue.request(new Key(row), row.mode(), canWait);
    if (isHolder || canWait) {
      replaceRequest(isHolder && !row.isGranted() ? grantHandler.apply(row) : row);
    }
    return isHolder;
  }

  private boolean remains(RequestRow storedRow) {
    return rowsByKey.containsKey(new Key(storedRow));
  }

  private RequestRow getRow(Key key) {
    return requireNonNull(rowsByKey.get(key));
  }
}
