package dev.baton.redis.internal.config;

import static java.util.Objects.requireNonNullElse;

import dev.baton.internal.support.Durations;
import dev.baton.internal.support.StoreUrl;
import dev.baton.redis.internal.config.RedisUrl.Kind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Validates a Redis URL. No error quotes a part of the URL, because in a malformed URL any part can
 * be a piece of the password.
 */
final class RedisUrlParser {
  private static final int MIN_QUORUM_NODES = 3;
  private static final Pattern DATABASE = Pattern.compile("/?|/(\\d{1,9})/?");
  private static final List<String> OPTIONS =
      List.of("grace", "restartCheck", "verifyHostname", "via");
  private static final List<String> SENTINEL_OPTIONS =
      List.of("sentinelMasterId", "sentinelUser", "sentinelPassword");

  private final Kind kind;

  private RedisUrlParser(Kind kind) {
    this.kind = kind;
  }

  static RedisUrl parse(String text) {
    for (Kind kind : Kind.values()) {
      if (text.matches("(?is)rediss?" + kind.schemeSuffix + "://.*")) {
        return new RedisUrlParser(kind).parseUrl(text);
      }
    }
    throw new RedisUrlParser(Kind.SINGLE).newError("does not start with a Redis scheme");
  }

  private RedisUrl parseUrl(String text) {
    StoreUrl url = StoreUrl.parse(text, this::newError);
    List<Endpoint> endpoints = parseEndpoints(url.addresses());
    int database = parseDatabase(url.path());
    Map<String, String> options = parseOptions(url.options());
    String primaryName =
        requireNonNullElse(url.fragment(), options.getOrDefault("sentinelMasterId", ""));
    if (primaryName.isEmpty() == (kind == Kind.SENTINEL)) {
      throw newError(
          primaryName.isEmpty() ? "does not end in # and the primary's name" : "contains a #");
    }
    String grace = options.get("grace");
    String via = options.get("via");
    return new RedisUrl(
        kind,
        endpoints,
        url.scheme().startsWith("rediss"),
        parseBoolean(options, "verifyHostname"),
        new Credentials(url.user(), url.password(), database),
        grace == null ? null : parseGrace(grace),
        parseBoolean(options, "restartCheck"),
        primaryName,
        new Credentials(options.get("sentinelUser"), options.get("sentinelPassword"), 0),
        via == null ? Map.of() : parseVia(via));
  }

  private List<Endpoint> parseEndpoints(List<StoreUrl.Address> addresses) {
    if (kind == Kind.SINGLE && addresses.size() > 1) {
      throw newError(
          "must name one host and port (for several, start it with redis-sentinel://, redis-cluster:// or redis-quorum://)");
    }
    if (kind == Kind.QUORUM && addresses.size() < MIN_QUORUM_NODES) {
      throw newError("lists fewer than three nodes, so one failed node would leave no majority");
    }
    List<Endpoint> endpoints = addresses.stream().map(this::toEndpoint).distinct().toList();
    if (kind == Kind.QUORUM && endpoints.size() < addresses.size()) {
      throw newError("lists one server twice");
    }
    return endpoints;
  }

  private int parseDatabase(String path) {
    Matcher matcher = DATABASE.matcher(path);
    if (!matcher.matches()) {
      throw newError("has a path that is not a database number");
    }
    int database = matcher.group(1) == null ? 0 : Integer.parseInt(matcher.group(1));
    if (database != 0 && kind == Kind.CLUSTER) {
      throw newError("names a database other than 0, but a Cluster has only one");
    }
    return database;
  }

  private Map<String, String> parseOptions(List<StoreUrl.Option> options) {
    List<String> knownKeys = new ArrayList<>(OPTIONS);
    if (kind == Kind.SENTINEL) {
      knownKeys.addAll(SENTINEL_OPTIONS);
    }
    Map<String, String> valuesByKey = new HashMap<>();
    for (StoreUrl.Option option : options) {
      String key = knownKeys.stream().filter(option.key()::equalsIgnoreCase).findAny().orElse(null);
      if (key == null) {
        throw newError(
            "has an option other than %s (set the others on the builder)"
                .formatted(String.join(", ", knownKeys)));
      }
      if (option.value() == null) {
        throw newError("has no value for " + key);
      }
      if (valuesByKey.put(key, option.value()) != null) {
        throw newError("sets " + key + " twice");
      }
    }
    return valuesByKey;
  }

  private Duration parseGrace(String value) {
    return Durations.tryParse(value)
        .orElseThrow(() -> newError("must set grace to 0 or a duration with a unit, such as 15s"));
  }

  /** An option that is absent is true. */
  private boolean parseBoolean(Map<String, String> options, String key) {
    return switch (options.getOrDefault(key, "true").strip().toLowerCase(Locale.ROOT)) {
      case "true" -> true;
      case "false" -> false;
      default -> throw newError("must set " + key + " to true or false");
    };
  }

  private Map<Endpoint, Endpoint> parseVia(String value) {
    Map<Endpoint, Endpoint> via = new HashMap<>();
    for (String pair : value.split(",", -1)) {
      String[] addresses = pair.split("/", -1);
      if (addresses.length != 2) {
        throw newError("must set via to comma-separated pairs like 10.0.0.1:6379/localhost:7001");
      }
      via.put(
          toEndpoint(StoreUrl.Address.parse(addresses[0], this::newError)),
          toEndpoint(StoreUrl.Address.parse(addresses[1], this::newError)));
    }
    return Map.copyOf(via);
  }

  private Endpoint toEndpoint(StoreUrl.Address address) {
    return new Endpoint(address.host(), address.port().orElse(kind.defaultPort));
  }

  private IllegalArgumentException newError(String fault) {
    return new IllegalArgumentException(
        "The Redis URL %s. Write it as redis[s]%s://[[user:]password@]%s, and percent-encode special characters in the password (# is %%23)."
            .formatted(fault, kind.schemeSuffix, kind.syntax));
  }
}
