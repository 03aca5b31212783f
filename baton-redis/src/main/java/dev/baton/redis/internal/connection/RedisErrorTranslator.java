package dev.baton.redis.internal.connection;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Durations;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.config.RedisUrl;
import java.net.SocketTimeoutException;
import java.net.UnknownHostException;
import java.time.Duration;
import javax.net.ssl.SSLException;

/** Turns a failure of one server into an exception that names the cause and the remedy. */
public final class RedisErrorTranslator {
  private final RedisConfig config;
  private final Endpoint endpoint;

  public RedisErrorTranslator(RedisConfig config, Endpoint endpoint) {
    this.config = config;
    this.endpoint = endpoint;
  }

  public static StoreUnavailableException newTimeoutException(
      RedisConfig config, Endpoint endpoint) {
    return new RedisErrorTranslator(config, endpoint)
        .newOutage(
            "does not respond. Check the server and the network to it.",
            new SocketTimeoutException("no reply"));
  }

  public StoreUnavailableException translate(Throwable failure) {
    return newOutage(
        failure instanceof RedisError error
            ? describeError(error)
            : "cannot be reached (" + failure + "). " + getConnectionAdvice(failure),
        failure);
  }

  private static String getConnectionAdvice(Throwable failure) {
    return switch (failure) {
      case UnknownHostException _ -> "Check the host name in the URL.";
      case SSLException _ ->
          "Check that it accepts TLS, and that its certificate names this host and is trusted by the JVM or the builder's sslContext.";
      default ->
          "Check that it runs there, and that the URL starts with rediss:// if and only if it uses TLS.";
    };
  }

  private String describeError(RedisError error) {
    return switch (error) {
      case RedisError.ErrorReply reply -> describeErrorReply(reply);
      case RedisError.Redirect redirect ->
          "refused a call (%s). It is part of a Cluster: start the URL with redis-cluster://."
              .formatted(redirect.getMessage());
      case RedisError.UnknownPrimaryName _ ->
          "monitors no primary of the name after the # in the URL.";
      case RedisError.SinglePrimaryCluster _ ->
          "is in a Cluster whose only primary has replicas, so no majority can confirm that it has not been replaced. Add primaries, or use redis:// with an address that always leads to the current primary.";
    };
  }

  /** The codes that start with {@code BATON_} come from the lock script. */
  private String describeErrorReply(RedisError.ErrorReply reply) {
    String[] words = reply.getText().split(" ", -1);
    return switch (reply.getCode()) {
      case "BATON_FOREIGN" ->
          "holds another program's value at the key %s, which Baton has not changed. Choose another namespace or database."
              .formatted(getKeyPattern());
      case "BATON_FORMAT" ->
          "holds the key %s in the newer format %s, which Baton has not changed. Upgrade Baton."
              .formatted(getKeyPattern(), words[1]);
      case "BATON_INFO" ->
          "does not let scripts call INFO, which Baton needs to detect a failover or a restart from old data. Allow it with: ACL SETUSER <user> +info (if you cannot, restartCheck=false in the URL disables that detection).";
      case "BATON_GRACE" ->
          "has a client with lease %s and grace %s, and this one has lease %s and grace %s. No lease may be longer than any grace: first raise grace on every client (?grace=… in the URL), then the lease."
              .formatted(
                  Durations.format(Duration.ofMillis(Long.parseLong(words[1]))),
                  Durations.format(Duration.ofMillis(Long.parseLong(words[2]))),
                  Durations.format(config.store().lease()),
                  Durations.format(config.grace()));
      default -> "refused a call (" + reply.getText() + "). " + getErrorAdvice(reply.getText());
    };
  }

  /** Searches the whole text, because Redis wraps an error that occurs inside a script. */
  private String getErrorAdvice(String error) {
    boolean usesSentinel = config.url().kind() == RedisUrl.Kind.SENTINEL;
    if (error.contains("AUTH")
        || error.contains("WRONGPASS")
        || error.contains("unauthenticated")) {
      return usesSentinel
          ? "Check the user and password in the URL. Sentinels take theirs from its options sentinelUser and sentinelPassword."
          : "Check the user and password in the URL.";
    }
    if (error.contains("NOPERM") || error.contains("user executing the script")) {
      return "Allow what Baton needs with: "
          + (error.contains("sentinel")
              ? "ACL SETUSER <user> +sentinel|myid +sentinel|get-master-addr-by-name +sentinel|sentinels &+switch-master &+promoted-slave +subscribe +ping"
              : getMinimalAclRule())
          + " (without the & part if the user has all channels, as on Redis 6.2)";
    }
    if (error.contains("READONLY")) {
      return usesSentinel
          ? "A failover is in progress."
          : "It is a replica: put the primary in the URL.";
    }
    if (error.contains("cluster support disabled") || error.contains("unknown command")) {
      return "Check that the URL's scheme matches the server: redis://, redis-sentinel:// or redis-cluster://.";
    }
    if (error.contains("DB index")) {
      return "Check the database number in the URL.";
    }
    return "Check the server's state and log.";
  }

  private String getMinimalAclRule() {
    return "ACL SETUSER <user> ~%1$s:* &%1$s:* +eval +evalsha +info +time +exists +unlink +hget +hmget +hset +hdel +hincrby +hscan +publish +subscribe +ping +select%2$s"
        .formatted(
            config.store().namespace(), isCluster() ? " +cluster|myid +cluster|slots +asking" : "");
  }

  private String getKeyPattern() {
    return config.store().namespace() + (isCluster() ? ":locks:{<n>}" : ":locks");
  }

  private boolean isCluster() {
    return config.url().kind() == RedisUrl.Kind.CLUSTER;
  }

  private StoreUnavailableException newOutage(String description, Throwable cause) {
    return new StoreUnavailableException(
        "Redis at " + endpoint + " " + description, config.store().heartbeat(), cause);
  }
}
