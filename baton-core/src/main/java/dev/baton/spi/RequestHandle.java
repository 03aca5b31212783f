package dev.baton.spi;

import java.util.concurrent.CompletableFuture;

/** A request that a store has accepted. */
public interface RequestHandle {

  /**
   * Releases the grant or dequeues the request, in any state. The future completes, never
   * exceptionally, when the store has removed the request or its session has ended.
   */
  CompletableFuture<?> release();
}
