package dev.baton.internal.recipe;

import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/**
 * The latest record of each job that this client has read or written, with the interval in which it
 * was written on the monotonic clock. The store's clock can step, so an age that the store reports
 * is limited to what that interval allows. It is thread-safe.
 */
final class ObservedRecords {
  private static final int MAX_JOB_COUNT = 10_000;

  /** The record was written between the two times. */
  private record Observation(long version, JobRecord record, long earliestNanos, long latestNanos) {
    /** The two records of one run have consecutive versions, of which the first is even. */
    boolean isStartOf(long endVersion) {
      return version % 2 == 0 && endVersion == version + 1;
    }
  }

  /** The least recently used job is first. */
  private final SequencedMap<String, Observation> observations = new LinkedHashMap<>();

  /** Remembers a write that was sent at {@code startNanos} and had ended by {@code endNanos}. */
  synchronized void recordWrite(
      String name, long version, JobRecord record, long startNanos, long endNanos) {
    Observation known = observations.get(name);
    if (known == null || version >= known.version()) {
      put(name, new Observation(version, record, startNanos, endNanos));
    }
  }

  /**
   * Returns the job's last record after a read from {@code startNanos} to {@code endNanos}. That is
   * the remembered one if the store has lost it, or has expired it before {@code retention}.
   */
  synchronized @Nullable JobRecord reconcileRead(
      String name,
      @Nullable VersionedRecord stored,
      Duration retention,
      long startNanos,
      long endNanos) {
    Observation known = observations.remove(name);
    if (known != null && startNanos - known.latestNanos() >= retention.toNanos()) {
      known = null;
    }
    if (stored != null && (known == null || stored.version() > known.version())) {
      known = createObservation(stored, known, startNanos, endNanos);
    }
    if (known == null) {
      return null;
    }
    put(name, known);
    long reportedAgeNanos =
        stored != null && stored.version() == known.version() ? stored.age().toNanos() : 0;
    long minAgeNanos = Math.max(startNanos - known.latestNanos(), 0);
    long maxAgeNanos = Math.max(endNanos - known.earliestNanos(), minAgeNanos);
    return known
        .record()
        .withAge(Duration.ofNanos(Math.clamp(reportedAgeNanos, minAgeNanos, maxAgeNanos)));
  }

  private static Observation createObservation(
      VersionedRecord stored, @Nullable Observation previous, long startNanos, long endNanos) {
    JobRecord record = JobRecord.parse(stored);
    if (previous != null && previous.isStartOf(stored.version())) {
      long runNanos = record.periodOffset().minus(previous.record().periodOffset()).toNanos();
      return new Observation(
          stored.version(),
          record,
          previous.earliestNanos() + runNanos,
          previous.latestNanos() + runNanos);
    }
    long ageNanos = Math.max(stored.age().toNanos(), 0);
    return new Observation(stored.version(), record, startNanos - ageNanos, endNanos - ageNanos);
  }

  private void put(String name, Observation observation) {
    observations.putLast(name, observation);
    if (observations.size() > MAX_JOB_COUNT) {
      observations.pollFirstEntry();
    }
  }
}
