package dev.baton.demo;

import dev.baton.demo.HolderLocator.NodeSample;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicBoolean;

/** Injects one fault at a time, and logs its effects until the cluster has recovered. */
final class FaultInjector {
  private static final Duration SEARCH_TIMEOUT = Duration.ofSeconds(10);
  private static final String STOCK_IS_LOST =
      " A lock cannot restore data: unless a running sale wrote the stock again, it is now 0. A new sale restocks.";

  private final Cluster cluster;
  private final EventLog eventLog;
  private final long leaseSeconds;
  private final Duration suspension;
  private final AtomicBoolean active = new AtomicBoolean();
  private volatile boolean inGracePeriod;

  FaultInjector(Cluster cluster, EventLog eventLog) {
    this.cluster = cluster;
    this.eventLog = eventLog;
    this.leaseSeconds = cluster.getConfig().lease().toSeconds();
    this.suspension = Duration.ofSeconds(leaseSeconds + 3);
  }

  boolean isActive() {
    return active.get();
  }

  boolean isInGracePeriod() {
    return inGracePeriod;
  }

  void killHolder() throws IOException, InterruptedException {
    inject(() -> {
      ShopNode node = suspendHolder();
      eventLog.append(
          "kill",
          "Killed node %d while it held the lock. No node can sell until its %d s lease expires, so buyers get 503 and retry."
              .formatted(node.getNumber(), leaseSeconds));
      node.kill();
      return this::logNextHolder;
    });
  }

  void suspendHolderPastLease() throws IOException, InterruptedException {
    inject(() -> {
      ShopNode node = suspendHolder();
      eventLog.append(
          "freeze",
          "Froze node %d for %d s while it held the lock, as a long GC pause would. It cannot renew its %d s lease."
              .formatted(node.getNumber(), suspension.toSeconds(), leaseSeconds));
      return injectedAt -> {
        try {
          logNextHolder(injectedAt);
          Thread.sleep(suspension.minus(measureSince(injectedAt)));
        } finally {
          node.resume();
        }
        if (node.isUp()) {
          eventLog.append(
              "resume",
              "Node %d runs again, without its lease. If another node has claimed the stock since, the fence rejects its late write and its buyer retries."
                  .formatted(node.getNumber()));
        }
      };
    });
  }

  void restartRedisEmpty(Runnable beforeRestart) throws IOException, InterruptedException {
    inject(() -> {
      cluster.restartRedisEmpty(beforeRestart);
      if (cluster.hasSeparateLockStore()) {
        eventLog.append(
            "empty Redis",
            "Restarted Redis empty: the stock is lost. The locks are in the store from --store, so they are unaffected."
                + STOCK_IS_LOST);
        return _ -> {};
      }
      inGracePeriod = true;
      eventLog.append(
          "empty Redis",
          "Restarted Redis empty: the locks and the stock are lost. Baton grants no lock until every node has reclaimed its locks, or for at most %d s."
              .formatted(leaseSeconds));
      return injectedAt -> {
        try {
          cluster.connectBaton().close();
        } finally {
          inGracePeriod = false;
        }
        eventLog.append(
            "Baton grants locks again after " + formatSince(injectedAt) + "." + STOCK_IS_LOST);
      };
    });
  }

  private ShopNode suspendHolder() throws InterruptedException {
    HolderLocator holderLocator = cluster.getHolderLocator();
    Instant start = Instant.now();
    while (measureSince(start).compareTo(SEARCH_TIMEOUT) < 0) {
      Optional<ShopNode> holder = holderLocator.suspendHolder();
      if (holder.isPresent()) {
        return holder.get();
      }
      Thread.sleep(20);
    }
    throw new DemoException(
        holderLocator.sampleNodes().stream()
            .filter(NodeSample::isUnresponsive)
            .findFirst()
            .map(node ->
                "The holder is unknown, because node " + node.number() + " does not respond.")
            .orElse("No node was found holding the lock. Try during a sale with Baton."));
  }

  private void logNextHolder(Instant injectedAt) throws InterruptedException {
    while (measureSince(injectedAt).compareTo(suspension) < 0) {
      Optional<ShopNode> holder = cluster.getHolderLocator().findHolder();
      if (holder.isPresent()) {
        eventLog.append(
            "The lock has a new holder: node %d, %s later."
                .formatted(holder.get().getNumber(), formatSince(injectedAt)));
        return;
      }
      Thread.sleep(100);
    }
    eventLog.append(
        "No other node was seen holding the lock in the next " + suspension.toSeconds() + " s.");
  }

  private void inject(Fault fault) throws IOException, InterruptedException {
    if (!active.compareAndSet(false, true)) {
      throw new DemoException("Another fault is still active.");
    }
    try {
      Recovery recovery = fault.inject();
      Instant injectedAt = Instant.now();
      Thread.startVirtualThread(() -> recover(recovery, injectedAt));
    } catch (IOException | InterruptedException | RuntimeException e) {
      active.set(false);
      throw e;
    }
  }

  private void recover(Recovery recovery, Instant injectedAt) {
    try {
      recovery.run(injectedAt);
    } catch (InterruptedException | RuntimeException e) {
      eventLog.append("The demo could not recover: " + e.getMessage());
    } finally {
      active.set(false);
    }
  }

  private static Duration measureSince(Instant start) {
    return Duration.between(start, Instant.now());
  }

  private static String formatSince(Instant start) {
    return String.format(Locale.ROOT, "%.1f s", measureSince(start).toMillis() / 1000.0);
  }

  private interface Fault {
    Recovery inject() throws IOException, InterruptedException;
  }

  private interface Recovery {
    void run(Instant injectedAt) throws InterruptedException;
  }
}
