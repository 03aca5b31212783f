package dev.baton;

import dev.baton.internal.engine.DefaultBaton;
import dev.baton.internal.engine.EngineSettings;
import dev.baton.internal.engine.StoreLoader;
import dev.baton.internal.engine.dispatch.EngineRuntime;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Escaper;
import dev.baton.spi.Store;
import dev.baton.spi.StoreSettings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;

/**
 * Settings for a {@link Baton}. Only a URL or a store is required, and an invalid value is rejected
 * immediately.
 */
public final class BatonBuilder {
  static final String DEFAULT_NAMESPACE = "baton";

  private static final Pattern NAMESPACE = Pattern.compile("[A-Za-z0-9][A-Za-z0-9_.:-]{0,63}");
  private static final Duration MILLISECOND = Duration.ofMillis(1);
  private static final Duration HOUR = Duration.ofHours(1);
  private static final Duration YEAR = Duration.ofDays(365);

  private @Nullable String url;
  private @Nullable Store store;
  private String namespace = DEFAULT_NAMESPACE;
  private Duration lease = Duration.ofSeconds(10);
  private Duration storeTimeout = Duration.ofSeconds(3);
  private Duration closeTimeout = Duration.ofSeconds(5);
  private Duration warnAfter = Duration.ofMinutes(1);
  private @Nullable Duration maxHold;
  private @Nullable SSLContext sslContext;

  private @Nullable Function<String, ? extends Lock> oldLocks;
  private final List<LockListener> listeners = new ArrayList<>();

  BatonBuilder() {}

  /** The store, such as {@code redis://localhost:6379} or {@code memory:}. */
  public BatonBuilder url(String url) {
    this.url = url;
    this.store = null;
    return this;
  }

  /** A store on a client of your own, such as {@code SqlStore.of(dataSource)}, instead of a URL. */
  public BatonBuilder store(Store store) {
    this.store = store;
    this.url = null;
    return this;
  }

  /**
   * The prefix of all stored state. Only clients with the same namespace share locks. It has 1 to
   * 64 characters from {@code A-Z a-z 0-9 _ . : -}, and starts with an ASCII letter or digit.
   * Default: baton.
   */
  public BatonBuilder namespace(String namespace) {
    if (namespace == null || !NAMESPACE.matcher(namespace.strip()).matches()) {
      throw new IllegalArgumentException(
          "namespace must be 1 to 64 characters from A-Z a-z 0-9 _ . : - and start with one of"
              + " A-Z a-z 0-9, but is "
              + (namespace == null ? "null" : Escaper.quote(namespace)));
    }
    this.namespace = namespace.strip();
    return this;
  }

  /**
   * How long the locks of a client last after its last heartbeat, from 1 s to 1 h. It does not
   * limit how long a live client holds one. Default: 10 s.
   */
  public BatonBuilder lease(Duration lease) {
    this.lease = requireInRange("lease", lease, Duration.ofSeconds(1), HOUR);
    return this;
  }

  /** How long a call waits for the store's response, in addition to its own wait. Default: 3 s. */
  public BatonBuilder storeTimeout(Duration storeTimeout) {
    this.storeTimeout = requireInRange("storeTimeout", storeTimeout, Duration.ofMillis(100), HOUR);
    return this;
  }

  /** How long {@link Baton#close} waits for holders to finish. Default: 5 s. */
  public BatonBuilder closeTimeout(Duration closeTimeout) {
    this.closeTimeout = requireInRange("closeTimeout", closeTimeout, Duration.ZERO, YEAR);
    return this;
  }

  /** Logs a lease that is held this long, once, with its thread's stack. Default: 1 min. */
  public BatonBuilder warnAfter(Duration warnAfter) {
    this.warnAfter = requireInRange("warnAfter", warnAfter, MILLISECOND, YEAR);
    return this;
  }

  /** Ends a lease that is held this long, as a loss, and releases the lock. Default: never. */
  public BatonBuilder maxHold(Duration maxHold) {
    this.maxHold = requireInRange("maxHold", maxHold, MILLISECOND, YEAR);
    return this;
  }

  /** The certificates to trust and to present over TLS. Default: the JVM's. */
  public BatonBuilder sslContext(SSLContext sslContext) {
    this.sslContext = sslContext;
    return this;
  }

  /** Adds a listener. */
  public BatonBuilder listener(LockListener listener) {
    listeners.add(listener);
    return this;
  }

  /**
   * Acquires another library's lock with each of Baton's, so that nodes which still use that
   * library are excluded during a rolling deploy. It costs a thread for each lock held.
   *
   * @param oldLocks returns the old lock for a name, such as {@code redisson::getLock}
   */
  public BatonBuilder alsoLock(Function<String, ? extends Lock> oldLocks) {
    this.oldLocks = oldLocks;
    return this;
  }

  /**
   * Connects, and returns once the store can grant locks. A Redis that is new or has lost its data
   * needs one grace period for that, 10 s by default.
   *
   * @throws IllegalArgumentException if the URL is invalid or its store module is missing
   * @throws StoreUnavailableException if the store cannot be reached or refuses this client
   */
  public Baton connect() {
    return open().awaitReady();
  }

  /**
   * Like {@link #connect}, but returns immediately, for applications that must start while the
   * store is down. Calls throw {@link StoreUnavailableException} until it responds.
   */
  public Baton connectInBackground() {
    return open();
  }

  private DefaultBaton open() {
    StoreSettings settings =
        new StoreSettings(
            url == null ? "" : url.strip(), namespace, lease, storeTimeout, sslContext);
    return new DefaultBaton(
        store == null ? StoreLoader.findProvider(settings.url()) : store,
        settings,
        new EngineSettings(closeTimeout, warnAfter, maxHold, oldLocks, listeners),
        EngineRuntime.create());
  }

  private static Duration requireInRange(
      String setting, Duration value, Duration min, Duration max) {
    if (value == null || value.compareTo(min) < 0 || value.compareTo(max) > 0) {
      throw new IllegalArgumentException(
          "%s must be from %s to %s, but is %s"
              .formatted(
                  setting,
                  Durations.format(min),
                  Durations.format(max),
                  value == null ? "null" : Durations.format(value)));
    }
    return value;
  }
}
