package dev.baton.spring.internal.persistence;

import java.sql.Connection;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.hibernate.CacheMode;
import org.hibernate.Filter;
import org.hibernate.FlushMode;
import org.hibernate.Session;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.internal.FilterImpl;

/// Brings the loaded entities of a session up to date, in place.
///
/// `EntityManager.refresh` does not fit: it discards unflushed changes, also by cascade, replaces
/// collections that the caller may refer to, and runs a query for each entity. A flush before it
/// would write the stale columns of a changed entity over the previous holder's commit.
///
/// So a second session on the same connection reads the rows in batches, and each [LoadedEntity]
/// merges its own.
final class EntityRefresh {
  private static final int BATCH_SIZE = 256;

  private final SessionImplementor session;
  private final Supplier<Set<Object>> findArgumentReferences;

  EntityRefresh(SessionImplementor session, Supplier<Set<Object>> findArgumentReferences) {
    this.session = session;
    this.findArgumentReferences = findArgumentReferences;
  }

  void run() {
    RefreshPlan plan = new RefreshPlan();
    List<LoadedEntity> entities =
        Stream.of(session.getPersistenceContextInternal().reentrantSafeEntityEntries())
            .map(each -> new LoadedEntity(session, plan, each.getKey(), each.getValue()))
            .filter(LoadedEntity::hasRow)
            .toList();
    if (entities.isEmpty()) {
      return;
    }
    session.doWork(connection -> {
      try (Session reader = openReader(connection)) {
        reader.setFetchBatchSize(BATCH_SIZE);
        entities.forEach(entity -> entity.queueForRead(reader));
        entities.forEach(entity -> entity.readLatest(reader));
        // A batch would load collections that the application has left lazy.
        reader.setFetchBatchSize(1);
        entities.forEach(entity -> entity.planChanges(reader));
      }
    });
    List<LoadedEntity> deleted = entities.stream().filter(LoadedEntity::isDeleted).toList();
    Set<Object> references = deleted.isEmpty() ? Set.of() : findArgumentReferences.get();
    for (LoadedEntity entity : deleted) {
      if (references.contains(entity.getInstance())) {
        throw entity.newConflict("was passed to the locked code, but its row has been deleted");
      }
    }
    plan.apply();
    for (LoadedEntity entity : entities) {
      if (entity.isRefreshed()) {
        session.getFactory().getEventEngine().getCallbackRegistry().postLoad(entity.getInstance());
      }
    }
    detachDeleted(entities);
  }

  private Session openReader(Connection connection) {
    var options =
        ((org.hibernate.SessionFactory) session.getFactory()).withOptions().connection(connection);
    Object tenant = session.getTenantIdentifierValue();
    Session reader = (tenant == null ? options : options.tenantIdentifier(tenant)).openSession();
    reader.setCacheMode(CacheMode.IGNORE);
    reader.setHibernateFlushMode(FlushMode.MANUAL);
    reader.setDefaultReadOnly(true);
    session
        .getLoadQueryInfluencers()
        .getEnabledFilters()
        .forEach((name, filter) -> {
          Filter copy = reader.enableFilter(name);
          ((FilterImpl) filter)
              .getParameters()
              .forEach((parameter, value) -> {
                if (value instanceof Collection<?> list) {
                  copy.setParameterList(parameter, list);
                } else {
                  copy.setParameter(parameter, value);
                }
              });
        });
    return reader;
  }

  private void detachDeleted(List<LoadedEntity> entities) {
    entities.stream()
        .filter(LoadedEntity::isDeleted)
        .map(LoadedEntity::getInstance)
        .forEach(session::detach);
    for (LoadedEntity entity : entities) {
      if (!entity.isDeleted()
          && !session.getPersistenceContextInternal().isEntryFor(entity.getInstance())) {
        throw entity.newConflict(
            "was detached by a cascade from an entity whose row has been deleted");
      }
    }
  }
}
