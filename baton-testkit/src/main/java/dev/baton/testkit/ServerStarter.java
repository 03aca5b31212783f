package dev.baton.testkit;

import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Duration;
import java.util.function.Consumer;
import org.awaitility.core.ConditionFactory;

/** Starts servers, and closes one that fails to start. */
final class ServerStarter {
  interface Factory<T> {
    T create() throws IOException;
  }

  private ServerStarter() {}

  static <T> T startOrClose(Factory<T> factory, Consumer<T> awaitReady, Consumer<T> close) {
    T server;
    try {
      server = factory.create();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    try {
      awaitReady.accept(server);
      return server;
    } catch (RuntimeException e) {
      close.accept(server);
      throw e;
    }
  }

  static ConditionFactory awaitStartup(String description) {
    return await(description)
        .dontCatchUncaughtExceptions()
        .pollInSameThread()
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(20))
        .atMost(Duration.ofSeconds(60));
  }
}
