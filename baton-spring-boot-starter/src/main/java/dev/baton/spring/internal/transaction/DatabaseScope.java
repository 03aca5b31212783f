package dev.baton.spring.internal.transaction;

import dev.baton.spring.internal.persistence.OptionalLibraries;
import java.lang.reflect.Method;
import org.springframework.transaction.TransactionDefinition;
import org.springframework.transaction.annotation.AnnotationTransactionAttributeSource;

/** How a lock relates to the transaction and the persistence context of its caller. */
public enum DatabaseScope {
  /** The locked code uses them, so they must be current, and the lock outlasts the transaction. */
  CALLER,

  /** The locked method suspends the caller's transaction, but may get its entities as arguments. */
  OWN_TRANSACTION,

  /** The lock guards something else. It still outlasts the transaction. */
  UNGUARDED,

  /** The lock ignores the transaction. */
  NONE;

  /** Returns the scope of a lock that guards the database, from the method's propagation. */
  public static DatabaseScope of(Method method, Class<?> beanClass) {
    var attribute =
        OptionalLibraries.SPRING_TX
            ? new AnnotationTransactionAttributeSource(false)
                .getTransactionAttribute(method, beanClass)
            : null;
    return attribute != null
            && (attribute.getPropagationBehavior() == TransactionDefinition.PROPAGATION_REQUIRES_NEW
                || attribute.getPropagationBehavior()
                    == TransactionDefinition.PROPAGATION_NOT_SUPPORTED)
        ? OWN_TRANSACTION
        : CALLER;
  }
}
