package dev.baton.spring.internal.metrics;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.JobRun.Outcome;
import dev.baton.LockListener;
import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.DaemonThreads;
import dev.baton.internal.support.Ticker;
import dev.baton.spring.BatonCustomizer;
import dev.baton.spring.internal.job.ScheduledJobs;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.EnumSet;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.context.SmartLifecycle;

/** Counts this node's calls of each job, and reads the jobs' records in the background. */
public final class JobMeters implements BatonCustomizer, MeterBinder, LockListener, SmartLifecycle {
  /** Bounds tag cardinality: names passed to runOnce are unbounded, unlike annotated methods. */
  private static final int MAX_UNDECLARED = 100;

  private static final String OTHER_JOBS = "(other)";
  private static final Duration REFRESH_INTERVAL = Duration.ofSeconds(10);

  private final CompositeMeterRegistry registries = new CompositeMeterRegistry();
  private final Map<String, LastRunGauges> gaugesByJob = new ConcurrentHashMap<>();
  private final Set<String> staleJobs = ConcurrentHashMap.newKeySet();
  private final BlockingQueue<Boolean> refreshSignal = new LinkedBlockingQueue<>(1);
  private final ScheduledJobs declaredJobs;
  private final ObjectProvider<Baton> baton;
  private int undeclaredJobCount;
  private volatile @Nullable Thread reader;

  public JobMeters(ScheduledJobs declaredJobs, ObjectProvider<Baton> baton) {
    this.declaredJobs = declaredJobs;
    this.baton = baton;
  }

  static String toTagValue(Outcome outcome) {
    return outcome.name().toLowerCase(Locale.ROOT);
  }

  @Override
  public void customize(BatonBuilder builder) {
    builder.listener(this);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    registries.add(registry);
  }

  @Override
  public void jobEnded(String name, Outcome outcome) {
    getCallCounter(trackJob(name) ? name : OTHER_JOBS, outcome).increment();
  }

  @Override
  public void start() {
    declaredJobs.names().forEach(this::trackJob);
    Baton client = baton.getObject();
    Thread thread = DaemonThreads.newThread("job-meters", () -> readRecords(client));
    reader = thread;
    thread.start();
  }

  @Override
  public void stop() {
    Thread thread = reader;
    reader = null;
    if (thread != null) {
      thread.interrupt();
    }
  }

  @Override
  public boolean isRunning() {
    return reader != null;
  }

  /** Schedules a read of the job's record. Returns false beyond {@code MAX_UNDECLARED} jobs. */
  private synchronized boolean trackJob(String job) {
    if (!gaugesByJob.containsKey(job)) {
      if (!declaredJobs.names().contains(job)) {
        if (undeclaredJobCount == MAX_UNDECLARED) {
          return false;
        }
        undeclaredJobCount++;
      }
      gaugesByJob.put(job, new LastRunGauges(job, registries));
      // A counter that appears with its first failure shows no increase to alert on.
      EnumSet.complementOf(EnumSet.of(Outcome.STARTED))
          .forEach(outcome -> getCallCounter(job, outcome));
    }
    staleJobs.add(job);
    refreshSignal.offer(true);
    return true;
  }

  private Counter getCallCounter(String job, Outcome outcome) {
    return Counter.builder("baton.job.calls")
        .description("Ticks that fired on this node, by outcome")
        .tags("name", job, "outcome", toTagValue(outcome))
        .register(registries);
  }

  private void readRecords(Baton client) {
    long nextRefreshNanos = Ticker.SYSTEM.nanoTime() + REFRESH_INTERVAL.toNanos();
    try {
      while (Thread.currentThread().equals(reader)) {
        refreshSignal.poll(nextRefreshNanos - Ticker.SYSTEM.nanoTime(), TimeUnit.NANOSECONDS);
        if (Ticker.SYSTEM.nanoTime() - nextRefreshNanos >= 0) {
          staleJobs.addAll(gaugesByJob.keySet());
          nextRefreshNanos = Ticker.SYSTEM.nanoTime() + REFRESH_INTERVAL.toNanos();
        }
        DaemonThreads.runCatching(() -> readStaleRecords(client));
      }
    } catch (InterruptedException stopped) {
      Thread.currentThread().interrupt();
    }
  }

  private void readStaleRecords(Baton client) {
    try {
      gaugesByJob.forEach((job, gauges) -> {
        if (isRunning() && staleJobs.remove(job)) {
          gauges.update(client.lastRun(job));
        }
      });
    } catch (StoreUnavailableException ignored) {
      // The gauges keep what they last read. Health and the jobs' own calls report the outage.
    }
  }
}
