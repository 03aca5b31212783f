package dev.baton.spring.internal.config;

import dev.baton.spring.internal.config.RedisConnectionSettings.Credentials;
import dev.baton.spring.internal.config.RedisConnectionSettings.Location;
import dev.baton.spring.internal.config.RedisConnectionSettings.Tls;
import java.net.URI;
import java.net.URISyntaxException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.ssl.SslBundles;
import org.springframework.context.ApplicationContext;
import org.springframework.util.StringUtils;

/** Reads spring.data.redis.* as Boot does, for an application that has no connection factory. */
final class BootRedisProperties {
  static final String PREFIX = "spring.data.redis";
  private static final List<String> LOCATION_KEYS =
      List.of("url", "host", "port", "sentinel", "cluster");

  private final ApplicationContext context;
  private final Binder binder;
  private final Map<String, Object> keys;
  private final String url;

  BootRedisProperties(ApplicationContext context) {
    this.context = context;
    binder = Binder.get(context.getEnvironment());
    keys = getKeysUnder(PREFIX);
    url = getText("url").strip();
  }

  RedisConnectionSettings readSettings() {
    return new RedisConnectionSettings(
        readLocation(),
        readCredentials(),
        Credentials.of(getText("sentinel.username"), getText("sentinel.password"))
            .orNoneWithoutPassword(),
        readTls());
  }

  boolean hasLocation() {
    return LOCATION_KEYS.stream().anyMatch(keys::containsKey);
  }

  /** Boot ignores these keys, so each node would lock on its own localhost. */
  void rejectOutdatedKeys() {
    TreeSet<String> outdated = new TreeSet<>(getKeysUnder("spring.redis").keySet());
    outdated.remove("redisson");
    if (!outdated.isEmpty()) {
      throw new IllegalStateException(
          "Spring Boot no longer reads spring.redis.*, so Baton would lock on localhost. Rename those settings to "
              + String.join(", ", outdated.stream().map(key -> PREFIX + "." + key).toList())
              + ", or set baton.url.");
    }
  }

  /** Null unless {@code ssl.*} or the scheme of {@code url} enables TLS. */
  private @Nullable Tls readTls() {
    String bundle = getText("ssl.bundle").strip();
    boolean enabled = getBoolean("ssl.enabled", !bundle.isEmpty());
    if (!enabled && !StringUtils.startsWithIgnoreCase(url, "rediss:")) {
      return null;
    }
    return new Tls(
        enabled && !bundle.isEmpty()
            ? context.getBean(SslBundles.class).getBundle(bundle).createSslContext()
            : null,
        getBoolean("ssl.verify-hostname", true));
  }

  private Location readLocation() {
    if (keys.containsKey("sentinel")) {
      return Location.ofSentinels(getNodes("sentinel"), readDatabase(), getText("sentinel.master"));
    }
    if (keys.containsKey("cluster")) {
      return Location.ofCluster(getNodes("cluster"));
    }
    if (keys.containsKey("masterreplica")) {
      throw RedisConnectionSettings.newStaticReplicasException();
    }
    if (!url.isEmpty()) {
      String authority = parseUrl().getAuthority();
      return Location.ofServer(authority.substring(authority.lastIndexOf('@') + 1), readDatabase());
    }
    String host = getText("host");
    int port = binder.bind(PREFIX + ".port", Integer.class).orElse(6379);
    return Location.ofServer(
        Location.formatAddress(host.isBlank() ? "localhost" : host, port), readDatabase());
  }

  /** A URL gives the credentials and the database even beside Sentinel or Cluster. */
  private Credentials readCredentials() {
    if (url.isEmpty()) {
      return Credentials.of(getText("username"), getText("password"));
    }
    // URI.getUserInfo is null for a host name with an underscore, as containers have.
    String authority = parseUrl().getAuthority();
    String[] parts = authority.substring(0, Math.max(0, authority.lastIndexOf('@'))).split(":", 2);
    return parts.length == 1 ? Credentials.of(null, parts[0]) : Credentials.of(parts[0], parts[1]);
  }

  private int readDatabase() {
    if (url.isEmpty()) {
      return binder.bind(PREFIX + ".database", Integer.class).orElse(0);
    }
    String number = parseUrl().getPath().replace("/", "");
    return number.isEmpty() ? 0 : Integer.parseInt(number);
  }

  /** Like Boot, the callers ignore the query, such as {@code ?timeout=5s}. */
  private URI parseUrl() {
    try {
      URI parsed = new URI(url);
      if (Objects.toString(parsed.getScheme()).matches("(?i)rediss?")
          && parsed.getAuthority() != null
          && parsed.getPath().matches("/?|/\\d{1,9}/?")
          && !(parsed.getRawQuery() + parsed.getRawFragment()).contains("@")) {
        return parsed;
      }
    } catch (URISyntaxException _) {
      // Its message would show the password.
    }
    throw new IllegalStateException(
        "Write "
            + PREFIX
            + ".url as redis[s]://[[user:]password@]host:port[/database], and percent-encode special characters in the password.");
  }

  private List<String> getNodes(String topology) {
    return binder
        .bind(PREFIX + "." + topology + ".nodes", Bindable.listOf(String.class))
        .orElse(List.of());
  }

  private String getText(String key) {
    return binder.bind(PREFIX + "." + key, String.class).orElse("");
  }

  private boolean getBoolean(String key, boolean defaultValue) {
    return binder.bind(PREFIX + "." + key, Boolean.class).orElse(defaultValue);
  }

  private Map<String, Object> getKeysUnder(String prefix) {
    return binder.bind(prefix, Bindable.mapOf(String.class, Object.class)).orElse(Map.of());
  }
}
