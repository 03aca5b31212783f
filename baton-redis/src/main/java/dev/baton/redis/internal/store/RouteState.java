package dev.baton.redis.internal.store;

import dev.baton.redis.internal.transport.Pipeline;
import java.time.Duration;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** A shard's route, and whether its confirmation is recent enough. The shard's lock guards it. */
final class RouteState {
  private final long validityNanos;
  private volatile @Nullable Route route;
  private OptionalLong invalidatedAtNanos = OptionalLong.empty();

  RouteState(Duration validityPeriod) {
    this.validityNanos = validityPeriod.toNanos();
  }

  /** Thread-safe. */
  @Nullable Pipeline getPipeline() {
    Route current = route;
    return current == null ? null : current.pipeline();
  }

  /** Returns whether the destination has changed, so that batches in flight must be requeued. */
  boolean setRoute(@Nullable Route next) {
    Route previous = route;
    route = next;
    return previous == null
        || next == null
        || !previous.pipeline().equals(next.pipeline())
        || previous.requiresAsking() != next.requiresAsking();
  }

  /** Makes the route unusable until a confirmation that starts after {@code nowNanos}. */
  void invalidate(long nowNanos) {
    invalidatedAtNanos = OptionalLong.of(nowNanos);
  }

  /** Returns the route if it uses {@code pipeline} and needs no new confirmation. */
  @Nullable Route findUsableRoute(Pipeline pipeline, long nowNanos) {
    Route current = route;
    return current != null
            && current.pipeline().equals(pipeline)
            && !needsConfirmation(current, nowNanos)
        ? current
        : null;
  }

  private boolean needsConfirmation(Route current, long nowNanos) {
    if (current.confirmedAtNanos().isEmpty()) {
      return false;
    }
    long confirmedAtNanos = current.confirmedAtNanos().getAsLong();
    return nowNanos - confirmedAtNanos >= validityNanos
        || (invalidatedAtNanos.isPresent()
            && confirmedAtNanos - invalidatedAtNanos.getAsLong() <= 0);
  }
}
