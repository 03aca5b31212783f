package dev.baton.spring.internal.persistence;

import java.util.ArrayList;
import java.util.List;

/** The changes to all entities of a session, which are applied only if none has a conflict. */
final class RefreshPlan {
  private final List<Runnable> attributeChanges = new ArrayList<>();
  private final List<Runnable> collectionChanges = new ArrayList<>();

  void addAttributeChange(Runnable change) {
    attributeChanges.add(change);
  }

  void addCollectionChange(Runnable change) {
    collectionChanges.add(change);
  }

  boolean hasAttributeChanges() {
    return !attributeChanges.isEmpty();
  }

  void apply() {
    attributeChanges.forEach(Runnable::run);
    // Last, because the order and the hash codes of elements depend on their attributes.
    collectionChanges.forEach(Runnable::run);
  }
}
