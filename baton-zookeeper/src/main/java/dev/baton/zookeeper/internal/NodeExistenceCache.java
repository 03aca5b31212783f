package dev.baton.zookeeper.internal;

import java.util.LinkedHashSet;
import java.util.SequencedSet;

/** Predicts whether the znode of a lock exists. A wrong prediction costs only a round trip. */
final class NodeExistenceCache {
  private static final int MAX_SIZE = 256;

  /** How many locks must be created without a conflict before creates are grouped again. */
  private static final int CONFLICT_COOLDOWN = 256;

  private final SequencedSet<String> existingLockPaths = new LinkedHashSet<>();
  private int remainingCooldown;

  boolean isLikelyToExist(String lockPath) {
    return existingLockPaths.contains(lockPath);
  }

  /** Returns whether a lock that was predicted to be free has recently turned out to exist. */
  boolean hasRecentConflict() {
    return remainingCooldown > 0;
  }

  void recordExistence(String lockPath, boolean exists) {
    existingLockPaths.remove(lockPath);
    if (exists && existingLockPaths.add(lockPath) && existingLockPaths.size() > MAX_SIZE) {
      existingLockPaths.removeFirst();
    }
  }

  /** Records the result of creating a lock that was predicted to be free. */
  void recordCreateResult(boolean succeeded) {
    remainingCooldown = succeeded ? Math.max(0, remainingCooldown - 1) : CONFLICT_COOLDOWN;
  }
}
