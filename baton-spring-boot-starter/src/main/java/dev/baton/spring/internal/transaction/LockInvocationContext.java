package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import dev.baton.internal.support.InterruptScope;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;

/** One run of an annotated method under its lease. Those that nest on a thread form a stack. */
public final class LockInvocationContext {
  private record Frame(LockInvocationContext context, @Nullable Frame outer) {}

  private static final ThreadLocal<@Nullable Frame> INNERMOST = new ThreadLocal<>();

  private final Lease lease;
  private final boolean interruptOnLoss;
  private final boolean failOnLoss;
  private volatile boolean committed;

  public LockInvocationContext(Lease lease, boolean interruptOnLoss, boolean failOnLoss) {
    this.lease = lease;
    this.interruptOnLoss = interruptOnLoss;
    this.failOnLoss = failOnLoss;
  }

  public static Lease getCurrentLease() {
    Frame innermost = INNERMOST.get();
    if (innermost == null) {
      throw new IllegalStateException(
          "No @WithLock or @RunOnce method is running on this thread. In asynchronous code, read the"
              + " lease in the method's body and pass it on.");
    }
    return innermost.context().lease;
  }

  /** Makes the transaction that has just begun depend on every lease of this thread's stack. */
  static void bindAllToCurrentTransaction() {
    TransactionLocks transaction =
        INNERMOST.get() != null ? TransactionLocks.getCurrent(DatabaseScope.CALLER) : null;
    if (transaction != null) {
      for (Frame frame = INNERMOST.get(); frame != null; frame = frame.outer()) {
        LockInvocationContext context = frame.context();
        transaction.requireValid(context.lease);
        transaction.onCommit(() -> context.committed = true);
      }
    }
  }

  public Lease getLease() {
    return lease;
  }

  /** Whether a loss fails the call. After a commit it is only logged and counted. */
  public boolean failsOnLoss() {
    return failOnLoss && !committed;
  }

  public @Nullable Object proceed(MethodInvocation invocation) throws Throwable {
    Frame outer = INNERMOST.get();
    INNERMOST.set(new Frame(this, outer));
    try {
      return interruptOnLoss ? proceedInterruptibly(invocation) : invocation.proceed();
    } finally {
      INNERMOST.set(outer);
    }
  }

  private @Nullable Object proceedInterruptibly(MethodInvocation invocation) throws Throwable {
    InterruptScope scope = new InterruptScope();
    Runnable removeListener = LossListeners.add(lease, scope::interrupt);
    try {
      return invocation.proceed();
    } finally {
      removeListener.run();
      scope.stop();
    }
  }
}
