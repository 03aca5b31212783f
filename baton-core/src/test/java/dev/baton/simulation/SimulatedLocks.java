package dev.baton.simulation;

import dev.baton.Holder;
import dev.baton.spi.GrantQueue;
import dev.baton.spi.Request;
import dev.baton.spi.session.CommandResult;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ObjLongConsumer;
import java.util.function.ToLongFunction;

/** The requests of one epoch of a {@link SimulatedStore}, over the real {@link GrantQueue}. */
final class SimulatedLocks {
  record RequestKey(String sessionId, long requestId) {}

  private final ToLongFunction<Request> tokenSource;
  private final ObjLongConsumer<RequestKey> onWaiterGranted;
  private final Map<String, GrantQueue<RequestKey>> queues = new TreeMap<>();
  private final Map<RequestKey, Request> requests = new LinkedHashMap<>();
  private final Map<RequestKey, Long> firstTokens = new LinkedHashMap<>();

  SimulatedLocks(ToLongFunction<Request> tokenSource, ObjLongConsumer<RequestKey> onWaiterGranted) {
    this.tokenSource = tokenSource;
    this.onWaiterGranted = onWaiterGranted;
  }

  SimulatedLocks copy() {
    SimulatedLocks copy = new SimulatedLocks(tokenSource, onWaiterGranted);
    copy.requests.putAll(requests);
    copy.firstTokens.putAll(firstTokens);
    for (GrantQueue<RequestKey> queue : queues.values()) {
      for (List<RequestKey> keys : List.of(queue.holders(), queue.waiters())) {
        keys.forEach(
            key -> copy.getQueue(requests.get(key)).request(key, requests.get(key).mode(), true));
      }
    }
    return copy;
  }

  boolean isEmpty() {
    return queues.isEmpty();
  }

  CommandResult acquire(RequestKey key, Request request) {
    boolean granted = getQueue(request).request(key, request.mode(), request.queues());
    if (granted || request.queues()) {
      requests.put(key, request);
    }
    return granted
        ? new CommandResult.Granted(
            firstTokens.computeIfAbsent(key, _ -> tokenSource.applyAsLong(request)))
        : CommandResult.NOT_GRANTED;
  }

  CommandResult reclaim(RequestKey key, Request request, long firstToken, boolean inGrace) {
    if (firstTokens.containsKey(key)) {
      return CommandResult.DONE;
    }
    if (!inGrace || !getQueue(request).request(key, request.mode(), false)) {
      return CommandResult.RECLAIM_FAILED;
    }
    requests.put(key, request);
    firstTokens.put(key, firstToken);
    return CommandResult.DONE;
  }

  void release(RequestKey key) {
    Request request = requests.remove(key);
    if (request == null) {
      return;
    }
    firstTokens.remove(key);
    GrantQueue<RequestKey> queue = getQueue(request);
    for (RequestKey granted : queue.release(key)) {
      long firstToken = tokenSource.applyAsLong(requests.get(granted));
      firstTokens.put(granted, firstToken);
      onWaiterGranted.accept(granted, firstToken);
    }
    if (queue.isEmpty()) {
      queues.remove(request.name());
    }
  }

  void releaseAll(String sessionId) {
    requests.keySet().stream()
        .filter(key -> key.sessionId().equals(sessionId))
        .toList()
        .forEach(this::release);
  }

  List<Holder> inspect(String name) {
    List<Holder> holders = new ArrayList<>();
    for (RequestKey key : getHolders(name)) {
      String mode = requests.get(key).mode().toString();
      holders.add(new Holder(key.sessionId(), 1, mode, firstTokens.get(key), Duration.ZERO));
    }
    return holders;
  }

  /** Returns the holder that reserved {@code token}, or null. */
  RequestKey findGrant(String name, long token) {
    for (RequestKey key : getHolders(name)) {
      long offset = token - firstTokens.get(key);
      if (offset >= 0 && offset < requests.get(key).tokens()) {
        return key;
      }
    }
    return null;
  }

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    queues.forEach((name, queue) ->
        text.append(
            ", %s: holders %s, waiters %s".formatted(name, queue.holders(), queue.waiters())));
    return text.toString();
  }

  private GrantQueue<RequestKey> getQueue(Request request) {
    return queues.computeIfAbsent(request.name(), _ -> new GrantQueue<>());
  }

  private List<RequestKey> getHolders(String name) {
    return queues.containsKey(name) ? queues.get(name).holders() : List.of();
  }
}
