package dev.baton.internal.engine;

import static java.util.function.BinaryOperator.maxBy;

import dev.baton.Baton;
import dev.baton.Election;
import dev.baton.JobRun;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.LockState;
import dev.baton.Locker;
import dev.baton.Snapshot;
import dev.baton.StoreUnavailableException;
import dev.baton.Tick;
import dev.baton.internal.engine.dispatch.Dispatcher;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.internal.engine.dispatch.QueryExecutor;
import dev.baton.internal.engine.errors.LockExceptions;
import dev.baton.internal.engine.errors.Preconditions;
import dev.baton.internal.engine.queue.LockTable;
import dev.baton.internal.migration.DualLockStore;
import dev.baton.internal.recipe.JobRunner;
import dev.baton.internal.recipe.LeaderElection;
import dev.baton.internal.recipe.RecipeContext;
import dev.baton.internal.support.AsyncLogger;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.ManagedClient;
import dev.baton.internal.support.ProcessId;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Store;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The {@link Baton} for every store: its entry points and its life cycle. */
public final class DefaultBaton implements Baton, ManagedClient {
  private final Duration closeTimeout;
  private final ScheduledExecutorService timer;
  private final Dispatcher dispatcher;
  private final LockStore store;
  private final QueryExecutor queries;
  private final LockTable table;
  private final RecipeContext recipeContext;
  private final ReentrantHolds holds = new ReentrantHolds(Thread::isAlive);
  private final Set<LeaderElection> elections = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean closeStarted = new AtomicBoolean();
  private final CompletableFuture<Void> closed = new CompletableFuture<>();

  /** Opens the store without waiting for it. */
  public DefaultBaton(
      Store provider, StoreSettings storeSettings, EngineSettings settings, EngineRuntime runtime) {
    AsyncLogger.initialize();
    // Resolves the host name now, so that slow DNS cannot time out the store's first call.
    var _ = ProcessId.current();
    closeTimeout = settings.closeTimeout();
    timer = runtime.timer();
    dispatcher = new Dispatcher(runtime, settings.listeners());
    LockStore opened = provider.open(storeSettings, timer);
    store =
        settings.oldLocks() == null
            ? opened
            : new DualLockStore(opened, settings.oldLocks(), storeSettings, runtime.callbacks());
    Duration storeTimeout = storeSettings.storeTimeout();
    queries = new QueryExecutor(store, storeTimeout, timer::isShutdown);
    table =
        new LockTable(store, dispatcher, storeTimeout, settings.warnAfter(), settings.maxHold());
    String clientId = Integer.toHexString(ThreadLocalRandom.current().nextInt());
    recipeContext = new RecipeContext(clientId, table, store, queries, dispatcher, storeSettings);
    DaemonThreads.scheduleRepeating(
        timer,
        storeSettings.heartbeat(),
        new Housekeeper(table, holds, runtime.callbacks())::start);
  }

  /** Returns this client once its store can grant locks, or closes it and throws. */
  public Baton awaitReady() {
    StoreUnavailableException outage = awaitReadyOrOutage();
    if (outage != null) {
      close();
      throw outage;
    }
    return this;
  }

