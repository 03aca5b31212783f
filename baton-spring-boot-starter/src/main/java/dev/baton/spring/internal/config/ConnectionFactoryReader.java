package dev.baton.spring.internal.config;

import static dev.baton.spring.internal.config.RedisConnectionSettings.newUnsupportedException;

import dev.baton.spring.internal.config.RedisConnectionSettings.Credentials;
import dev.baton.spring.internal.config.RedisConnectionSettings.Location;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.framework.Advised;
import org.springframework.beans.DirectFieldAccessor;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisNode;
import org.springframework.data.redis.connection.RedisPassword;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads the settings of a Spring Data Redis connection factory, as all customizers left them. */
final class ConnectionFactoryReader {
  private ConnectionFactoryReader() {}

  /** Null for a factory that is neither Lettuce's nor Jedis's. */
  static @Nullable RedisConnectionSettings readSettings(Object factory) {
    return switch (factory) {
      case Advised proxy -> readProxyTarget(proxy);
      case LettuceConnectionFactory lettuce -> LettuceFactoryReader.readSettings(lettuce);
      case JedisConnectionFactory jedis -> JedisFactoryReader.readSettings(jedis);
      default -> null;
    };
  }

  private static @Nullable RedisConnectionSettings readProxyTarget(Advised proxy) {
    Object target;
    try {
      target = proxy.getTargetSource().getTarget();
    } catch (Exception e) {
      throw (IllegalStateException)
          newUnsupportedException("the proxy of its connection factory has no target at start-up")
              .initCause(e);
    }
    return target == null ? null : readSettings(target);
  }

  /** For state that a factory has no getter for. */
  static <T> T readField(Object factory, String fieldName, Class<T> type) {
    return type.cast(
        Objects.requireNonNull(new DirectFieldAccessor(factory).getPropertyValue(fieldName)));
  }

  static Location readLocation(RedisConfiguration configuration) {
    return switch (configuration) {
      case RedisConfiguration.StaticMasterReplicaConfiguration _ ->
          throw RedisConnectionSettings.newStaticReplicasException();
      case RedisConfiguration.SentinelConfiguration sentinel ->
          Location.ofSentinels(
              formatAddresses(sentinel.getSentinels()),
              sentinel.getDatabase(),
              sentinel.getMaster() == null ? null : sentinel.getMaster().getName());
      case RedisConfiguration.ClusterConfiguration cluster ->
          Location.ofCluster(formatAddresses(cluster.getClusterNodes()));
      case RedisConfiguration.DomainSocketConfiguration _ ->
          throw newUnsupportedException("it uses a Unix domain socket, and Baton needs TCP");
      case RedisConfiguration.WithHostAndPort server ->
          Location.ofServer(
              Location.formatAddress(server.getHostName(), server.getPort()),
              RedisConfiguration.getDatabaseOrElse(configuration, () -> 0));
      default ->
          throw newUnsupportedException(
              "it has a configuration of the unknown type " + configuration.getClass().getName());
    };
  }

  /** The credentials in {@code configuration}, which a credentials provider may override. */
  static Credentials readCredentials(RedisConfiguration configuration) {
    return configuration instanceof RedisConfiguration.WithAuthentication authentication
        ? toCredentials(authentication.getUsername(), authentication.getPassword())
        : Credentials.NONE;
  }

  static Credentials readSentinelCredentials(RedisConfiguration.SentinelConfiguration sentinel) {
    return toCredentials(sentinel.getSentinelUsername(), sentinel.getSentinelPassword())
        .orNoneWithoutPassword();
  }

  /**
   * Baton reads credentials once. A provider of the application's own may return a token that
   * expires, so it is accepted only if it returns the {@code configured} credentials.
   */
  static Credentials requireConstant(
      Credentials provided, Credentials configured, Object provider) {
    if (!provided.orNoneWithoutPassword().equals(configured.orNoneWithoutPassword())) {
      throw newUnsupportedException(
          "its credentials come from %s and may expire, but Baton reads them only once"
              .formatted(provider.getClass().getName()));
    }
    return provided;
  }

  static IllegalStateException newAddressMappingException(Object mapper) {
    return newUnsupportedException(
        "it maps server addresses with %s, which the URL option via can replace"
            .formatted(mapper.getClass().getName()));
  }

  private static Credentials toCredentials(@Nullable String username, RedisPassword password) {
    return Credentials.ofChars(username, password.toOptional().orElse(null));
  }

  private static List<String> formatAddresses(Collection<RedisNode> nodes) {
    return nodes.stream()
        .map(node ->
            Location.formatAddress(
                Objects.requireNonNull(node.getHost()), Objects.requireNonNull(node.getPort())))
        .toList();
  }
}
