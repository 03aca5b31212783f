package dev.baton.spring.internal.config;

import static dev.baton.spring.internal.config.RedisConnectionSettings.newUnsupportedException;

import dev.baton.spring.internal.config.RedisConnectionSettings.Credentials;
import dev.baton.spring.internal.config.RedisConnectionSettings.Tls;
import java.io.IOException;
import java.lang.reflect.Method;
import java.security.GeneralSecurityException;
import java.util.Objects;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocketFactory;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConfiguration.SentinelConfiguration;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;
import org.springframework.util.StringUtils;
import redis.clients.jedis.DefaultRedisCredentialsProvider;
import redis.clients.jedis.JedisClientConfig;
import redis.clients.jedis.RedisCredentials;
import redis.clients.jedis.SslOptions;

/**
 * Reads a {@link JedisConnectionFactory}. It is loaded only if the application has one. The factory
 * applies customizers to a {@link JedisClientConfig} that it does not expose, hence the reflection.
 */
final class JedisFactoryReader {
  /** Jedis 8, which added this method, verifies host names by default. Jedis 6 does not. */
  private static final boolean VERIFIES_BY_DEFAULT =
      ClassUtils.hasMethod(SslOptions.class, "getSslVerifyMode");

  private JedisFactoryReader() {}

  static RedisConnectionSettings readSettings(JedisConnectionFactory factory) {
    RedisConfiguration configuration =
        Stream.<@Nullable RedisConfiguration>of(
                factory.getSentinelConfiguration(),
                factory.getClusterConfiguration(),
                factory.getStandaloneConfiguration())
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow();
    JedisClientConfig client =
        ConnectionFactoryReader.readField(factory, "clientConfig", JedisClientConfig.class);
    if (client.getHostAndPortMapper() != null) {
      throw ConnectionFactoryReader.newAddressMappingException(client.getHostAndPortMapper());
    }
    RedisConnectionSettings.Location location = ConnectionFactoryReader.readLocation(configuration);
    return new RedisConnectionSettings(
        location.withDatabase(client.getDatabase()),
        resolveCredentials(client, ConnectionFactoryReader.readCredentials(configuration)),
        configuration instanceof SentinelConfiguration sentinel
            ? resolveCredentials(
                createSentinelClientConfig(factory, sentinel),
                ConnectionFactoryReader.readSentinelCredentials(sentinel))
            : Credentials.NONE,
        client.isSsl() || client.getSslOptions() != null ? readTls(client) : null);
  }

  private static JedisClientConfig createSentinelClientConfig(
      JedisConnectionFactory factory, SentinelConfiguration sentinel) {
    Method method =
        Objects.requireNonNull(
            ReflectionUtils.findMethod(
                factory.getClass(), "createSentinelClientConfig", SentinelConfiguration.class));
    ReflectionUtils.makeAccessible(method);
    return (JedisClientConfig)
        Objects.requireNonNull(ReflectionUtils.invokeMethod(method, factory, sentinel));
  }

  private static Credentials resolveCredentials(JedisClientConfig client, Credentials configured) {
    Supplier<RedisCredentials> provider = client.getCredentialsProvider();
    RedisCredentials resolved = provider.get();
    Credentials provided =
        resolved == null
            ? Credentials.NONE
            : Credentials.ofChars(resolved.getUser(), resolved.getPassword())
                .orNoneWithoutPassword();
    return provider instanceof DefaultRedisCredentialsProvider
        ? provided
        : ConnectionFactoryReader.requireConstant(provided, configured, provider);
  }

  private static Tls readTls(JedisClientConfig client) {
    SslOptions options = client.getSslOptions();
    SSLParameters parameters =
        options == null ? client.getSslParameters() : options.getSslParameters();
    boolean verifyHostname =
        parameters == null
            ? VERIFIES_BY_DEFAULT
            : StringUtils.hasText(parameters.getEndpointIdentificationAlgorithm());
    if (!verifyHostname && client.getHostnameVerifier() != null) {
      throw newUnsupportedException(
          "it verifies the server with %s, which Baton cannot apply"
              .formatted(client.getHostnameVerifier().getClass().getName()));
    }
    if (options == null) {
      SSLSocketFactory socketFactory = client.getSslSocketFactory();
      return new Tls(
          socketFactory == null ? null : new SocketFactorySslContext(socketFactory),
          verifyHostname);
    }
    try {
      return new Tls(options.createSslContext(), verifyHostname);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("Baton cannot load the keys in Jedis's SslOptions.", e);
    }
  }
}
