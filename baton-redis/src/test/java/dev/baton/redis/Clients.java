package dev.baton.redis;

import static dev.baton.testkit.Timeouts.SHORT_LEASE;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** Connects the clients of one test, and closes them without waiting for their holders. */
final class Clients implements AutoCloseable {
  private final List<Baton> connected = new ArrayList<>();

  static BatonBuilder builder(String url) {
    return builderWithDefaultLease(url).lease(SHORT_LEASE);
  }

  /** For a test in which no lease expires. A short lease also shortens the socket timeout. */
  static BatonBuilder builderWithDefaultLease(String url) {
    return Baton.builder().url(url).closeTimeout(Duration.ZERO);
  }

  Baton connect(String url) {
    return connect(builder(url));
  }

  Baton connect(BatonBuilder builder) {
    Baton baton = builder.connect();
    connected.add(baton);
    return baton;
  }

  @Override
  public void close() {
    connected.forEach(Baton::close);
  }
}
