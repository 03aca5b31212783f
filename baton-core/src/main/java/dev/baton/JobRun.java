package dev.baton;

import java.time.Instant;

/**
 * The record of a job's last run.
 *
 * @param tick the time that it was scheduled for; at a fixed rate or delay, when it started
 * @param host the host that ran it
 * @param pid the process that ran it
 * @param outcome {@code STARTED}, {@code SUCCEEDED}, {@code FAILED} or {@code LOST}
 */
public record JobRun(Instant tick, String host, long pid, Outcome outcome) {

  /** How a run, or one node's call of {@link Baton#runOnce}, ended. */
  public enum Outcome {
    /** It is still running, or its node died. */
    STARTED,
    /** The job returned, and its lease was still valid. */
    SUCCEEDED,
    /** The job threw. */
    FAILED,
    /** Its lease was lost, so the job was interrupted. */
    LOST,
    /** This tick has already run, or an earlier run is still in progress. */
    SKIPPED,
    /** The store did not respond, so this node did not run the job. */
    STORE_UNAVAILABLE
  }
}
