package dev.baton.zookeeper.internal.client;

import dev.baton.internal.support.Ticker;
import dev.baton.internal.support.Uninterruptibles;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Collection;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;

/**
 * After a connection loss, tries each server without a delay, and pauses only between later passes.
 * ZooKeeper's own delays are up to 2 s per attempt, during which a holder cannot renew its lease.
 *
 * <p>This depends on an internal detail: after {@link #next}, the client's send thread sleeps for
 * up to 1 s, interruptibly. No setting shortens that sleep, so {@link #next} sets the interrupt
 * flag.
 */
final class FastReconnectHostProvider implements HostProvider {
  private static final int MIN_ATTEMPTS_PER_SESSION_TIMEOUT = 4;

  private final HostProvider delegate;
  private final Duration maxPause;
  private volatile long connectedAtNanos = Ticker.SYSTEM.nanoTime();

  // Confined to the client's send thread.
  private int attemptCount;
  private boolean clientSleepsBeforeConnect;

  FastReconnectHostProvider(String connectString, Duration maxPause) {
    this.delegate =
        new StaticHostProvider(new ConnectStringParser(connectString).getServerAddresses());
    this.maxPause = maxPause;
  }

  @Override
  public InetSocketAddress next(long spinDelay) {
    // If the flag is still set, no sleep consumed it, and it made the previous attempt fail.
    clientSleepsBeforeConnect &= !Thread.interrupted();
    if (attemptCount > 0 && attemptCount % delegate.size() == 0) {
      long maxNanos = maxPause.toNanos();
      Uninterruptibles.await(() -> {
        TimeUnit.NANOSECONDS.sleep(ThreadLocalRandom.current().nextLong(maxNanos / 2, maxNanos));
        return true;
      });
    }
    attemptCount++;
    InetSocketAddress host = delegate.next(0);
    if (clientSleepsBeforeConnect) {
      Thread.currentThread().interrupt();
    }
    return host;
  }

  @Override
  public void onConnected() {
    connectedAtNanos = Ticker.SYSTEM.nanoTime();
    attemptCount = 0;
    clientSleepsBeforeConnect = true;
    delegate.onConnected();
  }

  Duration getConnectionAge() {
    return Duration.ofNanos(Ticker.SYSTEM.nanoTime() - connectedAtNanos);
  }

  /**
   * The client's connect timeout is the session timeout divided by this value. A starting server
   * can accept a connection and never respond, and that attempt must not take a whole lease.
   */
  @Override
  public int size() {
    return Math.max(delegate.size(), MIN_ATTEMPTS_PER_SESSION_TIMEOUT);
  }

  @Override
  public boolean updateServerList(
      Collection<InetSocketAddress> servers, InetSocketAddress currentHost) {
    return delegate.updateServerList(servers, currentHost);
  }
}
