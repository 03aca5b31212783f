package dev.baton.spring.internal.transaction;

import dev.baton.Lease;
import dev.baton.LockLostException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A caller's {@link Lease} on shared leases. Closing it leaves them to an open transaction. */
final class LeaseHandle implements Lease {
  private final List<SharedLease> parts;
  private final DatabaseScope scope;
  private final Lease view;
  private final SharedLeasePool pool;
  private final AtomicBoolean closed = new AtomicBoolean();
  private volatile boolean closedWhileValid;

  /** Takes over one user of each of {@code parts}, which are sorted by name. */
  LeaseHandle(List<SharedLease> parts, DatabaseScope scope, SharedLeasePool pool) {
    this.pool = pool;
    this.parts = parts;
    this.scope = scope;
    this.view =
        parts.size() == 1
            ? parts.getFirst().getLease()
            : LeaseView.of(parts.stream().map(SharedLease::getLease).toList());
  }

  @Override
  public String name() {
    return view.name();
  }

  @Override
  public List<String> names() {
    return view.names();
  }

  @Override
  public Lease of(String name) {
    Lease part = view.of(name);
    return parts.size() == 1 ? this : part;
  }

  @Override
  public long token() {
    return view.token();
  }

  @Override
  public boolean isValid() {
    return !closed.get() && view.isValid();
  }

  @Override
  public void ensureValid() {
    view.ensureValid();
    if (closed.get()) {
      throw new LockLostException(this + " has been closed. Keep it open until the work is done.");
    }
  }

  @Override
  public void onLost(Runnable action) {
    // A transaction may keep the lease, and lose it, after this handle has been closed.
    view.onLost(
        action == null
            ? action
            : () -> {
              if (!closedWhileValid) {
                action.run();
              }
            });
  }

  @Override
  public void close() {
    LockLostException loss = closed.getAndSet(true) ? null : releaseParts(Lease::release);
    if (loss != null) {
      throw loss;
    }
  }

  @Override
  public boolean release() {
    return !closed.getAndSet(true) && releaseParts(Lease::release) == null;
  }

  @Override
  public CompletableFuture<Void> closeAsync() {
    List<CompletableFuture<?>> releases = new ArrayList<>(1);
    LockLostException loss =
        closed.getAndSet(true) ? null : releaseParts(lease -> releases.add(lease.closeAsync()));
    CompletableFuture<Void> result = new CompletableFuture<>();
    var _ =
        CompletableFuture.allOf(releases.toArray(CompletableFuture<?>[]::new))
            .handle((_, _) ->
                loss == null ? result.complete(null) : result.completeExceptionally(loss));
    return result;
  }

  @Override
  public String toString() {
    return view.toString();
  }

  /** Returns the loss if the lease had expired before this call. */
  private @Nullable LockLostException releaseParts(Consumer<Lease> release) {
    LockLostException loss = LeaseView.findLoss(view);
    closedWhileValid = loss == null;
    TransactionLocks transaction = TransactionLocks.getCurrent(scope);
    for (SharedLease part : parts) {
      pool.retain(part, transaction);
      Lease unused = part.removeUser();
      if (unused != null) {
        release.accept(unused);
      }
    }
    return loss;
  }
}
