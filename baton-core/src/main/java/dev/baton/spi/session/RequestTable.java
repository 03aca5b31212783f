package dev.baton.spi.session;

import dev.baton.StoreUnavailableException;
import dev.baton.spi.Request;
import dev.baton.spi.Validity;
import dev.baton.spi.session.RequestEntry.State;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** The open requests of a client, and the request transitions of {@link SessionProtocol}. */
final class RequestTable {
  private static final CompletableFuture<Boolean> RELEASED =
      CompletableFuture.completedFuture(true);

  private final Map<Long, RequestEntry> entries = new LinkedHashMap<>();

  /** The {@code ACQUIRING} requests for which the store has returned {@code NOT_GRANTED}. */
  private final Set<RequestEntry> waiters = new LinkedHashSet<>();

  private final Map<String, List<RequestEntry>> waitersByName = new HashMap<>();
  private final SendQueue sendQueue;
  private final Executor events;
  private long lastRequestId;
  private long highestToken;
  private int heldCount;
  private int reclaimingCount;
  private volatile boolean hasWaiters;

  RequestTable(SendQueue sendQueue, Executor events) {
    this.sendQueue = sendQueue;
    this.events = events;
  }

  RequestEntry add(Request request, Request.Listener listener) {
    RequestEntry entry = new RequestEntry(++lastRequestId, request, listener);
    entries.put(entry.id, entry);
    sendQueue.add(entry);
    return entry;
  }

  @Nullable RequestEntry find(long requestId) {
    return entries.get(requestId);
  }

  CompletableFuture<Boolean> release(@Nullable RequestEntry entry) {
    if (entry == null) {
      return RELEASED;
    }
    if (!entry.sent) {
      remove(entry);
      return RELEASED;
    }
    if (entry.releaseFuture == null) {
      entry.releaseFuture = new CompletableFuture<>();
      setState(entry, State.RELEASING);
      sendQueue.add(entry);
    }
    return entry.releaseFuture;
  }

  void grant(@Nullable RequestEntry entry, long firstToken, Validity validity) {
    if (entry == null || entry.state != State.ACQUIRING) {
      return;
    }
    // The event comes first. If queueing it fails for lack of memory, the request is sent again.
    events.execute(() -> entry.listener.granted(firstToken, validity));
    setState(entry, State.HELD);
    sendQueue.remove(entry);
    setToken(entry, firstToken);
    if (entry.revokedBeforeGrant) {
      events.execute(entry.listener::revoked);
    }
  }

  /** Makes the request a waiter, or ends it if it does not queue. */
  void markNotGranted(RequestEntry entry) {
    if (entry.state != State.ACQUIRING) {
      return;
    }
    if (entry.request.queues()) {
      if (waiters.add(entry)) {
        waitersByName.computeIfAbsent(entry.request.name(), _ -> new ArrayList<>(1)).add(entry);
      }
      hasWaiters = true;
    } else {
      events.execute(entry.listener::refused);
      remove(entry);
    }
  }

  void reject(@Nullable RequestEntry entry, String reason) {
    if (entry != null && entry.state == State.ACQUIRING) {
      events.execute(() -> entry.listener.rejected(reason));
      remove(entry);
    }
  }

  void revoke(RequestEntry entry) {
    if (entry.isGranted()) {
      events.execute(entry.listener::revoked);
    } else {
      entry.revokedBeforeGrant = true;
    }
  }

  void markReclaimed(RequestEntry entry) {
    if (entry.state == State.RECLAIMING) {
      setState(entry, State.HELD);
    }
  }

  void setToken(RequestEntry entry, long firstToken) {
    entry.firstToken = firstToken;
    highestToken = Math.max(highestToken, firstToken + entry.request.tokens() - 1);
  }

  void remove(RequestEntry entry) {
    CompletableFuture<Boolean> releaseFuture = entry.releaseFuture;
    if (releaseFuture != null) {
      events.execute(() -> releaseFuture.complete(true));
    }
    setState(entry, State.DONE);
    entries.remove(entry.id);
    sendQueue.remove(entry);
  }

  /** Fails the requests that do not queue, and releases them: the store may have granted them. */
  void failNonQueueing(StoreUnavailableException outage) {
    List.copyOf(entries.values()).forEach(entry -> failIfNonQueueing(entry, outage));
  }

  void failIfNonQueueing(RequestEntry entry, StoreUnavailableException outage) {
    if (entry.state == State.ACQUIRING && !entry.request.queues()) {
      events.execute(() -> entry.listener.failed(outage));
      var _ = release(entry);
    }
  }

  /** A new epoch has no requests: sends a reclaim for each grant, and then the waiters. */
  void enterEpoch() {
    List<RequestEntry> first = new ArrayList<>();
    for (RequestEntry entry : entries.values()) {
      if (entry.isGranted()) {
        setState(entry, State.RECLAIMING);
        first.add(entry);
      }
    }
    first.addAll(waiters);
    sendQueue.requeueInFlight(first);
  }

  /** Ends the grants and releases. {@code ACQUIRING} requests are sent in the next session. */
  void endSession(String reason) {
    for (RequestEntry entry : List.copyOf(entries.values())) {
      if (entry.state == State.ACQUIRING) {
        entry.sent = false;
        entry.revokedBeforeGrant = false;
        continue;
      }
      if (entry.isGranted()) {
        events.execute(() -> entry.listener.lost(reason));
      }
      remove(entry);
    }
    sendQueue.requeueInFlight(waiters);
  }

  /** Sends every request that needs a result, including any that an error left out of the queue. */
  void resendIncomplete() {
    sendQueue.requeueInFlight(List.of());
    entries.values().stream().filter(RequestEntry::needsResult).forEach(sendQueue::add);
  }

  Collection<RequestEntry> getWaiters() {
    return waiters;
  }

  Collection<RequestEntry> getWaiters(String name) {
    return waitersByName.getOrDefault(name, List.of());
  }

  /** Thread-safe. */
  boolean hasWaiters() {
    return hasWaiters;
  }

  boolean isReclaiming() {
    return reclaimingCount > 0;
  }

  boolean holdsLocks() {
    return heldCount + reclaimingCount > 0;
  }

  boolean areAllReleasing() {
    return entries.values().stream().allMatch(entry -> entry.state == State.RELEASING);
  }

  long getHighestToken() {
    return highestToken;
  }

  private void setState(RequestEntry entry, State state) {
    if (entry.state == State.ACQUIRING && waiters.remove(entry)) {
      waitersByName.computeIfPresent(
          entry.request.name(),
          (_, named) -> named.remove(entry) && named.isEmpty() ? null : named);
      hasWaiters = !waiters.isEmpty();
    }
    addToCount(entry.state, -1);
    addToCount(state, 1);
    entry.state = state;
  }

  private void addToCount(State state, int delta) {
    heldCount += state == State.HELD ? delta : 0;
    reclaimingCount += state == State.RECLAIMING ? delta : 0;
  }
}
