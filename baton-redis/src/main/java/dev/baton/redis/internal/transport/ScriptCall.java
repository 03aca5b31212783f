package dev.baton.redis.internal.transport;

import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import java.util.List;

/**
 * One batch of a {@link BatchSource}, as one call of the lock script. The pipeline holds no lock
 * when it calls {@link #encode}, {@link #handleReply} or {@link #handleRedirect}.
 */
public interface ScriptCall {
  /** Returns {@code EVAL} with the script's source if {@code withSource}, else {@code EVALSHA}. */
  RespCommand encode(boolean withSource);

  /** Returns whether {@code ASKING} must precede the call, because its slot is migrating. */
  boolean requiresAsking();

  /** Returns a time on the monotonic clock that is no later than the send. */
  long getCreatedAtNanos();

  int getCommandCount();

  /** Returns whether it renews a lease on a server that only its address identifies as primary. */
  boolean needsAddressConfirmation();

  /**
   * Passes the script's reply.
   *
   * @param leaseStartNanos {@link #getCreatedAtNanos}, or the address's last confirmation if the
   *     call needs one and it is earlier
   */
  void handleReply(List<?> reply, long leaseStartNanos);

  void handleRedirect(RedisError.Redirect redirect);
}
