package dev.baton.spring.internal.job;

import static java.util.Objects.requireNonNull;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.internal.support.Deferrable;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import dev.baton.spring.internal.transaction.TransactionalBaton;
import java.lang.reflect.Proxy;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.List;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.aopalliance.intercept.MethodInterceptor;
import org.aopalliance.intercept.MethodInvocation;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.ProxyMethodInvocation;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.support.ScheduledMethodRunnable;
import org.springframework.util.ClassUtils;

/**
 * Runs a scheduled method unless a node has run it for the current tick. During an outage, a call
 * from the scheduler returns at once and is submitted again, so that other tasks can use its
 * thread.
 */
public final class JobInterceptor implements MethodInterceptor {
  private static final StackWalker STACK =
      StackWalker.getInstance(StackWalker.Option.RETAIN_CLASS_REFERENCE);

  private final ScheduledJobs jobs;
  private final Supplier<TransactionalBaton> baton;

  public JobInterceptor(ScheduledJobs jobs, Supplier<TransactionalBaton> baton) {
    this.jobs = jobs;
    this.baton = baton;
  }

  @Override
  public @Nullable Object invoke(MethodInvocation invocation) throws Exception {
    ScheduledJobs.Job job =
        jobs.getJob(requireNonNull(invocation.getThis()), invocation.getMethod());
    if (invocation instanceof ProxyMethodInvocation proxied && isCalledByScheduler(job)) {
      // No caller has a transaction, and the transactional view would hide Deferrable.
      baton
          .get()
          .withoutTransactions()
          .runOnce(job.name(), job.tick().get(), new ScheduledCall(job, proxied));
    } else {
      baton.get().runOnce(job.name(), job.tick().get(), lease -> proceed(invocation, lease));
    }
    return null;
  }

  /** Spring passes nothing to a task, so only the stack distinguishes a call from another bean. */
  private static boolean isCalledByScheduler(ScheduledJobs.Job job) {
    List<StackWalker.StackFrame> frames = STACK.walk(Stream::toList);
    for (int index = 1; index < frames.size(); index++) {
      if (frames.get(index).getDeclaringClass() == ScheduledMethodRunnable.class) {
        StackWalker.StackFrame task = frames.get(index - 1);
        Class<?> type = task.getDeclaringClass();
        return task.getMethodName().equals(job.method().getName())
            && (Proxy.isProxyClass(type) || ClassUtils.getUserClass(type).isInstance(job.target()));
      }
    }
    return false;
  }

  private record ScheduledCall(ScheduledJobs.Job job, ProxyMethodInvocation invocation)
      implements Baton.Job<Exception>, Deferrable {
    @Override
    public void run(Lease lease) throws Exception {
      proceed(invocation, lease);
    }

    /** Calls the proxy again, so that all of its advice applies on the scheduler's thread. */
    @Override
    public void resubmit() {
      TaskScheduler scheduler = job.scheduler().get();
      var _ =
          scheduler.schedule(
              new ScheduledMethodRunnable(invocation.getProxy(), invocation.getMethod()),
              scheduler.getClock().instant());
    }
  }

  /** Transactions and CurrentLease read the context. runOnce itself handles a loss. */
  private static void proceed(MethodInvocation invocation, Lease lease) throws Exception {
    try {
      new LockInvocationContext(lease, /* interruptOnLoss= */ false, /* failOnLoss= */ false)
          .proceed(invocation);
    } catch (Exception | Error e) {
      throw e;
    } catch (Throwable other) {
      throw new UndeclaredThrowableException(other);
    }
  }
}
