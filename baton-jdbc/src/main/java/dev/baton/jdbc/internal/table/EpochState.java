package dev.baton.jdbc.internal.table;

import dev.baton.jdbc.internal.connection.ServerIdentity;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * A namespace's epoch and some or all of its owners, as one statement read them.
 *
 * @param tokenLimit no token above it has been issued
 * @param isIntact whether the namespace has this version's format and the marker rows of {@code
 *     baton_owners} and {@code baton_jobs}
 * @param minGrace if not zero, the grace period lasts at least this long, and cannot end early
 * @param missingSessionIds the first ten
 * @param owners those of this epoch, without the marker
 * @param otherOwners the marker, and the owners of earlier epochs
 */
public record EpochState(
    long tokenLimit,
    boolean isIntact,
    long epochId,
    long generation,
    ServerIdentity server,
    Duration age,
    long clientClockMillis,
    long viewVersion,
    boolean isInGrace,
    Duration minGrace,
    List<String> missingSessionIds,
    List<OwnerRow> owners,
    List<OwnerRow> otherOwners) {

  /** Returns the row of a session, unless it has been evicted. */
  public Optional<OwnerRow> findOwner(String sessionId) {
    return owners.stream()
        .filter(owner -> !owner.isEvicted() && owner.sessionId().equals(sessionId))
        .findAny();
  }
}
