package dev.baton.spi.session;

import dev.baton.spi.StoreSettings;
import dev.baton.spi.session.BatchResult.Grace;
import dev.baton.spi.session.BatchResult.OverdueSession;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Decides on the client's monotonic clock when a timeout of one epoch has passed, because the
 * store's clock can step.
 *
 * <p>Each status is a sample: every renewal with at most its sequence number was sent before the
 * status arrived. What happened before the first sample is not known this way. For that time, the
 * client's wall clock must agree with the store, and two heartbeats of silence must follow.
 */
final class SilenceObserver {
  private static final int MAX_SAMPLE_COUNT = 256;

  private final StoreSettings settings;
  private final long firstSequence;
  private final long firstSampleNanos;
  private final long firstWallClockMillis;
  private final NavigableMap<Long, Long> sampleNanosBySequence = new TreeMap<>();

  /** Keeps each time fixed, also after its sample has been dropped. */
  private Map<OverdueSession, Long> evictionDueNanos = Map.of();

  private final @Nullable Grace firstGrace;

  SilenceObserver(
      StoreSettings settings, BatchResult.Status first, long nowNanos, long wallClockMillis) {
    this.settings = settings;
    this.firstSequence = first.sequence();
    this.firstGrace = first.grace();
    this.firstSampleNanos = nowNanos;
    this.firstWallClockMillis = wallClockMillis;
    sampleNanosBySequence.put(firstSequence, nowNanos);
  }

  /** Records a status, and returns when each of its overdue sessions may be evicted. */
  Map<OverdueSession, Long> observe(BatchResult.Status status, long nowNanos) {
    long sinceSampleNanos = nowNanos - sampleNanosBySequence.lastEntry().getValue();
    if (sinceSampleNanos >= settings.heartbeat().toNanos() / 4) {
      sampleNanosBySequence.putIfAbsent(status.sequence(), nowNanos);
      if (sampleNanosBySequence.size() > MAX_SAMPLE_COUNT) {
        sampleNanosBySequence.pollFirstEntry();
      }
    }
    evictionDueNanos = computeEvictionTimes(status.overdueSessions(), nowNanos);
    return evictionDueNanos;
  }

  /** Returns whether a session that was dead before the first sample is still being observed. */
  boolean isInitialObservation(OverdueSession session, long dueAtNanos) {
    return dueAtNanos - firstSampleNanos <= getMinObservation(session.lease()).toNanos();
  }

  /** Returns when a grace period of the length {@code grace} has certainly lasted that long. */
  long getGraceEndNanos(Duration grace) {
    // The factor allows for a delay between the recorded wall clock time and the epoch's start.
    Duration minAge = grace.multipliedBy(2);
    boolean wasAbandoned =
        firstGrace != null
            && firstGrace.startWallClockMillis() != 0
            && firstGrace.age().compareTo(minAge) >= 0
            && getAgeAtFirstSample(firstGrace.startWallClockMillis()).compareTo(minAge) >= 0;
    return firstSampleNanos + (wasAbandoned ? getMinObservation(grace) : grace).toNanos();
  }

  private Map<OverdueSession, Long> computeEvictionTimes(
      List<OverdueSession> sessions, long nowNanos) {
    Map<OverdueSession, Long> times = new LinkedHashMap<>();
    for (OverdueSession session : sessions) {
      Long known = evictionDueNanos.get(session);
      times.put(session, known != null ? known : computeEvictionTime(session, nowNanos));
    }
    return times;
  }

  private long computeEvictionTime(OverdueSession session, long nowNanos) {
    Duration lease = session.lease();
    if (session.sequence() <= firstSequence) {
      Duration remaining = lease.minus(getAgeAtFirstSample(session.wallClockMillis()));
      return firstSampleNanos + Math.max(getMinObservation(lease).toNanos(), remaining.toNanos());
    }
    Map.Entry<Long, Long> sample = sampleNanosBySequence.ceilingEntry(session.sequence());
    return (sample == null ? nowNanos : sample.getValue()) + lease.toNanos();
  }

  /** Limited to a year, so that no arithmetic overflows on a wall clock that is far off. */
  private Duration getAgeAtFirstSample(long wallClockMillis) {
    long maxMillis = Duration.ofDays(365).toMillis();
    return Duration.ofMillis(Math.clamp(firstWallClockMillis - wallClockMillis, 0, maxMillis));
  }

  private Duration getMinObservation(Duration lease) {
    return settings.withLease(lease).heartbeat().multipliedBy(2);
  }
}
