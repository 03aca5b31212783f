package dev.baton.redis.internal.quorum;

import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Futures;
import dev.baton.internal.support.OutageReporter;
import dev.baton.internal.support.Uninterruptibles;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.script.ShardLockState;
import dev.baton.redis.internal.store.RedisStore;
import dev.baton.spi.LockStore;
import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.RequestHandle;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Locks on a majority of independent servers. Each is a {@link RedisStore} with its own session,
 * recovery and grace period. {@link QuorumRequest} describes the protocol.
 */
public final class QuorumStore implements LockStore, QuorumRequest.Host {

  private static final String CURSOR_COMPLETE = "complete";
  private static final String CURSOR_EXCLUDED = "excluded";

  private final RedisConfig config;
  private final OutageReporter duplicateServerReporter =
      new OutageReporter(LoggerFactory.getLogger(QuorumStore.class));
  private final NodeHealthTracker nodes;
  private final Set<PeriodicCheck> periodicChecks = ConcurrentHashMap.newKeySet();
  private final Map<String, QuorumRequest> undecidedByName = new ConcurrentHashMap<>();

  public QuorumStore(RedisConfig config, ScheduledExecutorService timer) {
    this.config = config;
    this.nodes = new NodeHealthTracker(config, timer);
    DaemonThreads.scheduleRepeating(
        timer, config.store().heartbeat().dividedBy(10), this::checkTimeouts);
  }

  @Override
  public void awaitReady() throws InterruptedException {
    Futures.awaitOrThrowOutage(
        combineReplies(mapNodes(store -> store.getOnlyShard().getReadyFuture())));
    StoreUnavailableException duplicateServer = nodes.findDuplicateServer();
    if (duplicateServer != null) {
      throw new IllegalArgumentException(duplicateServer.getMessage());
    }
    nodes.refreshHealth();
  }

  @Override
  public RequestHandle request(Request request, Request.Listener listener) {
    QuorumRequest quorumRequest = new QuorumRequest(nodes, request, listener, this);
    undecidedByName.put(request.name(), quorumRequest);
    quorumRequest.start();
    periodicChecks.add(quorumRequest);
    return () -> {
      periodicChecks.remove(quorumRequest);
      return combineReplies(quorumRequest.release());
    };
  }

  @Override
  public void checkSupports(Mode mode) {
    if (mode.kind() == Mode.Kind.PERMITS) {
      throw new UnsupportedOperationException(
          "A Redis quorum has no semaphores: each node could respect the capacity while different"
              + " majorities grant more permits in total. Use another topology or store for semaphores.");
    }
  }

  private CompletableFuture<List<Holder>> inspect(String name) {
    StoreUnavailableException duplicateServer = nodes.findDuplicateServer();
    if (duplicateServer != null) {
      return CompletableFuture.failedFuture(duplicateServer);
    }
    CompletableFuture<List<Holder>> holders = new CompletableFuture<>();
    inspectInto(holders, name, undecidedByName.get(name), true);
    return holders;
  }

  /**
   * The cursor joins one cursor per node. A node that misses a page is excluded from later pages.
   */
  private CompletableFuture<Page> list(String prefix, String cursor) {
    List<String> cursors =
        cursor.isEmpty() ? Collections.nCopies(nodes.size(), "") : List.of(cursor.split(","));
    List<CompletableFuture<Page>> replies = new ArrayList<>();
    for (int nodeIndex = 0; nodeIndex < nodes.size(); nodeIndex++) {
      replies.add(
          switch (cursors.get(nodeIndex)) {
            case CURSOR_COMPLETE -> CompletableFuture.completedFuture(new Page(List.of(), ""));
            case CURSOR_EXCLUDED -> CompletableFuture.failedFuture(nodes.newOutageException());
            default ->
                nodes
                    .getStores()
                    .get(nodeIndex)
                    .execute(new StoreQuery.ListLocks(prefix, cursors.get(nodeIndex)));
          });
    }
    return combineReplies(replies).thenApply(_ -> mergePages(getResultsByNode(replies)));
  }

  /** One node is enough to notify the holder. */
  private CompletableFuture<Boolean> revoke(String name, long token) {
    return queryAllNodes(store -> store.execute(new StoreQuery.Revoke(name, token)))
        .thenApply(results -> results.contains(true));
  }

  private CompletableFuture<Optional<VersionedRecord>> readRecord(String name) {
    return queryAllNodes(store -> store.execute(new StoreQuery.ReadRecord(name)))
        .thenApply(records ->
            records.stream()
                .flatMap(Optional::stream)
                .max(Comparator.comparingLong(VersionedRecord::version)));
  }

  private CompletableFuture<Boolean> writeRecord(
      String name, long version, String text, Duration keep) {
    return queryAllNodes(
            store -> store.execute(new StoreQuery.WriteRecord(name, version, text, keep)))
        .thenApply(written -> !written.contains(false));
  }

  @Override
  public <T> CompletableFuture<T> execute(StoreQuery<T> query) {
    return query.castFuture(
        switch (query) {
          case StoreQuery.Inspect(String name) -> inspect(name);
          case StoreQuery.ListLocks(String prefix, String cursor) -> list(prefix, cursor);
          case StoreQuery.Revoke(String name, long token) -> revoke(name, token);
          case StoreQuery.ReadRecord(String name) -> readRecord(name);
          case StoreQuery.WriteRecord write ->
              writeRecord(write.name(), write.version(), write.text(), write.retention());
        });
  }

