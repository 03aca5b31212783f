package dev.baton.internal.support;

/**
 * Marks a job whose calling thread must not wait for an outage to end, because it runs other tasks
 * too. {@code runOnce} then returns {@code STORE_UNAVAILABLE} without reporting it, and waits on a
 * background thread for up to half a period.
 */
public interface Deferrable {
  /** Makes the job's scheduler repeat the call of {@code runOnce}. The store is available again. */
  void resubmit();
}
