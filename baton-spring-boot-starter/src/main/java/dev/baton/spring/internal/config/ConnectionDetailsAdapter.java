package dev.baton.spring.internal.config;

import static dev.baton.spring.internal.config.RedisConnectionSettings.Location.formatAddress;

import dev.baton.spring.internal.config.RedisConnectionSettings.Credentials;
import dev.baton.spring.internal.config.RedisConnectionSettings.Location;
import dev.baton.spring.internal.config.RedisConnectionSettings.Tls;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails;
import org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails;
import org.springframework.context.ApplicationContext;
import org.springframework.util.ClassUtils;

/**
 * Reads Boot's connection details bean. Boot 3 and Boot 4 each have their own type for it, and both
 * prefer Sentinel to Cluster, and Cluster to a single server.
 */
record ConnectionDetailsAdapter(String beanClassName, Supplier<RedisConnectionSettings> settings) {
  private static final String BOOT_3 =
      "org.springframework.boot.autoconfigure.data.redis.RedisConnectionDetails";
  private static final String BOOT_4 =
      "org.springframework.boot.data.redis.autoconfigure.DataRedisConnectionDetails";

  /** Null if the application has no such bean. */
  static @Nullable ConnectionDetailsAdapter findIn(ApplicationContext context) {
    if (ClassUtils.isPresent(BOOT_4, context.getClassLoader())) {
      return Boot4.findIn(context);
    }
    return ClassUtils.isPresent(BOOT_3, context.getClassLoader()) ? Boot3.findIn(context) : null;
  }

  boolean isFromProperties() {
    return beanClassName.matches("org\\.springframework\\.boot\\..*\\.Properties\\w+");
  }

  boolean isFromContainer() {
    return beanClassName.matches(
        "org\\.springframework\\.boot\\..*(testcontainers|docker\\.compose)\\..*");
  }

  private static final class Boot3 {
    static @Nullable ConnectionDetailsAdapter findIn(ApplicationContext context) {
      var details = context.getBeanProvider(RedisConnectionDetails.class).getIfUnique();
      return details == null
          ? null
          : new ConnectionDetailsAdapter(details.getClass().getName(), () -> readSettings(details));
    }

    private static RedisConnectionSettings readSettings(RedisConnectionDetails details) {
      Credentials credentials = Credentials.of(details.getUsername(), details.getPassword());
      var sentinel = details.getSentinel();
      if (sentinel != null) {
        return new RedisConnectionSettings(
            Location.ofSentinels(
                formatAddresses(sentinel.getNodes()), sentinel.getDatabase(), sentinel.getMaster()),
            credentials,
            Credentials.of(sentinel.getUsername(), sentinel.getPassword()).orNoneWithoutPassword(),
            Tls.ofBundle(sentinel.getSslBundle()));
      }
      var cluster = details.getCluster();
      if (cluster != null) {
        return new RedisConnectionSettings(
            Location.ofCluster(formatAddresses(cluster.getNodes())),
            credentials,
            Credentials.NONE,
            Tls.ofBundle(cluster.getSslBundle()));
      }
      var server = details.getStandalone();
      return new RedisConnectionSettings(
          Location.ofServer(
              formatAddress(server.getHost(), server.getPort()), server.getDatabase()),
          credentials,
          Credentials.NONE,
          Tls.ofBundle(server.getSslBundle()));
    }

    private static List<String> formatAddresses(List<RedisConnectionDetails.Node> nodes) {
      return nodes.stream().map(node -> formatAddress(node.host(), node.port())).toList();
    }
  }

  private static final class Boot4 {
    static @Nullable ConnectionDetailsAdapter findIn(ApplicationContext context) {
      var details = context.getBeanProvider(DataRedisConnectionDetails.class).getIfUnique();
      return details == null
          ? null
          : new ConnectionDetailsAdapter(details.getClass().getName(), () -> readSettings(details));
    }

    private static RedisConnectionSettings readSettings(DataRedisConnectionDetails details) {
      var sentinel = details.getSentinel();
      return new RedisConnectionSettings(
          readLocation(details),
          Credentials.of(details.getUsername(), details.getPassword()),
          sentinel == null
              ? Credentials.NONE
              : Credentials.of(sentinel.getUsername(), sentinel.getPassword())
                  .orNoneWithoutPassword(),
          Tls.ofBundle(details.getSslBundle()));
    }

    private static Location readLocation(DataRedisConnectionDetails details) {
      var sentinel = details.getSentinel();
      if (sentinel != null) {
        return Location.ofSentinels(
            formatAddresses(sentinel.getNodes()), sentinel.getDatabase(), sentinel.getMaster());
      }
      var cluster = details.getCluster();
      if (cluster != null) {
        return Location.ofCluster(formatAddresses(cluster.getNodes()));
      }
      var server = details.getStandalone();
      if (server == null || details.getMasterReplica() != null) {
        throw RedisConnectionSettings.newStaticReplicasException();
      }
      return Location.ofServer(
          formatAddress(server.getHost(), server.getPort()), server.getDatabase());
    }

    private static List<String> formatAddresses(List<DataRedisConnectionDetails.Node> nodes) {
      return nodes.stream().map(node -> formatAddress(node.host(), node.port())).toList();
    }
  }
}
