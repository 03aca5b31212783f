package dev.baton.jdbc.internal.table;

import java.time.Duration;

/**
 * A row of {@code baton_owners}: one session in one epoch.
 *
 * @param ownerId random, so that no later row has it. It equals {@code epochId} in the marker row
 * @param process {@code pid@host}
 * @param isOverdue whether the deadline has passed, or a backward clock step has extended it
 * @param isEvicted an evicted owner's row remains until its requests are removed
 */
public record OwnerRow(
    long ownerId,
    long epochId,
    String sessionId,
    String process,
    Duration lease,
    Duration grace,
    boolean isOverdue,
    long renewalSequence,
    long clientClockMillis,
    long highestToken,
    boolean isAdmitted,
    boolean isEvicted) {

  public boolean isMarker() {
    return ownerId == epochId;
  }

  public boolean isMember() {
    return grace.isPositive() && !isEvicted;
  }
}
