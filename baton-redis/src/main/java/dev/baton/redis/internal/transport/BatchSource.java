package dev.baton.redis.internal.transport;

import dev.baton.StoreUnavailableException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * A shard, as a {@link Pipeline} sees it. Routes change, so each pipeline polls every shard, and a
 * shard ignores the pipelines that it is not routed to.
 */
public interface BatchSource {
  /** Takes no lock. */
  boolean isRoutedTo(Pipeline pipeline);

  /** Returns zero or less if {@link #pollBatch} has a batch now. Runs no listeners. */
  long getNanosUntilNextBatch(Pipeline pipeline, long nowNanos);

  /**
   * Returns the next batch, or null if none is due. Runs no listeners.
   *
   * @param onCaller whether an application thread will send it, which limits its size
   */
  @Nullable ScriptCall pollBatch(Pipeline pipeline, boolean onCaller);

  /** Returns the timeout for opening a connection and for its first reply. */
  Duration getConnectTimeout(Pipeline pipeline);

  /** Schedules a heartbeat if the shard is routed to {@code pipeline}. Runs no listeners. */
  void scheduleHeartbeatWithin(Pipeline pipeline, Duration maxDelay);

  /** Returns whether the first attempt to connect has ended, with success or failure. */
  boolean isStartupComplete();

  /** The connection has closed, and its calls in flight get no reply. Runs no listeners. */
  void handleDisconnect(Pipeline pipeline);

  /** A new connection has failed too, or Redis has replied with an error. */
  void handleOutage(StoreUnavailableException cause);
}
