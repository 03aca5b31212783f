package dev.baton.bench.clients;

import dev.baton.Baton;
import dev.baton.Lease;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** Baton with its default settings, through one of its interfaces. */
public abstract class BatonClient implements LockClient {
  static final Duration WAIT = Duration.ofMinutes(1);

  final Baton baton;

  private BatonClient(String url) {
    this(Baton.connect(url));
  }

  private BatonClient(Baton baton) {
    this.baton = baton;
  }

  /** Acquires, then waits for the store to confirm the release. */
  public static LockClient closing(String url) {
    return closing(Baton.connect(url));
  }

  /** Has its own namespace, because a namespace with a newer format refuses older clients. */
  public static LockClient closingAsBaseline(String url) {
    return closing(Baton.builder().url(url).namespace("older").connect());
  }

  private static LockClient closing(Baton client) {
    return new BatonClient(client) {
      @Override
      public void withLock(String name, Runnable work) {
        try (Lease lease = baton.acquire(name, WAIT)) {
          work.run();
        }
      }
    };
  }

  public static LockClient lockView(String url) {
    return new BatonClient(url) {
      @Override
      public void withLock(String name, Runnable work) {
        LockClient.runLocked(baton.lock(name), work);
      }
    };
  }

  /** The work runs on a callback thread, while the calling thread waits for the outcome. */
  public static LockClient async(String url) {
    return new BatonClient(url) {
      @Override
      public void withLock(String name, Runnable work) {
        baton
            .withLockAsync(name, WAIT, lease -> CompletableFuture.runAsync(work, Runnable::run))
            .join();
      }
    };
  }

  /** Acquires, then releases without waiting. A release that fails still fails the run. */
  public static LockClient closingAsync(String url) {
    return new BatonClient(url) {
      private final AtomicLong unconfirmed = new AtomicLong();
      private final CompletableFuture<Void> allConfirmed = new CompletableFuture<>();
      private volatile boolean closing;

      @Override
      @SuppressWarnings(
          "FutureReturnValueIgnored") // The outcome reaches close() through confirm().
      public void withLock(String name, Runnable work) {
        Lease lease = baton.acquire(name, WAIT);
        try {
          work.run();
        } finally {
          unconfirmed.incrementAndGet();
          lease.closeAsync().whenComplete((done, failure) -> confirm(failure));
        }
      }

      private void confirm(@Nullable Throwable failure) {
        if (failure != null) {
          allConfirmed.completeExceptionally(failure);
        } else if (unconfirmed.decrementAndGet() == 0 && closing) {
          allConfirmed.complete(null);
        }
      }

      @Override
      public void close() {
        closing = true;
        try {
          if (unconfirmed.get() > 0) {
            allConfirmed.join();
          }
        } finally {
          super.close();
        }
      }
    };
  }

  @Override
  public HeldLocks hold(String prefix, int count) {
    return HeldLocks.acquireAll(baton, prefix, count);
  }

  @Override
  public Primitives primitives() {
    return new BatonPrimitives(baton);
  }

  @Override
  public void close() {
    baton.close();
  }
}
