package dev.baton.internal.memory;

import dev.baton.spi.LockStore;
import dev.baton.spi.StoreProvider;
import dev.baton.spi.StoreSettings;
import java.util.Set;
import java.util.concurrent.ScheduledExecutorService;

/**
 * Opens {@code memory:}, which is private to one client, and {@code memory:name}, which is shared.
 */
public final class MemoryStoreProvider implements StoreProvider {

  @Override
  public Set<String> schemes() {
    return Set.of("memory");
  }

  @Override
  public LockStore open(StoreSettings settings, ScheduledExecutorService timer) {
    String name = settings.url().substring("memory:".length()).strip();
    MemoryServer server =
        name.isEmpty() ? new MemoryServer() : MemoryServer.getShared(settings.namespace(), name);
    return new MemoryStore(server, settings);
  }
}
