package dev.baton.internal.support;

import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/// Tracks when an address last led to the server at the other end of one connection. It has no
/// clock, lock or I/O.
///
/// A proxy, a virtual IP or a DNS name can move to a new primary while established connections stay
/// on the old one. Only a _probe_, a new connection to the address, detects that. So a lease counts
/// from the start of the last probe that reached this server.
///
/// Clients share their probes through the store, so the server's cost does not depend on their
/// number. Each heartbeat takes a [Reading]. If the last _ticket_ is older than
/// [#getTicketInterval], the store issues the next one to that client, which then probes. If the
/// probe reaches the same server, the store records the ticket as confirmed.
///
/// The store's clock can step, so the ticket's time on it is only a hint. The ticket was issued
/// after an earlier reading that had a lower ticket number. Its time is estimated from that reading
/// and from the current one, and the earlier estimate counts: one step cannot make both too late.
/// Even if the clock steps forward and back between the two, the result is at most one heartbeat
/// too late, which the safety margin covers.
public final class SharedConfirmation {
  /** The warning for a probe that fails, in SLF4J's format. Its argument is the cause. */
  public static final String PROBE_FAILURE_FORMAT =
      "Leases expire unless a new connection confirms that the store's address has not moved. {}";

  private static final Logger log = LoggerFactory.getLogger(SharedConfirmation.class);

  /**
   * The store's state for one address, before this reading was issued a ticket. All times are on
   * the store's clock.
   *
   * @param supersededCount how often a probe has found that an address of this server has moved
   * @param confirmedMicros when {@code confirmedTicket} was issued
   */
  public record Reading(
      long supersededCount,
      long nowMicros,
      long lastTicket,
      long confirmedTicket,
      long confirmedMicros) {}

  private record Sample(long sentAtNanos, long storeMicros) {
    long estimateNanos(long otherStoreMicros) {
      return sentAtNanos + TimeUnit.MICROSECONDS.toNanos(otherStoreMicros - storeMicros);
    }
  }

  private final Duration heartbeat;
  private final Duration validityPeriod;
  private final Backoff urgentBackoff;

  /** The latest reading for each value of {@link Reading#lastTicket}. */
  private final NavigableMap<Long, Sample> samples = new TreeMap<>();

  private long confirmedAtNanos;
  private long evaluatedTicket;
  private long supersededCount = Long.MAX_VALUE;
  private boolean isSuperseded;
  private boolean isUrgent;

  /** {@code confirmedAtNanos} is a time before the connection was opened, if it is a new one. */
  public SharedConfirmation(Duration heartbeat, Duration validityPeriod, long confirmedAtNanos) {
    this.heartbeat = heartbeat;
    this.validityPeriod = validityPeriod;
    this.confirmedAtNanos = confirmedAtNanos;
    this.urgentBackoff = new Backoff(heartbeat.dividedBy(50), heartbeat.dividedBy(4));
  }

  /** Returns a time at or after which the address led to this server. */
  public long getConfirmedAtNanos() {
    return confirmedAtNanos;
  }

  /** Returns the age at which the next reading should replace the last ticket. */
  public Duration getTicketInterval() {
    return heartbeat.dividedBy(isUrgent ? 50 : 4);
  }

  /** Asks for a confirmation sooner than usual, and returns the delay before the next reading. */
  public Duration requestConfirmation() {
    isUrgent = true;
    return Duration.ofNanos(urgentBackoff.nextDelayNanos());
  }

  /** Returns the delay before the next reading, which is shorter while the confirmation lags. */
  public Duration getReadingDelay(long nowNanos) {
    long quarterNanos = heartbeat.toNanos() / 4;
    return Duration.ofNanos(Math.max(confirmedAtNanos + 5 * quarterNanos - nowNanos, quarterNanos));
  }

  /** Returns why the connection must be replaced before it is used again, or else null. */
  public @Nullable String findReconnectReason(long nowNanos) {
    if (isSuperseded) {
      return "The address leads to another server now";
    }
    // The leases have expired. A new connection is either a confirmation or shows the failure.
    return nowNanos - confirmedAtNanos >= validityPeriod.toNanos()
        ? "No new connection has confirmed the address within the lease"
        : null;
  }

  /** Records that a probe has reached another primary. */
  public void markSuperseded() {
    if (!isSuperseded) {
      isSuperseded = true;
      AsyncLogger.submit(
          () -> log.warn("The store's address has moved to another server. Reconnecting."));
    }
  }

  /**
   * Updates the confirmation from the store's state.
   *
   * @param reading null if the store has no state for the address
   * @param sentAtNanos no later than when the query for {@code reading} was sent
   */
  public void observe(@Nullable Reading reading, long sentAtNanos) {
    isUrgent = false;
    if (reading == null) {
      return;
    }
    if (reading.supersededCount() > supersededCount) {
      markSuperseded();
    }
    supersededCount = reading.supersededCount();
    if (!samples.isEmpty() && reading.lastTicket() < samples.lastKey()) {
      // The store has lost data.
      samples.clear();
    }
    Sample current = new Sample(sentAtNanos, reading.nowMicros());
    Map.Entry<Long, Sample> earlier = samples.lowerEntry(reading.confirmedTicket());
    if (earlier != null && reading.confirmedTicket() != evaluatedTicket) {
      evaluatedTicket = reading.confirmedTicket();
      confirm(estimateIssueNanos(earlier.getValue(), current, reading.confirmedMicros()));
      samples.headMap(earlier.getKey()).clear();
    }
    samples.put(reading.lastTicket(), current);
  }

  private long estimateIssueNanos(Sample earlier, Sample current, long issuedMicros) {
    long estimateNanos =
        Ticker.min(earlier.estimateNanos(issuedMicros), current.estimateNanos(issuedMicros));
    long limitNanos =
        Ticker.min(earlier.sentAtNanos() + heartbeat.toNanos(), current.sentAtNanos());
    return Ticker.min(estimateNanos, limitNanos);
  }

  /** Records that a probe that started at or after {@code startNanos} reached this server. */
  public void confirm(long startNanos) {
    if (startNanos - confirmedAtNanos > 0) {
      confirmedAtNanos = startNanos;
      urgentBackoff.reset();
    }
  }
}
