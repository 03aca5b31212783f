package dev.baton.spring.internal.persistence;

import static java.util.Objects.requireNonNullElse;
import static java.util.function.Function.identity;
import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.toMap;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.collection.spi.PersistentCollection;
import org.hibernate.collection.spi.PersistentIdentifierBag;
import org.hibernate.engine.spi.CollectionEntry;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.persister.collection.CollectionPersister;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ObjectUtils;

/** Compares a loaded collection with its latest rows, and replaces its contents in place. */
@SuppressWarnings("removal") // Hibernate 6 and 7 have no other way to the element and index types.
final class CollectionRefresh {
  private final SessionImplementor session;
  private final AttributeValues values;
  private final PersistentCollection<?> collection;
  private final CollectionEntry entry;
  private final CollectionPersister persister;

  private CollectionRefresh(
      SessionImplementor session, PersistentCollection<?> collection, CollectionEntry entry) {
    this.session = session;
    this.values = new AttributeValues(session);
    this.collection = collection;
    this.entry = entry;
    this.persister = entry.getLoadedPersister();
  }

  /** Returns null unless {@code attribute} is a collection whose rows the session has read. */
  static @Nullable CollectionRefresh of(SessionImplementor session, @Nullable Object attribute) {
    var context = session.getPersistenceContextInternal();
    PersistentCollection<?> collection =
        attribute instanceof PersistentCollection<?> wrapper
            ? wrapper
            : attribute == null ? null : context.getCollectionHolder(attribute);
    CollectionEntry entry =
        collection == null || !collection.wasInitialized()
            ? null
            : context.getCollectionEntry(collection);
    return collection == null || entry == null || entry.getLoadedPersister() == null
        ? null
        : new CollectionRefresh(session, collection, entry);
  }

  /** Whether {@code contents} differ from the rows that the session read or last flushed. */
  boolean differsFromLoaded(@Nullable Object contents) {
    return !toKey(contents).equals(toKey(getLoadedContents()));
  }

  /** An array has a fixed length, and Hibernate does not expose the row ids of an id bag. */
  boolean isReplaceable() {
    return !persister.isArray() && !(collection instanceof PersistentIdentifierBag);
  }

  /** Whether the caller's additions and removals can be applied to other contents. */
  boolean isMergeable() {
    return isReplaceable() && !persister.hasIndex() && persister.getElementType().isEntityType();
  }

  /** Whether refreshed attributes of the elements have changed their order or their hash codes. */
  boolean needsRebuild(Object latest) {
    if (!isMergeable() || !(collection instanceof Collection<?> elements)) {
      return false;
    }
    boolean isOrdered = persister.hasOrdering() || persister.hasManyToManyOrdering();
    return (elements instanceof Set<?> set && !set.containsAll(new ArrayList<>(set)))
        || (isOrdered && !toKeys(elements).equals(toKeys((Collection<?>) latest)));
  }

  /** Replaces the loaded contents with {@code latest}. The caller's changes stay unflushed. */
  @SuppressWarnings("unchecked") // The elements have the types of the mapping.
  void merge(Object latest) {
    if (latest instanceof Map<?, ?> latestMap) {
      var map = (Map<@Nullable Object, @Nullable Object>) collection;
      map.clear();
      latestMap.forEach(
          (key, value) -> map.put(values.copy(persister.getIndexType(), key), copyElement(value)));
      markAsLoaded();
      return;
    }
    var elements = (Collection<@Nullable Object>) collection;
    List<@Nullable Object> current = new ArrayList<>(elements);
    Set<Object> currentKeys = new HashSet<>(toKeys(current));
    Set<Object> loadedKeys = new HashSet<>(toKeys(toElements(getLoadedContents())));
    Set<Object> latestKeys = new HashSet<>(toKeys((Collection<?>) latest));
    elements.clear();
    ((Collection<?>) latest).forEach(element -> elements.add(copyElement(element)));
    markAsLoaded();
    for (Object element : new ArrayList<>(elements)) {
      if (loadedKeys.contains(toElementKey(element))
          && !currentKeys.contains(toElementKey(element))) {
        elements.remove(element);
      }
    }
    for (Object element : current) {
      if (!loadedKeys.contains(toElementKey(element))
          && !latestKeys.contains(toElementKey(element))) {
        elements.add(element);
      }
    }
  }

  /** Takes a new snapshot, so that the next flush neither writes these rows nor finds orphans. */
  private void markAsLoaded() {
    entry.postInitialize(collection, session);
    collection.clearDirty();
  }

  private Object getLoadedContents() {
    return requireNonNullElse(entry.getSnapshot(), collection.getValue());
  }

  private @Nullable Object copyElement(@Nullable Object element) {
    return values.copy(persister.getElementType(), element);
  }

  /** The snapshot of a set or an id bag is a map whose values are the elements. */
  private Object toKey(@Nullable Object contents) {
    if (contents instanceof Map<?, ?> map && persister.hasIndex()) {
      return map.entrySet().stream()
          .collect(
              toMap(
                  each -> values.toKey(persister.getIndexType(), each.getKey()),
                  each -> toElementKey(each.getValue())));
    }
    List<Object> keys = toKeys(toElements(contents));
    return persister.hasIndex() ? keys : keys.stream().collect(groupingBy(identity(), counting()));
  }

  private static Collection<?> toElements(@Nullable Object contents) {
    return switch (contents) {
      case Map<?, ?> map -> map.values();
      case Collection<?> elements -> elements;
      case null, default -> Arrays.asList(ObjectUtils.toObjectArray(contents));
    };
  }

  private List<Object> toKeys(Collection<?> elements) {
    return elements.stream().map(this::toElementKey).toList();
  }

  private Object toElementKey(@Nullable Object element) {
    return values.toKey(persister.getElementType(), element);
  }
}
