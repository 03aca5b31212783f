package dev.baton.internal.engine.dispatch;

import dev.baton.internal.support.AdaptiveSpinner;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;

/** A future that spins before it parks a waiting thread, as the blocking calls do. */
final class SpinWaitFuture<T extends @Nullable Object> extends CompletableFuture<T> {
  private final AdaptiveSpinner spinner;

  SpinWaitFuture(AdaptiveSpinner spinner) {
    this.spinner = spinner;
  }

  @Override
  public T join() {
    spinner.spinUntil(this::isDone);
    return super.join();
  }

  @Override
  public T get() throws InterruptedException, ExecutionException {
    spinner.spinUntil(this::isDone);
    return super.get();
  }
}
