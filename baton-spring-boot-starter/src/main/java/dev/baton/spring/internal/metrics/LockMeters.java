package dev.baton.spring.internal.metrics;

import dev.baton.BatonBuilder;
import dev.baton.LockListener;
import dev.baton.LockTimeoutException;
import dev.baton.StoreUnavailableException;
import dev.baton.spring.BatonCustomizer;
import dev.baton.spring.internal.lock.StageLockInvocation;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Baton's meters. Lock names are no tags, since there is no end to them. */
public final class LockMeters implements BatonCustomizer, MeterBinder, LockListener {
  private final CompositeMeterRegistry registries = new CompositeMeterRegistry();
  private final LongAdder held = new LongAdder();

  /** Made after the first registry is added: Micrometer logs a warning for the other order. */
  private volatile @Nullable Meters meters;

  @Override
  public void customize(BatonBuilder builder) {
    builder.listener(this);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    registries.add(registry);
    meters = new Meters();
    Gauge.builder("baton.held", held::sum).description("Leases held now").register(registries);
  }

  @Override
  public void acquired(String name, Duration waited) {
    held.increment();
    update(all -> all.acquired.record(waited));
  }

  @Override
  public void notAcquired(String name, Duration waited, @Nullable RuntimeException failure) {
    if (StageLockInvocation.isFirstAttempt()) {
      return;
    }
    if (failure instanceof LockTimeoutException) {
      update(all -> all.timeouts.increment());
    }
    update(all -> all.waitEndedBy(failure).record(waited));
  }

  @Override
  public void released(String name, Duration heldFor) {
    held.decrement();
    update(all -> all.hold.record(heldFor));
  }

  @Override
  public void lost(String name, Duration heldFor) {
    released(name, heldFor);
    update(all -> all.losses.increment());
  }

  private void update(Consumer<Meters> change) {
    Meters bound = meters;
    if (bound != null) {
      change.accept(bound);
    }
  }

  private final class Meters {
    final Timer acquired = waitTimer("acquired");
    final Timer busy = waitTimer("busy");
    final Timer unavailable = waitTimer("unavailable");
    final Timer cancelled = waitTimer("cancelled");
    final Timer hold =
        Timer.builder("baton.hold")
            .description("Time from grant to release or loss")
            .register(registries);
    final Counter timeouts =
        Counter.builder("baton.timeouts")
            .description("Waits that ran out on a busy lock")
            .register(registries);
    final Counter losses =
        Counter.builder("baton.losses")
            .description("Leases lost before their release")
            .register(registries);

    Timer waitEndedBy(@Nullable RuntimeException failure) {
      if (failure == null || failure instanceof LockTimeoutException) {
        return busy;
      }
      return failure instanceof StoreUnavailableException ? unavailable : cancelled;
    }

    private Timer waitTimer(String outcome) {
      return Timer.builder("baton.wait")
          .description("Time from asking for a lock to the outcome")
          .tag("outcome", outcome)
          .register(registries);
    }
  }
}