  @Override
  public void flush() {
    nodes.flush();
  }

  @Override
  public StoreUnavailableException getOutage() {
    return nodes.newOutageException();
  }

  @Override
  public void close() {
    Uninterruptibles.awaitCompletion(
        combineReplies(mapNodes(RedisStore::beginShutdown)), config.store().storeTimeout());
    nodes.getStores().forEach(RedisStore::disconnect);
  }

  /**
   * Repeats the inspection while {@code localRequest} makes progress. Otherwise the caller would
   * report a lock as busy that this process is about to get.
   */
  private void inspectInto(
      CompletableFuture<List<Holder>> holders,
      String name,
      @Nullable QuorumRequest localRequest,
      boolean waitExpired) {
    int version = localRequest == null ? 0 : localRequest.getVersion();
    List<CompletableFuture<ShardLockState>> replies =
        mapNodes(store -> store.getOnlyShard().inspect(name));
    var _ =
        combineReplies(replies)
            .whenComplete((_, failure) -> {
              nodes.refreshHealth();
              List<@Nullable ShardLockState> states = getResultsByNode(replies);
              if (failure instanceof StoreUnavailableException outage) {
                holders.completeExceptionally(outage);
                if (localRequest != null) {
                  localRequest.handleInspectionFailure(outage);
                }
              } else if (localRequest != null
                  && localRequest.handleInspection(states, version, waitExpired)) {
                inspectInto(holders, name, localRequest, waitExpired);
              } else {
                holders.complete(findOtherHolder(states, localRequest));
              }
            });
  }

  /** Returns the holder whose process most nodes report, even if it has no majority. */
  private static List<Holder> findOtherHolder(
      List<@Nullable ShardLockState> replies, @Nullable QuorumRequest localRequest) {
    List<Holder> reportedHolders = new ArrayList<>();
    for (int nodeIndex = 0; nodeIndex < replies.size(); nodeIndex++) {
      ShardLockState state = replies.get(nodeIndex);
      if (state != null && (localRequest == null || !localRequest.isHeldOn(nodeIndex))) {
        reportedHolders.addAll(state.holders());
      }
    }
    Comparator<Holder> byNodeCount =
        Comparator.comparingLong(holder ->
            reportedHolders.stream()
                .filter(other -> other.pid() == holder.pid() && other.host().equals(holder.host()))
                .count());
    return reportedHolders.stream().max(byNodeCount.thenComparing(Holder::age)).stream().toList();
  }

  private static Page mergePages(List<@Nullable Page> pages) {
    List<LockState> locks = new ArrayList<>();
    List<String> cursors = new ArrayList<>();
    boolean hasMore = false;
    for (Page page : pages) {
      locks.addAll(page == null ? List.of() : page.locks());
      cursors.add(
          page == null ? CURSOR_EXCLUDED : page.next().isEmpty() ? CURSOR_COMPLETE : page.next());
      hasMore |= page != null && !page.next().isEmpty();
    }
    return new Page(locks, hasMore ? String.join(",", cursors) : "");
  }

  /** Returns the results of at least a majority of the nodes. */
  private <T> CompletableFuture<List<T>> queryAllNodes(
      Function<RedisStore, CompletableFuture<T>> call) {
    List<CompletableFuture<T>> replies = mapNodes(call);
    return combineReplies(replies)
        .thenApply(_ -> getResultsByNode(replies).stream().filter(Objects::nonNull).toList());
  }

  /** The list has null for a node that has failed or has not replied. */
  private static <T> List<@Nullable T> getResultsByNode(List<CompletableFuture<T>> replies) {
    List<@Nullable T> results = new ArrayList<>();
    for (CompletableFuture<T> reply : replies) {
      results.add(reply.state() == Future.State.SUCCESS ? reply.resultNow() : null);
    }
    return results;
  }

  private CompletableFuture<Boolean> combineReplies(List<? extends CompletableFuture<?>> replies) {
    QuorumFuture quorumFuture = new QuorumFuture(nodes, replies);
    periodicChecks.add(quorumFuture);
    CompletableFuture<Boolean> result = quorumFuture.start();
    var _ = result.whenComplete((_, _) -> periodicChecks.remove(quorumFuture));
    return result;
  }

  private <T> List<T> mapNodes(Function<RedisStore, T> call) {
    return nodes.getStores().stream().map(call).toList();
  }

  @Override
  public void inspectAllNodes(QuorumRequest request) {
    inspectInto(new CompletableFuture<>(), request.getLockName(), request, false);
  }

  @Override
  public void handleDecided(QuorumRequest request) {
    undecidedByName.remove(request.getLockName(), request);
  }

  @Override
  public void stopPeriodicChecks(QuorumRequest request) {
    periodicChecks.remove(request);
  }

  private void checkTimeouts() {
    StoreUnavailableException duplicateServer = nodes.findDuplicateServer();
    if (duplicateServer != null) {
      duplicateServerReporter.reportOutage("{}", String.valueOf(duplicateServer.getMessage()));
    }
    nodes.refreshHealth();
    periodicChecks.forEach(PeriodicCheck::checkTimeouts);
    flush();
  }
}
