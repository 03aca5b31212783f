package dev.baton.spring.internal.config;

import static dev.baton.spring.internal.config.RedisConnectionSettings.newUnsupportedException;

import dev.baton.spring.internal.config.RedisConnectionSettings.Credentials;
import dev.baton.spring.internal.config.RedisConnectionSettings.Location;
import dev.baton.spring.internal.config.RedisConnectionSettings.Tls;
import io.lettuce.core.ClientOptions;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.SslOptions;
import io.lettuce.core.SslVerifyMode;
import io.lettuce.core.StaticCredentialsProvider;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import io.netty.handler.ssl.JdkSslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.handler.ssl.SslProvider;
import io.netty.handler.ssl.util.InsecureTrustManagerFactory;
import java.io.IOException;
import java.security.GeneralSecurityException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisSentinelConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;

/** Reads a {@link LettuceConnectionFactory}. It is loaded only if the application has one. */
final class LettuceFactoryReader {
  private static final Duration CREDENTIALS_TIMEOUT = Duration.ofSeconds(10);

  private LettuceFactoryReader() {}

  static RedisConnectionSettings readSettings(LettuceConnectionFactory factory) {
    // getStandaloneConfiguration() returns localhost:6379 for any other kind of configuration, and
    // no getter returns a static master-replica configuration.
    RedisConfiguration configuration =
        ConnectionFactoryReader.readField(factory, "configuration", RedisConfiguration.class);
    Location location = ConnectionFactoryReader.readLocation(configuration);
    LettuceClientConfiguration client = factory.getClientConfiguration();
    if (client.getClientResources().map(ClientResources::socketAddressResolver).orElse(null)
        instanceof MappingSocketAddressResolver mapper) {
      throw ConnectionFactoryReader.newAddressMappingException(mapper);
    }
    Credentials credentials = ConnectionFactoryReader.readCredentials(configuration);
    Credentials sentinelCredentials = Credentials.NONE;
    var providers = client.getRedisCredentialsProviderFactory().orElse(null);
    if (configuration instanceof RedisSentinelConfiguration sentinel) {
      credentials = credentials.orNoneWithoutPassword();
      sentinelCredentials = ConnectionFactoryReader.readSentinelCredentials(sentinel);
      if (providers != null) {
        sentinelCredentials =
            resolveCredentials(
                providers.createSentinelCredentialsProvider(sentinel), sentinelCredentials);
      }
    }
    if (providers != null) {
      credentials =
          resolveCredentials(providers.createCredentialsProvider(configuration), credentials);
    }
    return new RedisConnectionSettings(
        location, credentials, sentinelCredentials, client.isUseSsl() ? readTls(client) : null);
  }

  private static Credentials resolveCredentials(
      @Nullable RedisCredentialsProvider provider, Credentials configured) {
    RedisCredentials resolved =
        provider == null ? null : provider.resolveCredentials().block(CREDENTIALS_TIMEOUT);
    if (provider == null || resolved == null) {
      return configured;
    }
    Credentials provided = Credentials.ofChars(resolved.getUsername(), resolved.getPassword());
    return provider instanceof StaticCredentialsProvider
        ? provided
        : ConnectionFactoryReader.requireConstant(provided, configured, provider);
  }

  private static Tls readTls(LettuceClientConfiguration client) {
    if (client.isStartTls()) {
      throw newUnsupportedException("it uses StartTLS, which Baton does not support");
    }
    SslOptions options =
        client.getClientOptions().map(ClientOptions::getSslOptions).orElseGet(SslOptions::create);
    try {
      SslContextBuilder builder = options.createSslContextBuilder().sslProvider(SslProvider.JDK);
      if (client.getVerifyMode() == SslVerifyMode.NONE) {
        builder.trustManager(InsecureTrustManagerFactory.INSTANCE);
      }
      return new Tls(
          ((JdkSslContext) builder.build()).context(),
          client.getVerifyMode() == SslVerifyMode.FULL);
    } catch (IOException | GeneralSecurityException e) {
      throw new IllegalStateException("Baton cannot load the keys in Lettuce's SslOptions.", e);
    }
  }
}
