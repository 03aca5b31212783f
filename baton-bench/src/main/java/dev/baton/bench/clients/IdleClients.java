package dev.baton.bench.clients;

import static dev.baton.testkit.Await.pollWithin;

import dev.baton.Baton;
import dev.baton.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Many Baton clients that only send heartbeats. */
public final class IdleClients implements AutoCloseable {
  private final List<Baton> clients;

  /** Returns once all can acquire locks. A timeout during their start is retried. */
  public IdleClients(String url, int count) {
    clients =
        Stream.generate(() -> Baton.builder().url(url).connectInBackground()).limit(count).toList();
    for (Baton client : clients) {
      pollWithin(BatonClient.WAIT)
          .pollDelay(Duration.ZERO)
          .ignoreException(StoreUnavailableException.class)
          .untilAsserted(client::checkStore);
    }
  }

  @Override
  public void close() {
    clients.forEach(Baton::close);
  }
}
