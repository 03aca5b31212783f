package dev.baton.bench.faults;

import dev.baton.bench.clients.BatonTryLockClient;
import dev.baton.bench.clients.RedissonLocks;
import dev.baton.bench.clients.SetNxLockClient;
import dev.baton.bench.clients.SpringLocks;
import dev.baton.bench.clients.TryLockClient;
import java.time.Duration;

/** A column of the table: a library with its default settings. */
enum LibraryUnderTest {
  BATON("Baton"),
  REDISSON("Redisson"),
  SPRING("Spring Integration"),
  RECIPE("The recipe");

  private static final Duration RECIPE_EXPIRY = Duration.ofSeconds(10);
  private static final Duration SPRING_DEFAULT_EXPIRY = Duration.ofSeconds(60);

  final String title;

  LibraryUnderTest(String title) {
    this.title = title;
  }

  TryLockClient connect(String url) {
    return switch (this) {
      case BATON -> new BatonTryLockClient(url);
      case REDISSON -> new RedissonLocks(url);
      case SPRING -> SpringLocks.spinning(url);
      case RECIPE -> new SetNxLockClient(url, RECIPE_EXPIRY);
    };
  }

  /** Returns whether a lock of this {@code age} would have expired without any fault. */
  boolean expiresWithin(Duration age) {
    return switch (this) {
      case BATON, REDISSON -> false;
      case SPRING -> age.compareTo(SPRING_DEFAULT_EXPIRY) >= 0;
      case RECIPE -> age.compareTo(RECIPE_EXPIRY) >= 0;
    };
  }
}
