package dev.baton.redis.internal.transport;

import dev.baton.internal.support.Ticker;

/**
 * Measures the latency of one shard's server. Written under the shard's lock, and read without it.
 */
public final class LatencyTracker {
  private final long[] recentRoundTripsNanos = new long[3];
  private int sampleIndex;
  private volatile long roundTripNanos;
  private volatile long pendingSinceNanos = Ticker.SYSTEM.nanoTime();
  private volatile boolean replyPending = true;

  public void recordRequest(long nowNanos) {
    if (!replyPending) {
      pendingSinceNanos = nowNanos;
      replyPending = true;
    }
  }

  public void recordReply(long sentAtNanos, boolean morePending) {
    long nowNanos = Ticker.SYSTEM.nanoTime();
    sampleIndex = (sampleIndex + 1) % recentRoundTripsNanos.length;
    recentRoundTripsNanos[sampleIndex] = nowNanos - sentAtNanos;
    roundTripNanos =
        Math.min(
            recentRoundTripsNanos[0], Math.min(recentRoundTripsNanos[1], recentRoundTripsNanos[2]));
    pendingSinceNanos = nowNanos;
    replyPending = morePending;
  }

  /** Returns the minimum of the last three round trips, which ignores a single slow reply. */
  public long getRoundTripNanos() {
    return roundTripNanos;
  }

  /** Returns how long a reply has been pending, across reconnects, or 0 if none is. */
  public long getPendingNanos(long nowNanos) {
    return replyPending ? Math.max(0, nowNanos - pendingSinceNanos) : 0;
  }
}
