package dev.baton.spring.internal.persistence;

import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.Set;
import org.hibernate.Hibernate;
import org.hibernate.engine.spi.SessionImplementor;
import org.jspecify.annotations.Nullable;
import org.springframework.orm.jpa.EntityManagerHolder;

/** A persistence context that Spring has bound to the current thread. */
final class HibernateSession {
  /** Arguments, their elements or captured variables, and the elements of those. */
  private static final int MAX_REFERENCE_DEPTH = 3;

  private final SessionImplementor session;

  private HibernateSession(SessionImplementor session) {
    this.session = session;
  }

  /** Throws {@link StaleStateException} for another provider: JPA cannot list loaded entities. */
  static HibernateSession of(EntityManagerHolder holder) {
    Object provider = holder.getEntityManager().getDelegate();
    if (OptionalLibraries.HIBERNATE && provider instanceof SessionImplementor session) {
      return new HibernateSession(session);
    }
    throw new StaleStateException(
        "a persistence context of %s is open, and Baton can refresh only Hibernate's. Take the lock outside the transaction, with spring.jpa.open-in-view=false."
            .formatted(provider.getClass().getName()));
  }

  /** Outside a transaction too, a connection without auto-commit keeps its snapshot. */
  @Nullable String findSnapshot(SnapshotProbe probe) {
    return session.isJoinedToTransaction()
            || session.getJdbcCoordinator().getLogicalConnection().isPhysicallyConnected()
        ? session.doReturningWork(probe::findSnapshot)
        : null;
  }

  boolean hasEntities() {
    return session.getPersistenceContextInternal().getNumberOfManagedEntities() > 0;
  }

  boolean hasEntityAmong(Object[] arguments) {
    return findReferences(arguments).stream()
        .anyMatch(session.getPersistenceContextInternal()::isEntryFor);
  }

  void refresh(Object[] arguments) {
    if (hasEntities()) {
      new EntityRefresh(session, () -> findReferences(arguments)).run();
    }
  }

  private static Set<Object> findReferences(Object[] arguments) {
    Set<Object> references = Collections.newSetFromMap(new IdentityHashMap<>());
    for (Object argument : arguments) {
      collectReferences(argument, MAX_REFERENCE_DEPTH, references);
    }
    return references;
  }

  private static void collectReferences(@Nullable Object value, int depth, Set<Object> references) {
    if (value == null || depth == 0 || !Hibernate.isInitialized(value)) {
      return;
    }
    references.add(Hibernate.unproxy(value));
    Class<?> type = value.getClass();
    // A synthetic class is a lambda, whose fields are the variables that it has captured.
    if (ObjectGraph.isContainer(value)
        || type.isRecord()
        || type.isSynthetic()
        || type.isAnonymousClass()) {
      ObjectGraph.getChildren(value)
          .forEach(child -> collectReferences(child, depth - 1, references));
    }
  }
}