  @Override
  public @Nullable StoreUnavailableException awaitReadyOrOutage() {
    try {
      store.awaitReady();
      return null;
    } catch (StoreUnavailableException outage) {
      return outage;
    } catch (InterruptedException _) {
      close();
      Thread.currentThread().interrupt();
      throw new LockInterruptedException("Interrupted while connecting to the lock store");
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  @Override
  public Lease acquire(String name, Duration wait) {
    return newLocker(name).acquire(wait);
  }

  @Override
  public Optional<Lease> tryAcquire(String name) {
    return newLocker(name).tryAcquire();
  }

  @Override
  public CompletableFuture<Lease> acquireAsync(String name, Duration wait) {
    return newLocker(name).acquireAsync(wait);
  }

  @Override
  public <T extends @Nullable Object, E extends Exception> T withLock(
      String name, Duration wait, Work<T, E> work) throws E {
    return newLocker(name).withLock(wait, work);
  }

  @Override
  public <T extends @Nullable Object> CompletableFuture<T> withLockAsync(
      String name, Duration wait, Function<Lease, ? extends CompletionStage<T>> work) {
    return newLocker(name).withLockAsync(wait, work);
  }

  @Override
  public Lock lock(String name) {
    return newLocker(name).asLock();
  }

  @Override
  public ReadWriteLock readWriteLock(String name) {
    return new ReadWriteView(newLocker(name).read().asLock(), lock(name));
  }

  @Override
  public Locker on(Collection<String> names) {
    return new DefaultLocker(
        Preconditions.validateNames(names), Mode.EXCLUSIVE, table, holds, dispatcher);
  }

  @Override
  public Election elect(String name, Consumer<Lease> elected, Runnable revoked) {
    LeaderElection election =
        new LeaderElection(
            Preconditions.validateName(name),
            Preconditions.requireArgument("elected", elected),
            Preconditions.requireArgument("revoked", revoked),
            closeTimeout,
            recipeContext);
    // Registered first, because its elected callback can call close() before campaign() returns.
    elections.add(election);
    try {
      election.campaign();
    } catch (RuntimeException e) {
      elections.remove(election);
      throw e;
    }
    var _ = election.getFinishedFuture().thenRun(() -> elections.remove(election));
    if (closeStarted.get()) {
      election.resign();
    }
    return election;
  }

  @Override
  public <E extends Exception> JobRun.Outcome runOnce(String name, Tick tick, Job<E> job) throws E {
    return new JobRunner(name, tick, recipeContext).run(Preconditions.requireArgument("job", job));
  }

  @Override
  public Optional<JobRun> lastRun(String name) {
    return JobRunner.readLastRun(name, queries);
  }

  @Override
  public List<LockState> list(String prefix) {
    if (!Preconditions.requireArgument("prefix", prefix).isEmpty()) {
      Preconditions.validateName(prefix);
    }
    Map<String, LockState> locks = new TreeMap<>();
    String cursor = "";
    do {
      LockStore.Page page = queries.execute(new StoreQuery.ListLocks(prefix, cursor));
      // A scan can repeat a lock. Each quorum node lists it too, but only one has its waiters.
      for (LockState lock : page.locks()) {
        locks.merge(lock.name(), lock, maxBy(Comparator.comparingInt(LockState::waiters)));
      }
      cursor = page.next();
    } while (!cursor.isEmpty());
    return List.copyOf(locks.values());
  }

  @Override
  public boolean breakLock(String name, long token) {
    return queries.execute(new StoreQuery.Revoke(Preconditions.validateName(name), token));
  }

  @Override
  public Snapshot snapshot() {
    return table.createSnapshot(getElections());
  }

  @Override
  public boolean hasHoldersOrWaiters() {
    return table.hasHoldersOrWaiters();
  }

  @Override
  public List<Election> getElections() {
    return elections.stream()
        .sorted(Comparator.comparing(Election::name))
        .map(Election.class::cast)
        .toList();
  }

  @Override
  public void checkStore() {
    if (closeStarted.get()) {
      throw LockExceptions.newClosed();
    }
    queries.checkAvailability();
  }

  @Override
  public void close() {
    if (closeStarted.getAndSet(true)) {
      // The first call may be waiting for a lease that is released when this callback returns.
      if (!dispatcher.getCallbacks().isCallbackThread()) {
        closed.join();
      }
      return;
    }
    elections.forEach(LeaderElection::resign);
    CompletableFuture<?> drained = table.beginShutdown();
    if (elections.stream().anyMatch(LeaderElection::isInCallback)) {
      // The term's lease is released only after the calling callback has returned.
      dispatcher.getCallbacks().execute(() -> finishClose(drained));
    } else {
      finishClose(drained);
    }
  }

  private void finishClose(CompletableFuture<?> drained) {
    try {
      Uninterruptibles.awaitCompletion(drained, closeTimeout);
      table.orphanHolders(
          "its Baton was closed, and it was still open "
              + Durations.format(closeTimeout)
              + " later");
      store.close();
    } finally {
      timer.shutdownNow();
      closed.complete(null);
    }
  }

  private Locker newLocker(String name) {
    return on(Collections.singletonList(name));
  }

  private record ReadWriteView(Lock readLock, Lock writeLock) implements ReadWriteLock {}
}
