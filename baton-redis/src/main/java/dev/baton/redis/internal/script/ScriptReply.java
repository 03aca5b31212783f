package dev.baton.redis.internal.script;

import dev.baton.spi.session.BatchResult;
import java.time.Duration;

/** A decoded reply of the lock script. */
public sealed interface ScriptReply {
  /** Returns the part of the reply that the session protocol handles. */
  BatchResult result();

  /** The reply to a work batch, or to a batch that the script has not executed. */
  record Plain(BatchResult result) implements ScriptReply {}

  /**
   * The script has refused the join of a session without a grace period, because sessions of the
   * format {@code baton/1} can be valid for {@code migrationRemaining}.
   */
  record Migrating(Duration migrationRemaining) implements ScriptReply {
    @Override
    public BatchResult result() {
      return new BatchResult.Retry();
    }
  }

  /**
   * The script has executed a join or a heartbeat.
   *
   * @param maintenanceDelay the time until a heartbeat has work: a session that may be overdue, a
   *     page to sweep or waiters to grant
   * @param publishedGrantCount how many grant messages were published to the session in this epoch
   * @param evictionCount how many sessions were evicted in this epoch
   * @param migrationRemaining how long sessions of the format {@code baton/1} can be valid
   */
  record Renewed(
      BatchResult result,
      Duration maintenanceDelay,
      long publishedGrantCount,
      long evictionCount,
      Duration migrationRemaining)
      implements ScriptReply {}
}
