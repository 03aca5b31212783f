package dev.baton;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** The store did not respond, refused this client or is recovering. The lock may be free. */
public final class StoreUnavailableException extends BatonException {
  private static final long serialVersionUID = 1;

  private final Duration retryAfter;

  public StoreUnavailableException(String message, Duration retryAfter, @Nullable Throwable cause) {
    super(message, cause);
    this.retryAfter = retryAfter;
  }

  /** The suggested delay before a retry: the remaining recovery time, or else one heartbeat. */
  public Duration retryAfter() {
    return retryAfter;
  }
}
