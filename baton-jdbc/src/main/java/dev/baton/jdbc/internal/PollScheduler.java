package dev.baton.jdbc.internal;

import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Ticker;
import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.spi.session.Command;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * Computes the delay until the next poll for grants. It is 0.5 ms plus an eighth of the idle time,
 * up to 50 ms. In a long queue, each waiter's extra eighth would also delay all waiters behind it.
 * A request that starts at position 4 or later is therefore tracked: its delay follows the rate at
 * which its queue position decreases.
 */
final class PollScheduler {
  /** How many waiters a poll reads to find a position. */
  static final int MAX_POSITION = 256;

  private static final Duration MIN_DELAY = Duration.ofNanos(500_000);
  private static final Duration MAX_DELAY = Duration.ofMillis(50);
  private static final Duration EXTRA_MAX_DELAY_PER_POSITION = Duration.ofMillis(2);
  private static final Duration UNLIMITED_DELAY = Duration.ofDays(1);
  private static final int MIN_TRACKED_POSITION = 4;
  private static final int MAX_TRACKED_REQUESTS = 16;

  private final Ticker ticker;
  private final Map<Long, QueuePosition> positionsByRequestId = new HashMap<>();

  PollScheduler(Ticker ticker) {
    this.ticker = ticker;
  }

  /** Starts or stops tracking a request. {@code position} is 0 if it does not wait. */
  void trackRequest(Command.RequestCommand command, int position) {
    if (position == 0) {
      stopTracking(command.requestId());
    } else if (position >= MIN_TRACKED_POSITION
        && positionsByRequestId.size() < MAX_TRACKED_REQUESTS) {
      positionsByRequestId.putIfAbsent(
          command.requestId(), new QueuePosition(command.request().name(), position));
    }
  }

  void stopTracking(long requestId) {
    positionsByRequestId.remove(requestId);
  }

  /** Returns the names for which a tracked request is not yet the first waiter. */
  List<String> getNamesToRead() {
    return positionsByRequestId.values().stream()
        .filter(tracked -> tracked.position > 1)
        .map(tracked -> tracked.name)
        .distinct()
        .toList();
  }

  /** Takes the first waiters of {@link #getNamesToRead}. */
  void updatePositions(Map<String, List<RequestRow>> waitersByName, long ownerId) {
    positionsByRequestId.forEach((requestId, tracked) -> {
      List<RequestRow> waiters = waitersByName.getOrDefault(tracked.name, List.of());
      tracked.updatePosition(LockQueue.findQueuePosition(waiters, ownerId, requestId));
    });
  }

  /** Returns the shortest delay that any of the session's {@code waiterCount} waiters needs. */
  Duration getPollDelay(int waiterCount, Duration idleTime) {
    boolean isEveryWaiterTracked = waiterCount == positionsByRequestId.size();
    Duration delay = isEveryWaiterTracked ? UNLIMITED_DELAY : computeIdleDelay(idleTime);
    for (QueuePosition tracked : positionsByRequestId.values()) {
      delay = Durations.min(delay, tracked.pollDelay);
    }
    return delay;
  }

  private static Duration computeIdleDelay(Duration idleTime) {
    return Durations.min(MIN_DELAY.plus(idleTime.dividedBy(8)), MAX_DELAY);
  }

  /** The position of a request among the waiters, from 1, and the delay that follows from it. */
  private final class QueuePosition {
    final String name;
    int position;
    Duration pollDelay = MIN_DELAY;
    private long advancedAtNanos = ticker.nanoTime();

    QueuePosition(String name, int position) {
      this.name = name;
      this.position = position;
    }

    void updatePosition(int newPosition) {
      Duration elapsed = Duration.ofNanos(ticker.nanoTime() - advancedAtNanos);
      int advanceCount = position - newPosition;
      if (advanceCount > 0) {
        advancedAtNanos += elapsed.toNanos();
      }
      // The first position can be too low, because a transaction reads only part of a long queue.
      position = newPosition;
      // Two thirds of the estimated time until the request is first. A queue that has not advanced
      // is assumed to advance by one position now.
      Duration estimate =
          elapsed.multipliedBy(2L * (position - 1)).dividedBy(3L * Math.max(advanceCount, 1));
      Duration maxDelay = MAX_DELAY.plus(EXTRA_MAX_DELAY_PER_POSITION.multipliedBy(position - 1));
      pollDelay =
          position == 1
              ? computeIdleDelay(advanceCount > 0 ? Duration.ZERO : elapsed)
              : Durations.min(MIN_DELAY.plus(estimate), maxDelay);
    }
  }
}
