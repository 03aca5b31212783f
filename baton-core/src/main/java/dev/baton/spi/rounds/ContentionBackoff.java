package dev.baton.spi.rounds;

import dev.baton.internal.support.Backoff;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.session.Command;
import java.time.Duration;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.Predicate;

/**
 * Limits the effect of a contended lock name to that name. Not thread-safe.
 *
 * <p>A server that rolls a call back does not say which name caused it. So the names of a failed
 * call are split into four groups, and each group is retried in a batch of its own. A name that
 * fails alone is contended: its acquires and inspects wait for a random, increasing delay. Releases
 * are never delayed, because other clients wait for them. Batches alternate between these groups
 * and all other commands.
 */
final class ContentionBackoff {
  private static final int SPLIT_COUNT = 4;
  private static final long UNCONTENDED_GROUP = 0;

  private static final class KeyState {
    final long firstFailureAtNanos;
    final Backoff backoff;
    long group;
    long retryAtNanos;

    KeyState(long nowNanos, Duration heartbeatInterval) {
      this.firstFailureAtNanos = nowNanos;
      this.backoff = new Backoff(heartbeatInterval.dividedBy(4), heartbeatInterval.multipliedBy(2));
    }
  }

  private final Map<Object, KeyState> states = new HashMap<>();
  private long highestGroup;
  private long lastContendedGroup;
  private boolean lastBatchWasContended;

  boolean isActive() {
    return !states.isEmpty();
  }

  /** Records that the server rolled back a call with {@code commands}. */
  void recordFailure(List<Command> commands, Duration heartbeatInterval, long nowNanos) {
    List<Object> keys = commands.stream().map(ContentionBackoff::getKey).distinct().toList();
    for (int index = 0; index < keys.size(); index++) {
      KeyState state =
          states.computeIfAbsent(keys.get(index), _ -> new KeyState(nowNanos, heartbeatInterval));
      state.group = highestGroup + 1 + index % SPLIT_COUNT;
      state.retryAtNanos =
          keys.size() > 1
              ? nowNanos
              : nowNanos + state.backoff.nextJitteredDelayNanos(ThreadLocalRandom.current());
    }
    highestGroup += SPLIT_COUNT;
    lastBatchWasContended = true;
  }

  void recordSuccess(List<Command> commands) {
    if (isActive()) {
      commands.forEach(command -> states.remove(getKey(command)));
    }
  }

  /** Returns whether the calls for the name of {@code command} have failed for {@code duration}. */
  boolean hasFailedFor(Command command, Duration duration, long nowNanos) {
    KeyState state = states.get(getKey(command));
    return state != null && nowNanos - state.firstFailureAtNanos >= duration.toNanos();
  }

  /** Removes the state of each name that has no command in {@code unsent}. */
  void retainUnsent(List<Command> unsent) {
    Set<Object> keys = new HashSet<>();
    unsent.forEach(command -> keys.add(getKey(command)));
    states.keySet().retainAll(keys);
  }

  /** Returns the time until one of {@code unsent} may be sent; zero or less if one may now. */
  long getNanosUntilEligible(List<Command> unsent, long nowNanos) {
    return unsent.stream().mapToLong(command -> getDelayNanos(command, nowNanos)).min().orElse(0);
  }

  /** Selects the next group with an eligible command, and returns a filter for its commands. */
  Predicate<Command> selectGroup(List<Command> unsent, long nowNanos) {
    NavigableSet<Long> groups = new TreeSet<>();
    for (Command command : unsent) {
      if (getDelayNanos(command, nowNanos) <= 0) {
        groups.add(getGroup(command));
      }
    }
    boolean hasUncontended = groups.remove(UNCONTENDED_GROUP);
    lastBatchWasContended = !groups.isEmpty() && !(hasUncontended && lastBatchWasContended);
    if (lastBatchWasContended) {
      Long next = groups.higher(lastContendedGroup);
      lastContendedGroup = next != null ? next : groups.first();
    }
    long selected = lastBatchWasContended ? lastContendedGroup : UNCONTENDED_GROUP;
    return command -> getGroup(command) == selected && getDelayNanos(command, nowNanos) <= 0;
  }

  private long getGroup(Command command) {
    KeyState state = states.get(getKey(command));
    return state == null ? UNCONTENDED_GROUP : state.group;
  }

  private long getDelayNanos(Command command, long nowNanos) {
    KeyState state = states.get(getKey(command));
    boolean isDelayable =
        command instanceof Command.Acquire
            || command instanceof Command.RemoveSession
            || command instanceof Command.Query(StoreQuery.Inspect _);
    return state != null && isDelayable ? state.retryAtNanos - nowNanos : 0;
  }

  /** Commands for one name share a key, and thus a group, which preserves their order. */
  private static Object getKey(Command command) {
    return switch (command) {
      case Command.RequestCommand change -> change.request().name();
      case Command.Query(StoreQuery.Inspect inspect) -> inspect.name();
      case Command.Query(StoreQuery.Revoke revoke) -> revoke.name();
      case Command.Query(StoreQuery.ReadRecord read) -> read.name();
      case Command.Query(StoreQuery.WriteRecord write) -> write.name();
      default -> command;
    };
  }
}
