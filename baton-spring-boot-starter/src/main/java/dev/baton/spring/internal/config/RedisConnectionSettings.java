package dev.baton.spring.internal.config;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.List;
import javax.net.ssl.SSLContext;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.ssl.SslBundle;
import org.springframework.util.StringUtils;

/**
 * Where and how the application connects to Redis.
 *
 * @param sentinelCredentials for the Sentinels, while {@code credentials} are for the servers
 * @param tls null for an unencrypted connection
 */
record RedisConnectionSettings(
    Location location,
    Credentials credentials,
    Credentials sentinelCredentials,
    @Nullable Tls tls) {

  /**
   * Identifies a keyspace: clients with equal locations share their locks.
   *
   * @param schemeSuffix empty, {@code -sentinel} or {@code -cluster}
   * @param primaryName the Sentinels' name for the primary; empty without Sentinel
   */
  record Location(String schemeSuffix, List<String> addresses, int database, String primaryName) {
    static final Location BOOT_DEFAULT = ofServer("localhost:6379", 0);

    Location {
      addresses = addresses.stream().map(String::strip).sorted().toList();
    }

    static Location ofServer(String address, int database) {
      return new Location("", List.of(address), database, "");
    }

    static Location ofCluster(List<String> addresses) {
      requireSetting(!addresses.isEmpty(), "cluster.nodes");
      return new Location("-cluster", addresses, 0, "");
    }

    static Location ofSentinels(List<String> addresses, int database, @Nullable String master) {
      String primaryName = master == null ? "" : master.strip();
      requireSetting(!primaryName.isEmpty(), "sentinel.master");
      requireSetting(!addresses.isEmpty(), "sentinel.nodes");
      return new Location("-sentinel", addresses, database, primaryName);
    }

    Location withDatabase(int newDatabase) {
      return new Location(schemeSuffix, addresses, newDatabase, primaryName);
    }

    static String formatAddress(String host, int port) {
      String name = host.strip();
      return (name.contains(":") && !name.startsWith("[") ? "[" + name + "]" : name) + ":" + port;
    }

    private static void requireSetting(boolean isSet, String key) {
      if (!isSet) {
        throw new IllegalStateException(
            "Baton needs %s.%s. Set it, or set baton.url."
                .formatted(BootRedisProperties.PREFIX, key));
      }
    }
  }

  /** An empty string stands for an absent value. */
  record Credentials(String username, String password) {
    static final Credentials NONE = new Credentials("", "");

    static Credentials of(@Nullable String username, @Nullable String password) {
      return new Credentials(
          StringUtils.hasText(username) ? username : "", password == null ? "" : password);
    }

    static Credentials ofChars(@Nullable String username, char @Nullable [] password) {
      return of(username, password == null ? null : new String(password));
    }

    /** For a client that sends no {@code AUTH} without a password, and so is the default user. */
    Credentials orNoneWithoutPassword() {
      return password.isEmpty() ? NONE : this;
    }

    @Override
    public String toString() {
      return "Credentials";
    }
  }

  /** A null {@code context} stands for the JVM's default. */
  record Tls(@Nullable SSLContext context, boolean verifyHostname) {
    static @Nullable Tls ofBundle(@Nullable SslBundle bundle) {
      return bundle == null ? null : new Tls(bundle.createSslContext(), true);
    }
  }

  /** The failure for a Redis client whose settings Baton cannot reproduce. */
  static IllegalStateException newUnsupportedException(String cause) {
    return new IllegalStateException(
        "Baton cannot connect to Redis as the application does: %s. Set baton.url to the store for locks, such as redis://user:password@host:6379."
            .formatted(cause));
  }

  static IllegalStateException newStaticReplicasException() {
    return newUnsupportedException(
        "a static master-replica configuration does not say which node is the primary");
  }

  /** Baton's URL for these settings, with the passwords. */
  String toUrl() {
    List<String> options = new ArrayList<>();
    if (!sentinelCredentials.username().isEmpty()) {
      options.add("sentinelUser=" + encode(sentinelCredentials.username()));
    }
    if (!sentinelCredentials.password().isEmpty()) {
      options.add("sentinelPassword=" + encode(sentinelCredentials.password()));
    }
    if (tls != null && !tls.verifyHostname()) {
      options.add("verifyHostname=false");
    }
    return (tls == null ? "redis" : "rediss")
        + location.schemeSuffix()
        + "://"
        + (credentials.equals(Credentials.NONE)
            ? ""
            : encode(credentials.username()) + ":" + encode(credentials.password()) + "@")
        + String.join(",", location.addresses())
        + "/"
        + location.database()
        + (options.isEmpty() ? "" : "?" + String.join("&", options))
        + (location.primaryName().isEmpty() ? "" : "#" + encode(location.primaryName()));
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  /** Holds no credentials. */
  @Override
  public String toString() {
    return StoreUrls.redact(toUrl())
        + (location.primaryName().isEmpty() ? "" : "#" + encode(location.primaryName()))
        + (tls == null || tls.verifyHostname() ? "" : " without host name verification");
  }
}
