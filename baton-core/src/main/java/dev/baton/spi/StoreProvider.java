package dev.baton.spi;

import java.util.Set;

/** Opens one kind of store from its URL. Found with {@link java.util.ServiceLoader}. */
public interface StoreProvider extends Store {

  /** Returns the supported URL schemes, in lower case and without the colon. */
  Set<String> schemes();
}
