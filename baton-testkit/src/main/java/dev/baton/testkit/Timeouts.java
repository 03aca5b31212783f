package dev.baton.testkit;

import java.time.Duration;

/** The durations that tests share. */
public final class Timeouts {
  /** The timeout for an event that must occur, but has no guaranteed latency. */
  public static final Duration TEST_TIMEOUT = Duration.ofSeconds(30);

  /** The duration of a wait that is expected to time out. */
  public static final Duration SHORT_WAIT = Duration.ofMillis(200);

  /** The lease for tests in which a session must expire. */
  public static final Duration SHORT_LEASE = Duration.ofSeconds(2);

  /** The heartbeat interval of a client with {@link #SHORT_LEASE}. */
  public static final Duration SHORT_HEARTBEAT = SHORT_LEASE.dividedBy(10);

  /**
   * The delay that a loaded machine may add to a guaranteed bound. It is less than {@link
   * #SHORT_LEASE}, so that a test detects a delay of one more lease.
   */
  public static final Duration TIMING_TOLERANCE = Duration.ofMillis(1500);

  private Timeouts() {}
}
