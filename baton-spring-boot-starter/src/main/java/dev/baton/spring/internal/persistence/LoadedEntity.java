package dev.baton.spring.internal.persistence;

import static java.util.Objects.requireNonNullElse;

import org.hibernate.Hibernate;
import org.hibernate.LockMode;
import org.hibernate.Session;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.EntityEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.engine.spi.Status;
import org.hibernate.persister.entity.EntityPersister;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/// Plans the refresh of one entity. Each attribute is merged from three values: as loaded, as the
/// caller has it now, and as the database has it now.
///
/// | Changed by the caller | Changed in the database | Result |
/// |---|---|---|
/// | no | yes | The database's value, which also becomes the loaded value |
/// | yes | no | The caller's value, still unflushed |
/// | yes | yes | [StaleStateException], before anything is changed |
final class LoadedEntity {
  /** The virtual attribute that Hibernate adds for an {@code @IdClass}. */
  private static final String ID_CLASS_ATTRIBUTE = "_identifierMapper";

  private final SessionImplementor session;
  private final AttributeValues values;
  private final RefreshPlan plan;
  private final Object instance;
  private final EntityEntry entry;
  private final EntityPersister persister;
  private @Nullable Object latest;
  private boolean changedByCaller;
  private boolean deleted;
  private boolean refreshed;

  LoadedEntity(SessionImplementor session, RefreshPlan plan, Object instance, EntityEntry entry) {
    this.session = session;
    this.values = new AttributeValues(session);
    this.plan = plan;
    this.instance = instance;
    this.entry = entry;
    this.persister = entry.getPersister();
  }

  Object getInstance() {
    return instance;
  }

  /** Whether {@link #planChanges} has found that the row is deleted. */
  boolean isDeleted() {
    return deleted;
  }

  /** Whether the plan, once applied, has changed an attribute or a collection. */
  boolean isRefreshed() {
    return refreshed;
  }

  boolean hasRow() {
    return (entry.getStatus() == Status.MANAGED || entry.getStatus() == Status.READ_ONLY)
        && entry.isExistsInDatabase()
        && Hibernate.isInitialized(instance);
  }

  /** Queues the row for a batch that {@link #readLatest} loads. */
  void queueForRead(Session reader) {
    reader.getReference(persister.getMappedClass(), entry.getId());
  }

  void readLatest(Session reader) {
    latest = Hibernate.unproxy(reader.find(persister.getMappedClass(), entry.getId()));
  }

  /**
   * Nobody else can have changed such a row since. It may still differ from the loaded values,
   * because a column rounds them.
   */
  private boolean isWrittenByThisTransaction() {
    return entry.getLockMode() == LockMode.WRITE;
  }

  void planChanges(Session reader) {
    Type[] types = persister.getPropertyTypes();
    String[] names = persister.getPropertyNames();
    @Nullable Object[] current = persister.getValues(instance);
    // A read-only entity has no loaded state.
    @Nullable Object[] loaded = requireNonNullElse(entry.getLoadedState(), current.clone());
    @Nullable Object[] latestValues = latest == null ? loaded : persister.getValues(latest);
    for (int index = 0; index < types.length; index++) {
      if (names[index].equals(ID_CLASS_ATTRIBUTE)
          || AttributeValues.isPlaceholder(loaded[index])
          || AttributeValues.isPlaceholder(current[index])) {
        continue;
      }
      Object latestValue =
          AttributeValues.isPlaceholder(latestValues[index])
                  && persister instanceof LazyPropertyInitializer lazy
              ? lazy.initializeLazyProperty(
                  names[index], latest, reader.unwrap(SessionImplementor.class))
              : latestValues[index];
      if (planAttribute(names[index], types[index], loaded[index], current[index], latestValue)) {
        planValue(index, loaded, current[index], latestValue);
      }
    }
    if (latest == null) {
      planDeletion();
    } else if (persister.isVersioned()) {
      planVersion(persister.getVersion(latest));
    }
  }

