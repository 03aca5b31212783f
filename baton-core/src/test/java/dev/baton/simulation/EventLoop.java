package dev.baton.simulation;

import java.util.List;
import java.util.Locale;
import java.util.PriorityQueue;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;

/** Simulated time. It runs tasks one at a time, ordered by their due time and then by creation. */
final class EventLoop {
  static final long MILLISECOND = 1_000_000;
  static final long SECOND = 1000 * MILLISECOND;

  /** A run normally has a few thousand events. */
  private static final int MAX_EVENT_COUNT = 1_000_000;

  private record Event(long dueAtNanos, long number, Runnable task) implements Comparable<Event> {
    @Override
    public int compareTo(Event other) {
      return dueAtNanos == other.dueAtNanos
          ? Long.compare(number, other.number)
          : Long.compare(dueAtNanos, other.dueAtNanos);
    }
  }

  private final PriorityQueue<Event> events = new PriorityQueue<>();
  private final List<String> trace;
  private Runnable afterEachEvent = () -> {};
  private long nowNanos;
  private long eventCount;
  private int runDepth;

  /** {@code trace} receives the event log; null disables it. */
  EventLoop(List<String> trace) {
    this.trace = trace;
  }

  long getNowNanos() {
    return nowNanos;
  }

  void setAfterEachEvent(Runnable check) {
    afterEachEvent = check;
  }

  void scheduleAt(long dueAtNanos, Runnable task) {
    if (++eventCount > MAX_EVENT_COUNT) {
      throw new Violation(Promise.LIVENESS, "over 1,000,000 events, which indicates a busy loop");
    }
    events.add(new Event(Math.max(dueAtNanos, nowNanos), eventCount, task));
  }

  void schedule(long delayNanos, Runnable task) {
    scheduleAt(nowNanos + delayNanos, task);
  }

  /**
   * Runs events until {@code condition} holds or {@code timeoutNanos} have passed, and returns
   * whether it holds. An event may call it to simulate a blocking call.
   */
  boolean runUntil(BooleanSupplier condition, long timeoutNanos) {
    long deadlineNanos = nowNanos + timeoutNanos;
    runDepth++;
    try {
      while (!condition.getAsBoolean()) {
        if (events.isEmpty() || events.peek().dueAtNanos() > deadlineNanos) {
          nowNanos = Math.max(nowNanos, deadlineNanos);
          return false;
        }
        Event event = events.remove();
        nowNanos = event.dueAtNanos();
        event.task().run();
        afterEachEvent.run();
      }
      return true;
    } finally {
      runDepth--;
    }
  }

  /** Blocking calls share one stack, so a second one would delay the return of the first. */
  boolean isInBlockingCall() {
    return runDepth > 1;
  }

  /** {@code message} must have no side effect, because it is evaluated only in a replay. */
  void log(Supplier<String> message) {
    if (trace != null) {
      trace.add(String.format(Locale.ROOT, "%10.6f %s", nowNanos / 1e9, message.get()));
    }
  }
}
