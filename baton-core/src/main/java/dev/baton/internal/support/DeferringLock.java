package dev.baton.internal.support;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * A lock with actions that are deferred until it has been released, so that listeners and woken
 * threads never run under it.
 *
 * <p>An action that fails does not affect the others. One that throws a {@link
 * VirtualMachineError}, such as an {@link OutOfMemoryError}, runs again at the next dispatch, so
 * actions must be idempotent. Any other failure is rethrown after the remaining actions have run.
 */
public final class DeferringLock {
  /** A list node, so that deferring a failed action again needs no allocation. */
  private static final class Node {
    final Runnable action;
    @Nullable Node next;

    Node(Runnable action) {
      this.action = action;
    }
  }

  private final ReentrantLock lock = new ReentrantLock();

  @GuardedBy("lock")
  private @Nullable Node head;

  @GuardedBy("lock")
  private @Nullable Node tail;

  /** Calls {@code body} under the lock. Dispatches no deferred actions. */
  public <T extends @Nullable Object> T get(Supplier<T> body) {
    lock.lock();
    try {
      return body.get();
    } finally {
      lock.unlock();
    }
  }

  /** Runs {@code body} under the lock. Dispatches no deferred actions. */
  public void run(Runnable body) {
    lock.lock();
    try {
      body.run();
    } finally {
      lock.unlock();
    }
  }

  /**
   * Runs {@code body} under the lock, then all deferred actions. Returns whether there were any.
   */
  public boolean runAndDispatch(Runnable body) {
    Node first;
    lock.lock();
    try {
      body.run();
      first = head;
      head = null;
      tail = null;
    } finally {
      lock.unlock();
    }
    dispatch(first);
    return first != null;
  }

  /** Defers {@code action} until the next dispatch. The caller must hold the lock. */
  @SuppressWarnings("GuardedBy") // The caller holds the lock through a lambda.
  public void afterUnlock(Runnable action) {
    assert lock.isHeldByCurrentThread();
    append(new Node(action));
  }

  public boolean isHeldByCurrentThread() {
    return lock.isHeldByCurrentThread();
  }

  public Condition newCondition() {
    return lock.newCondition();
  }

  /** Runs the actions from {@code first} to the end of its list. */
  private void dispatch(@Nullable Node first) {
    Throwable firstFailure = null;
    for (Node node = first; node != null; ) {
      Node next = node.next;
      try {
        node.action.run();
      } catch (VirtualMachineError _) {
        deferAgain(node);
      } catch (RuntimeException | Error failure) {
        firstFailure = firstFailure == null ? failure : firstFailure;
      }
      node = next;
    }
    if (firstFailure instanceof RuntimeException exception) {
      throw exception;
    }
    if (firstFailure instanceof Error error) {
      throw error;
    }
  }

  private void deferAgain(Node node) {
    node.next = null;
    lock.lock();
    try {
      append(node);
    } finally {
      lock.unlock();
    }
  }

  @GuardedBy("lock")
  private void append(Node node) {
    if (tail == null) {
      head = node;
    } else {
      tail.next = node;
    }
    tail = node;
  }
}