  /** Checks for conflicts and plans collections. Returns whether a column has to be copied. */
  private boolean planAttribute(
      String path,
      Type type,
      @Nullable Object loaded,
      @Nullable Object current,
      @Nullable Object latestValue) {
    if (type.isCollectionType()) {
      planCollection(path, loaded, current, latestValue);
      return false;
    }
    CompositeType embeddable = AttributeValues.asEmbeddable(type);
    if (embeddable != null && loaded != null && current != null && latestValue != null) {
      @Nullable Object[] loadedValues = values.getValues(embeddable, loaded);
      @Nullable Object[] currentValues = values.getValues(embeddable, current);
      @Nullable Object[] latestValues = values.getValues(embeddable, latestValue);
      boolean changed = false;
      for (int index = 0; index < loadedValues.length; index++) {
        changed |=
            planAttribute(
                path + "." + embeddable.getPropertyNames()[index],
                embeddable.getSubtypes()[index],
                loadedValues[index],
                currentValues[index],
                latestValues[index]);
      }
      return changed;
    }
    boolean changedInDatabase = !values.isSame(type, loaded, latestValue);
    if (values.isSame(type, loaded, current)) {
      return changedInDatabase;
    }
    changedByCaller = true;
    if (changedInDatabase
        && !isWrittenByThisTransaction()
        && !ColumnRounding.isRounded(loaded, latestValue)) {
      throw newAttributeConflict(path);
    }
    return false;
  }

  private void planValue(
      int index,
      @Nullable Object[] loaded,
      @Nullable Object current,
      @Nullable Object latestValue) {
    Type type = persister.getPropertyTypes()[index];
    refreshed = true;
    plan.addAttributeChange(() -> {
      Object base = type.deepCopy(loaded[index], session.getFactory());
      persister.setValue(instance, index, values.applyChange(type, base, latestValue, current));
      loaded[index] =
          values.applyChange(type, base, latestValue, type.deepCopy(base, session.getFactory()));
    });
  }

  @SuppressWarnings("ReferenceEquality") // The caller may have set another collection.
  private void planCollection(
      String path,
      @Nullable Object loaded,
      @Nullable Object current,
      @Nullable Object latestContents) {
    CollectionRefresh collection = CollectionRefresh.of(session, loaded);
    if (collection == null) {
      return;
    }
    boolean isChangedByCaller = current != loaded || collection.differsFromLoaded(current);
    changedByCaller |= isChangedByCaller;
    if (latest == null || latestContents == null) {
      return;
    }
    boolean isChangedInDatabase = collection.differsFromLoaded(latestContents);
    if (isChangedInDatabase
        && isChangedByCaller
        && (current != loaded || !collection.isMergeable())) {
      throw newAttributeConflict(path);
    }
    if (isChangedInDatabase && !collection.isReplaceable()) {
      throw newConflict("has the array or id bag " + path + ", which has changed in the database");
    }
    plan.addCollectionChange(() -> {
      if (isChangedInDatabase
          || (plan.hasAttributeChanges()
              && current == loaded
              && collection.needsRebuild(latestContents))) {
        collection.merge(latestContents);
        refreshed = true;
      }
    });
  }

  private void planVersion(Object latestVersion) {
    if (values.isSame(persister.getVersionType(), entry.getVersion(), latestVersion)) {
      return;
    }
    if (changedByCaller) {
      if (isWrittenByThisTransaction()) {
        return;
      }
      throw newConflict("has unflushed changes, and its version has changed in the database");
    }
    plan.addAttributeChange(() -> {
      LockMode lockMode = entry.getLockMode();
      entry.postUpdate(instance, entry.getLoadedState(), latestVersion);
      entry.setLockMode(lockMode);
    });
  }

  /** A row that this transaction wrote is hidden by a restriction, not deleted. */
  private void planDeletion() {
    if (isWrittenByThisTransaction()) {
      return;
    }
    if (changedByCaller) {
      throw newConflict("has unflushed changes, but its row has been deleted");
    }
    deleted = true;
  }

  private StaleStateException newAttributeConflict(String path) {
    return newConflict(
        "has an unflushed change to " + path + ", which has also changed in the database");
  }

  StaleStateException newConflict(String cause) {
    return new StaleStateException(
        "an entity of %s, loaded before the lock, %s. Load and change it under the lock."
            .formatted(persister.getEntityName(), cause));
  }
}
