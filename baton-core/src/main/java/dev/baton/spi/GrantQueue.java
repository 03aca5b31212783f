package dev.baton.spi;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The grant rule for one name: the head of a FIFO queue is granted while it is compatible with the
 * holders. An exclusive request is compatible with no holder, readers with readers, and permits
 * with permits up to the capacity. It has no clock, lock or I/O. The Redis script has the same
 * rule.
 *
 * <p>To rebuild a queue, call {@link #request} for its holders and then for its waiters, in order.
 *
 * @param <R> identifies a request; a repeated call with an equal value has no effect
 */
public final class GrantQueue<R> {
  private final Map<R, Mode> holders = new LinkedHashMap<>();
  private final Map<R, Mode> waiters = new LinkedHashMap<>();
  private int heldPermitCount;
  private int permitRequestCount;
  private int capacity;

  /**
   * Returns the capacity that the name is in use with if it differs from that of {@code mode}, and
   * otherwise 0. A request with a conflicting capacity must be rejected.
   */
  public int findConflictingCapacity(Mode mode) {
    return permitRequestCount > 0 && mode.capacity() > 0 && mode.capacity() != capacity
        ? capacity
        : 0;
  }

  /** Returns whether {@code request} is granted. If not, it is enqueued if {@code queues}. */
  public boolean request(R request, Mode mode, boolean queues) {
    if (holders.containsKey(request) || waiters.containsKey(request)) {
      return holders.containsKey(request);
    }
    boolean granted = waiters.isEmpty() && isCompatible(mode);
    if (granted) {
      addHolder(request, mode);
    } else if (queues) {
      waiters.put(request, mode);
    }
    if ((granted || queues) && mode.capacity() > 0) {
      permitRequestCount++;
      capacity = mode.capacity();
    }
    return granted;
  }

  /** Removes a holder or a waiter, and returns the requests that this grants, in order. */
  public List<R> release(R request) {
    Mode mode = holders.remove(request);
    if (mode == null) {
      mode = waiters.remove(request);
    } else {
      heldPermitCount -= mode.permits();
    }
    if (mode != null && mode.capacity() > 0) {
      permitRequestCount--;
    }
    List<R> granted = new ArrayList<>();
    for (var iterator = waiters.entrySet().iterator(); iterator.hasNext(); ) {
      Map.Entry<R, Mode> head = iterator.next();
      if (!isCompatible(head.getValue())) {
        break;
      }
      addHolder(head.getKey(), head.getValue());
      granted.add(head.getKey());
      iterator.remove();
    }
    return granted;
  }

  public List<R> holders() {
    return List.copyOf(holders.keySet());
  }

  public List<R> waiters() {
    return List.copyOf(waiters.keySet());
  }

  public boolean isEmpty() {
    return holders.isEmpty() && waiters.isEmpty();
  }

  private boolean isCompatible(Mode mode) {
    return holders.isEmpty()
        || (!mode.excludes(holders.values().iterator().next())
            && heldPermitCount + mode.permits() <= mode.capacity());
  }

  private void addHolder(R request, Mode mode) {
    holders.put(request, mode);
    heldPermitCount += mode.permits();
  }
}
