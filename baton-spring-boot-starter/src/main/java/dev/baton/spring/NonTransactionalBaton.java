package dev.baton.spring;

import dev.baton.Baton;
import dev.baton.spring.internal.transaction.TransactionalBaton;

/**
 * Gives locks that ignore the caller's transaction, for resources other than its database.
 *
 * <pre>{@code
 * NonTransactionalBaton.of(baton).on("partner-api").permits(1, 10).withLock(wait, lease -> send());
 * }</pre>
 */
public final class NonTransactionalBaton {
  private NonTransactionalBaton() {}

  /**
   * Returns a view of the {@link Baton} bean whose locks are released at once, refresh no entities
   * and are never refused for a transaction's snapshot. It shares the bean's re-entry counts.
   */
  public static Baton of(Baton baton) {
    return baton instanceof TransactionalBaton bean ? bean.withoutTransactions() : baton;
  }
}
