package dev.baton.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a bean's method under a lock, or throws; the method is never skipped silently.
 *
 * <pre>
 * &#64;WithLock(key = "'stock:' + #sku", waitFor = "3s")
 * public void deduct(String sku) { … }
 * </pre>
 *
 * <p>The method sees the previous holder's commits: JPA entities that were loaded before the lock
 * are refreshed, and a transaction that already has a snapshot is refused. The lock is reentrant,
 * and is released after the method's or the caller's transaction has ended. A method that returns a
 * {@code CompletionStage}, {@code Mono} or {@code Flux} holds the lock until its result ends or is
 * cancelled, and never re-enters.
 *
 * <p>On a class, it applies to the public methods of that class and its subclasses. Start-up fails
 * if a bean calls an annotated method on {@code this} without holding its lock.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.TYPE, ElementType.ANNOTATION_TYPE})
public @interface WithLock {

  /**
   * A SpEL expression for the lock's name. Arguments are {@code #name} or {@code #p0}, beans are
   * {@code @name}, and <code>${…}</code> placeholders are filled in first. Quote fixed text.
   *
   * <p>Several expressions, or one that gives a collection or an array, lock all the names or none,
   * as {@link dev.baton.Locker} does.
   */
  String[] key();

  /** Whether to share the lock with other readers, and keep only writers out. */
  boolean read() default false;

  /** How long to wait for other holders, with a unit, or a placeholder for that. */
  String waitFor() default "3s";

  /** Whether losing the lease interrupts the method's thread, or cancels its stage. */
  boolean interruptOnLoss() default false;

  /**
   * Whether a call whose lease was lost fails with {@link dev.baton.LockLostException}. Turn it off
   * if the method's writes are fenced. Whatever it says, a loss before a commit rolls back, and a
   * loss after one leaves the result standing.
   */
  boolean failOnLoss() default true;

  /**
   * Whether the lock guards rows that the caller's transaction or persistence context reads. Set it
   * to false for another resource, such as a remote API: the call then refreshes no entities, and
   * is never refused for the transaction's snapshot. The release still waits for the transaction.
   */
  boolean guardsDatabase() default true;
}
