package dev.baton.spi.session;

import java.security.SecureRandom;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.function.Supplier;

/**
 * Every non-deterministic input of a {@link SessionProtocol}, and its log.
 *
 * @param nanoClock a thread-safe monotonic clock
 * @param wallClock milliseconds since 1970. It may step
 * @param entropy returns values that differ between two copies of one process
 * @param sessionIds returns a globally unique id on each call
 * @param warningLog receives messages about recovery. It must not block
 */
public record SessionEnvironment(
    LongSupplier nanoClock,
    LongSupplier wallClock,
    LongSupplier entropy,
    Supplier<String> sessionIds,
    Consumer<String> warningLog) {

  /** Returns an environment with the system's wall clock. All shards of a client can share it. */
  public static SessionEnvironment of(LongSupplier nanoClock, Supplier<String> sessionIds) {
    return new SessionEnvironment(
        nanoClock,
        System::currentTimeMillis,
        new SecureRandom()::nextLong,
        sessionIds,
        new RecoveryLogger(nanoClock));
  }
}
