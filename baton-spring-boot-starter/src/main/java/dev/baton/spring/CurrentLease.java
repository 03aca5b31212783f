package dev.baton.spring;

import dev.baton.Lease;
import dev.baton.spring.internal.transaction.LockInvocationContext;

/** How a {@link WithLock} or {@link RunOnce} method reaches its lease and its token. */
public final class CurrentLease {
  private CurrentLease() {}

  /**
   * The lease of the innermost such method that runs on this thread. Asynchronous code reads it in
   * the method's body and passes it on. Do not close it.
   *
   * @throws IllegalStateException if there is none
   */
  public static Lease get() {
    return LockInvocationContext.getCurrentLease();
  }
}
