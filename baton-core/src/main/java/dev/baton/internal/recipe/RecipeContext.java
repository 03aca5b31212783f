package dev.baton.internal.recipe;

import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.dispatch.QueryExecutor;
import dev.baton.internal.engine.queue.LockTable;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreSettings;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The parts of a client that elections and jobs use.
 *
 * @param clientId distinguishes this client in job records
 * @param deferredCalls by the name of the job's lock
 */
public record RecipeContext(
    String clientId,
    LockTable table,
    LockStore store,
    QueryExecutor queries,
    Dispatcher dispatcher,
    StoreSettings settings,
    ObservedRecords observedRecords,
    Map<String, DeferredCall> deferredCalls) {

  public RecipeContext(
      String clientId,
      LockTable table,
      LockStore store,
      QueryExecutor queries,
      Dispatcher dispatcher,
      StoreSettings settings) {
    this(
        clientId,
        table,
        store,
        queries,
        dispatcher,
        settings,
        new ObservedRecords(),
        new ConcurrentHashMap<>());
  }
}
