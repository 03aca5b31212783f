package dev.baton.zookeeper.internal;

import dev.baton.internal.support.Ticker;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.data.Stat;

/** Estimates the leader's time from the last heartbeat and the local monotonic clock. */
final class ServerClock {
  private volatile long offsetMillis;

  /** Takes the {@code stat} of a write that has just been acknowledged. */
  void synchronizeWith(Stat stat) {
    offsetMillis = stat.getMtime() - getLocalMillis();
  }

  long getTimeMillis() {
    return offsetMillis + getLocalMillis();
  }

  private static long getLocalMillis() {
    return TimeUnit.NANOSECONDS.toMillis(Ticker.SYSTEM.nanoTime());
  }
}
