package dev.baton.bench.clients;

import dev.baton.Baton;
import dev.baton.Lease;
import java.time.Duration;
import java.util.Optional;

/** Baton with its default settings, through {@code tryAcquire}. */
public final class BatonTryLockClient implements TryLockClient {
  private final Baton baton;

  public BatonTryLockClient(String url) {
    baton = Baton.connect(url);
  }

  @Override
  public Optional<Grant> tryLock(String name) {
    return baton.tryAcquire(name).map(BatonTryLockClient::toGrant);
  }

  @Override
  public Optional<Grant> tryLock(String name, Duration wait) {
    return Optional.of(toGrant(baton.acquire(name, wait)));
  }

  private static Grant toGrant(Lease lease) {
    return new Grant(() -> !lease.isValid(), lease::close);
  }

  @Override
  public void close() {
    baton.close();
  }
}
