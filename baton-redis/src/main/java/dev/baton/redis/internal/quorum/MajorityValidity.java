package dev.baton.redis.internal.quorum;

import dev.baton.internal.support.SessionCheckSource;
import dev.baton.spi.Validity;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;

/** Valid while a majority of the nodes' grants are, and have been without a gap. */
final class MajorityValidity implements Validity, SessionCheckSource {
  private record AllSessionsCheck(Set<Validity> sessions) implements BooleanSupplier {
    @Override
    public boolean getAsBoolean() {
      return !sessions.isEmpty() && sessions.stream().allMatch(Validity::isValid);
    }
  }

  private final int majority;
  private volatile List<Validity> grants;
  private volatile boolean expired;

  MajorityValidity(List<Validity> grants, int majority) {
    this.grants = grants;
    this.majority = majority;
  }

  @Override
  public boolean isValid() {
    List<Validity> snapshot = grants;
    int validCount = 0;
    for (int i = 0; i < snapshot.size() && validCount < majority; i++) {
      validCount += snapshot.get(i).isValid() ? 1 : 0;
    }
    if (validCount < majority) {
      expired = true;
    }
    return !expired;
  }

  @Override
  public BooleanSupplier createSessionCheck() {
    Set<Validity> sessions = Set.copyOf(grants.stream().filter(Validity::isValid).toList());
    return new AllSessionsCheck(sessions.size() >= majority && !expired ? sessions : Set.of());
  }

  /** Adds the grant of one more node, unless the majority has already been lost. */
  void add(Validity grant) {
    if (isValid()) {
      grants = Stream.concat(grants.stream().filter(Validity::isValid), Stream.of(grant)).toList();
    }
  }

  /** All nodes use the same lease, so their margins are equal. */
  @Override
  public Duration getSafetyMargin() {
    return grants.getFirst().getSafetyMargin();
  }
}
