package dev.baton.redis.internal.connection;

import dev.baton.redis.internal.config.Endpoint;

/**
 * A reply that Baton cannot use. A failure of the connection itself is an {@link
 * java.io.IOException} instead.
 */
@SuppressWarnings("serial") // Never leaves the process in a serialized form.
public abstract sealed class RedisError extends Exception {
  private RedisError(String message) {
    super(message);
  }

  /** Any error reply other than a redirect. */
  public static final class ErrorReply extends RedisError {
    private final String text;

    ErrorReply(String text) {
      super(text);
      this.text = text;
    }

    public String getText() {
      return text;
    }

    /** Returns the first word of the reply, such as {@code NOSCRIPT} or {@code NOPERM}. */
    public String getCode() {
      return text.split(" ", 2)[0];
    }
  }

  /** A Cluster node's {@code MOVED} or {@code ASK}. */
  public static final class Redirect extends RedisError {
    private final boolean ask;
    private final transient Endpoint target;

    Redirect(String text, boolean ask, Endpoint target) {
      super(text);
      this.ask = ask;
      this.target = target;
    }

    /** Returns true for {@code ASK}: the slot is still migrating to {@link #getTarget}. */
    public boolean isAsk() {
      return ask;
    }

    public Endpoint getTarget() {
      return target;
    }
  }

  /** A Sentinel does not monitor the primary that the URL names. */
  public static final class UnknownPrimaryName extends RedisError {
    public UnknownPrimaryName() {
      super("The Sentinel monitors no primary of that name");
    }
  }

  /** A Cluster has replicas but only one primary, so no majority can confirm that primary. */
  public static final class SinglePrimaryCluster extends RedisError {
    public SinglePrimaryCluster() {
      super("The Cluster has replicas but only one primary");
    }
  }
}
