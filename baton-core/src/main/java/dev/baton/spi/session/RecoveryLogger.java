package dev.baton.spi.session;

import dev.baton.internal.support.AsyncLogger;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Logs equal warnings once in 10 s, because the shards of a server recover together. */
final class RecoveryLogger implements Consumer<String> {
  private static final Logger log = LoggerFactory.getLogger(SessionProtocol.class);
  private static final long REPEAT_INTERVAL_NANOS = Duration.ofSeconds(10).toNanos();

  private final LongSupplier nanoClock;
  private final Map<String, Long> loggedAtNanos = new HashMap<>();

  RecoveryLogger(LongSupplier nanoClock) {
    this.nanoClock = nanoClock;
  }

  @Override
  public synchronized void accept(String warning) {
    long nowNanos = nanoClock.getAsLong();
    loggedAtNanos.values().removeIf(atNanos -> nowNanos - atNanos >= REPEAT_INTERVAL_NANOS);
    if (loggedAtNanos.putIfAbsent(warning, nowNanos) == null) {
      AsyncLogger.submit(() -> log.warn("{}", warning));
    }
  }
}
