package dev.baton.zookeeper.internal;

import dev.baton.internal.support.Durations;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import org.apache.zookeeper.ZooKeeper;

/**
 * Compensates for the delay with which the leader, which expires sessions, learns of a session's
 * activity. A follower reports activity only in its response to the leader's ping, every half tick,
 * even if it has forwarded the session's writes. A client cannot query the tick, but a session
 * timeout is at least two ticks.
 */
final class SessionTimeoutPolicy {
  /** Half of the longest tick that Baton supports. */
  private static final Duration MAX_PING_INTERVAL = Duration.ofMillis(1500);

  /** From this timeout, the safety margin plus one heartbeat covers {@link #MAX_PING_INTERVAL}. */
  private static final Duration MIN_SAFE_TIMEOUT = Duration.ofSeconds(8);

  private final StoreSettings settings;
  private final boolean ownsClient;
  private volatile long lastJoinedZkSessionId;

  SessionTimeoutPolicy(StoreSettings settings, boolean ownsClient) {
    this.settings = settings;
    this.ownsClient = ownsClient;
  }

  /** Returns the longest lease that {@code sessionTimeout} supports. */
  static Duration getMaxLease(Duration sessionTimeout) {
    return sessionTimeout.compareTo(MIN_SAFE_TIMEOUT) < 0
        ? sessionTimeout.minus(sessionTimeout.dividedBy(10))
        : sessionTimeout;
  }

  /**
   * Returns the delay between the two writes of a join, which lets one ping report the first write.
   * It is zero unless the ZooKeeper session can be close to expiry: because an earlier Baton
   * session expired on it, or because it is the application's, which can be idle for a third of its
   * timeout.
   */
  Duration getJoinDelay(ZooKeeper zk) {
    Duration timeout = Duration.ofMillis(zk.getSessionTimeout());
    boolean canBeNearExpiry =
        zk.getSessionId() == lastJoinedZkSessionId
            || (!ownsClient && settings.lease().compareTo(timeout.dividedBy(2)) > 0);
    Duration maxDelay = Durations.min(settings.storeTimeout(), settings.lease()).dividedBy(2);
    return canBeNearExpiry
        ? Durations.min(Durations.min(timeout.dividedBy(4), MAX_PING_INTERVAL), maxDelay)
        : Duration.ZERO;
  }

  void recordJoin(ZooKeeper zk) {
    lastJoinedZkSessionId = zk.getSessionId();
  }
}
