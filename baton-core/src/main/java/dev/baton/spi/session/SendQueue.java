package dev.baton.spi.session;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The operations without a result, in execution order: batches in flight, then the unsent. During a
 * recovery, those that need complete lock state are deferred, and follow all others.
 */
final class SendQueue {
  private final Deque<Batch> inFlight = new ArrayDeque<>();
  private SequencedSet<PendingOperation> unsent = new LinkedHashSet<>();
  private SequencedSet<PendingOperation> deferred = new LinkedHashSet<>();
  private boolean deferring;
  private volatile boolean mayHaveUnsent;
  private boolean closeInFlight;

  /** An operation that is already unsent keeps its position. */
  void add(PendingOperation operation) {
    if (deferring && operation.needsCompleteState()) {
      deferred.add(operation);
      return;
    }
    if (deferring) {
      deferred.remove(operation);
    }
    unsent.add(operation);
    mayHaveUnsent = true;
  }

  void remove(PendingOperation operation) {
    unsent.remove(operation);
    if (deferring) {
      deferred.remove(operation);
    }
  }

  /** No batch may be in flight. */
  void startDeferring() {
    deferring = true;
    requeueInFlight(List.of());
  }

  void stopDeferring() {
    deferring = false;
    deferred.forEach(this::add);
    deferred.clear();
  }

  boolean isDeferring() {
    return deferring;
  }

  List<PendingOperation> getDeferred() {
    return List.copyOf(deferred);
  }

  /** Makes {@link #mayHaveUnsent} true for a command that is created with its batch. */
  void signalUnsent() {
    mayHaveUnsent = true;
  }

  /** Thread-safe. */
  boolean mayHaveUnsent() {
    return mayHaveUnsent;
  }

  int getUnsentCount() {
    return unsent.size();
  }

  List<Command> getUnsentCommands() {
    return unsent.stream().map(PendingOperation::toCommand).toList();
  }

  boolean hasInFlight() {
    return !inFlight.isEmpty();
  }

  boolean isCloseInFlight() {
    return closeInFlight;
  }

  /**
   * Moves the operations that {@code limit} selects into a new batch in flight.
   *
   * @param close if not null, supplies a command to append if no operation remains unsent
   */
  Batch startBatch(
      Batch.Header header, BatchLimit limit, @Nullable Supplier<Command.CloseSession> close) {
    int capacity = Math.min(limit.maxCommands(), unsent.size());
    List<Command> commands = new ArrayList<>(capacity);
    List<PendingOperation> operations = new ArrayList<>(capacity);
    Batch batch = new Batch(header, commands, operations);
    Iterator<PendingOperation> iterator = unsent.iterator();
    while (iterator.hasNext() && commands.size() < capacity) {
      PendingOperation operation = iterator.next();
      Command command = operation.toCommand();
      if (!limit.isEligible().test(command)) {
        continue;
      }
      if (!limit.hasCapacityFor().test(command)) {
        break;
      }
      iterator.remove();
      if (operation instanceof RequestEntry entry) {
        entry.sent = true;
      }
      commands.add(command);
      operations.add(operation);
    }
    if (close != null && unsent.isEmpty() && commands.size() < limit.maxCommands()) {
      commands.add(close.get());
      operations.add(new PendingCommand(commands.getLast()));
      closeInFlight = true;
    }
    mayHaveUnsent = !unsent.isEmpty() || (close != null && !closeInFlight);
    inFlight.add(batch);
    return batch;
  }

  /** Returns whether {@code batch} is the oldest in flight. False once it has been requeued. */
  boolean isAwaitingResult(Batch batch) {
    return batch.equals(inFlight.peek());
  }

  void completeOldestBatch() {
    inFlight.remove();
  }

  /** Makes the order: {@code first}, the operations in flight, the unsent operations. */
  void requeueInFlight(Collection<? extends PendingOperation> first) {
    SequencedSet<PendingOperation> requeued = new LinkedHashSet<>(first);
    inFlight.forEach(batch -> requeued.addAll(batch.operations));
    requeued.addAll(unsent);
    requeued.addAll(deferred);
    requeued.removeIf(operation -> !operation.needsResult());
    if (deferring) {
      deferred = new LinkedHashSet<>(requeued);
      deferred.removeIf(operation -> !operation.needsCompleteState());
      requeued.removeIf(PendingOperation::needsCompleteState);
    }
    inFlight.clear();
    unsent = requeued;
    mayHaveUnsent = !unsent.isEmpty() || closeInFlight;
    closeInFlight = false;
  }

  /** Removes the unsent queries, and returns them. */
  List<PendingCommand> removeUnsentQueries() {
    List<PendingCommand> queries = new ArrayList<>();
    for (SequencedSet<PendingOperation> operations : List.of(unsent, deferred)) {
      for (PendingOperation operation : operations) {
        if (operation instanceof PendingCommand command && command.isQuery()) {
          queries.add(command);
        }
      }
    }
    queries.forEach(this::remove);
    return queries;
  }
}
