package dev.baton.spi;

import dev.baton.internal.support.Durations;
import java.time.Duration;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/** The builder's settings that concern a store, and the timings that follow from them. */
public record StoreSettings(
    String url,
    String namespace,
    Duration lease,
    Duration storeTimeout,
    @Nullable SSLContext sslContext) {

  public StoreSettings withLease(Duration newLease) {
    return new StoreSettings(url, namespace, newLease, storeTimeout, sslContext);
  }

  /** The interval between heartbeats. */
  public Duration heartbeat() {
    return Durations.min(lease.dividedBy(10), Duration.ofSeconds(1));
  }

  /**
   * How much earlier than the store a client expires a session, to allow for clock drift. For a
   * grant, use {@link Validity#getSafetyMargin}, because a store may shorten the lease.
   */
  public Duration margin() {
    return lease.dividedBy(10);
  }

  /** How long a session is valid after an acknowledged heartbeat was sent. */
  public Duration validityPeriod() {
    return lease.minus(margin());
  }

  /** The timeout for one reply. It leaves time to retry on a new connection within storeTimeout. */
  public Duration replyTimeout() {
    return Durations.min(lease.dividedBy(4), storeTimeout.multipliedBy(2).dividedBy(3));
  }

  /**
   * Returns the grace period of a store that can lose data.
   *
   * @param grace the user's setting, or null for the default, which is the lease
   * @throws IllegalArgumentException unless it is zero, or from the lease to one hour
   */
  public Duration resolveGrace(@Nullable Duration grace) {
    if (grace == null) {
      return lease;
    }
    if (!grace.isZero() && grace.compareTo(lease) < 0) {
      throw new IllegalArgumentException(
          "grace (%s) is shorter than the lease (%s), so a holder could outlast it. Omit grace to make them equal, or use grace=0 on an ephemeral server."
              .formatted(Durations.format(grace), Durations.format(lease)));
    }
    if (grace.compareTo(Duration.ofHours(1)) > 0) {
      throw new IllegalArgumentException(
          "grace must be at most 1 h, the maximum lease, but is " + Durations.format(grace));
    }
    return grace;
  }

  /** Omits the URL, which may contain a password. */
  @Override
  public String toString() {
    return "StoreSettings[namespace=" + namespace + ", lease=" + lease + "]";
  }
}
