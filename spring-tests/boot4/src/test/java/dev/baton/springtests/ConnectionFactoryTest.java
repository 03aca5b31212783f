package dev.baton.springtests;

import static dev.baton.springtests.RedisAutoConfigurations.newApp;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.spring.BatonCustomizer;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import io.lettuce.core.RedisClient;
import io.lettuce.core.RedisCredentials;
import io.lettuce.core.RedisCredentialsProvider;
import io.lettuce.core.StaticCredentialsProvider;
import io.lettuce.core.resource.ClientResources;
import io.lettuce.core.resource.DefaultClientResources;
import io.lettuce.core.resource.MappingSocketAddressResolver;
import java.io.IOException;
import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import javax.net.ssl.SSLParameters;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.aop.framework.ProxyFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.BeanDefinitionRegistryPostProcessor;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.ssl.SslAutoConfiguration;
import org.springframework.core.PriorityOrdered;
import org.springframework.data.redis.connection.RedisConfiguration;
import org.springframework.data.redis.connection.RedisConnection;
import org.springframework.data.redis.connection.RedisConnectionFactory;
import org.springframework.data.redis.connection.RedisSocketConfiguration;
import org.springframework.data.redis.connection.RedisStandaloneConfiguration;
import org.springframework.data.redis.connection.RedisStaticMasterReplicaConfiguration;
import org.springframework.data.redis.connection.jedis.JedisClientConfiguration.JedisClientConfigurationBuilder;
import org.springframework.data.redis.connection.jedis.JedisConnectionFactory;
import org.springframework.data.redis.connection.lettuce.LettuceClientConfiguration.LettuceClientConfigurationBuilder;
import org.springframework.data.redis.connection.lettuce.LettuceConnectionFactory;
import org.springframework.data.redis.connection.lettuce.RedisCredentialsProviderFactory;
import org.springframework.util.ClassUtils;
import redis.clients.jedis.DefaultJedisClientConfig;
import redis.clients.jedis.DefaultRedisCredentials;
import redis.clients.jedis.SslOptions;
import redis.clients.jedis.SslVerifyMode;

/** Baton connects where and as the application's Redis beans do, or start-up fails. */
@Timeout(90)
class ConnectionFactoryTest {
  private static final String PASSWORD = "p@ss:w/rd#?%41+&=";
  private static final int TLS_PORT = Ports.free();

  @TempDir private static Path directory;
  private static Certificate certificate;

  /** Its certificate names 127.0.0.1, so the host name localhost fails verification. */
  @AutoClose private static RedisServer redis;

  @BeforeAll
  static void startRedis() throws IOException {
    certificate = Certificate.createIn(directory);
    redis =
        RedisServer.start(certificate.toRedisArguments(TLS_PORT, "--tls-auth-clients", "optional"));
    redis.call("ACL", "SETUSER", "shop", "on", ">" + PASSWORD, "~*", "&*", "+@all");
    redis.call("ACL", "SETUSER", "guest", "on", "nopass", "~*", "&*", "+@all");
  }

  static Stream<Supplier<RedisConnectionFactory>> applicationFactories() {
    return Stream.of(
        () -> new LettuceConnectionFactory(newConfiguration(3)),
        () -> new LettuceConnectionFactory((RedisConfiguration) newConfiguration(3)),
        () -> new JedisConnectionFactory(newConfiguration(3)),
        () -> newProxy(false),
        () -> newProxy(true));
  }

  @ParameterizedTest
  @MethodSource("applicationFactories")
  void usesFactoryOfApplication(Supplier<RedisConnectionFactory> factory) {
    assertConnects(newApp().bean(define(newFactoryBean("own", factory))), "shop", 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"lettuce", "jedis"})
  void usesStandaloneConfigurationBean(String client) {
    TestApplication app =
        newApp().set("spring.data.redis.client-type", client).bean(newConfiguration(4));
    assertConnects(app, "shop", 4);
  }

  @ParameterizedTest
  @CsvSource({"main,true", "redisConnectionFactory,false"})
  void selectsAmongFactoriesAsInjectionDoes(String name, boolean primary) {
    NamedBean selected = newLettuceBean(name, 2);
    selected.definition().setPrimary(primary);
    TestApplication app = newStarterApp().bean(define(newLettuceBean("cache", 1), selected));
    assertBatonConnects(app, "shop", 2);
  }

  @Test
  void acceptsFactoriesThatShareALocation() {
    TestApplication app =
        newStarterApp().bean(define(newLettuceBean("cache", 5), newLettuceBean("queue", 5)));
    assertBatonConnects(app, "shop", 5);
  }

  @Test
  void rejectsAmbiguousFactories() {
    TestApplication app =
        newStarterApp().bean(define(newLettuceBean("cache", 1), newLettuceBean("queue", 2)));
    assertRejected(app, "[cache, queue]", "@Primary");
  }

  @Test
  void rejectsAnUnknownFactoryEvenWithRedisProperties() {
    assertRejected(newStarterApp().on(redis).bean(newUnknownFactory()), "Lettuce's and Jedis's");
  }

  @Test
  void acceptsAnUnknownFactoryWithBatonUrl() {
    TestApplication app =
        newStarterApp().bean(newUnknownFactory()).set("baton.url", redis.url() + "/6");
    assertBatonConnects(app, "default", 6);
  }

  @Test
  void acceptsAnUnknownFactoryIfACustomizerSetsTheUrl() {
    BatonCustomizer customizer = builder -> builder.url(redis.url() + "/7?grace=0");
    assertBatonConnects(newStarterApp().bean(newUnknownFactory()).bean(customizer), "default", 7);
  }

  @Test
  void rejectsAUnixSocket() {
    var socket = new RedisSocketConfiguration(directory.resolve("redis.sock").toString());
    assertRejected(
        newAppWithoutAddress().bean(new LettuceConnectionFactory(socket)), "Unix domain socket");
  }

  @Test
  void rejectsStaticReplicas() {
    var nodes = new RedisStaticMasterReplicaConfiguration("127.0.0.1", redis.port());
    assertRejected(
        newAppWithoutAddress().bean(new LettuceConnectionFactory(nodes)), "master-replica");
  }

  @Test
  void rejectsLocalhostAlongsideAnotherClient() {
    try (RedisClient client = RedisClient.create(redis.url())) {
      assertRejected(newAppWithoutAddress().bean(client), "RedisClient", "spring.data.redis.host");
    }
  }

  @Test
  void acceptsAnotherClientAlongsideRedisProperties() {
    try (RedisClient client = RedisClient.create(redis.url())) {
      assertConnects(newApp().on(redis).bean(client), "default", 0);
    }
  }

  @Test
  void acceptsOutdatedKeysAlongsideTheApplicationsFactory() {
    TestApplication app =
        newAppWithoutAddress().set("baton.grace", 0).set("spring.redis.port", redis.port());
    assertConnects(app.bean(define(newLettuceBean("own", 1))), "shop", 1);
  }

  /** Jedis sends no AUTH without a password. */
  @ParameterizedTest
  @CsvSource({"lettuce,guest", "jedis,default"})
  void usesUsernameWithoutAPassword(String client, String expectedUser) {
    TestApplication app = newApp().on(redis).set("spring.data.redis.client-type", client);
    assertConnects(app.set("spring.data.redis.username", "guest"), expectedUser, 0);
  }

  @Test
  void usesUsernameWithoutAPasswordWithoutAFactory() {
    TestApplication app = newStarterApp().on(redis).set("spring.data.redis.username", "guest");
    assertBatonConnects(app, "guest", 0);
  }

  @Test
  void ignoresUrlOptionsAsBootDoes() {
    String url = redis.url() + "/8?timeout=5s&clientName=shop&database=9";
    assertConnects(newApp().set("spring.data.redis.url", url), "default", 8);
    assertBatonConnects(newStarterApp().set("spring.data.redis.url", url), "default", 8);
  }

  @Test
  void usesStaticCredentialsFromACustomizer() {
    var provider = new StaticCredentialsProvider("shop", PASSWORD.toCharArray());
    assertConnects(newApp().on(redis).bean(newCredentialsCustomizer(provider)), "shop", 0);
    assertConnects(
        newJedisApp(config -> config.user("shop").password(PASSWORD).database(2)), "shop", 2);
  }

  @Test
  void acceptsAProviderOfTheConfiguredCredentials() {
    Object customizer =
        newLettuceCustomizer(builder ->
            builder.redisCredentialsProviderFactory(new RedisCredentialsProviderFactory() {}));
    assertConnects(newApp().bean(newConfiguration(1)).bean(customizer), "shop", 1);
  }

  @Test
  void rejectsCredentialsThatMayExpire() {
    var provider = RedisCredentialsProvider.from(() -> RedisCredentials.just("shop", PASSWORD));
    assertRejected(newApp().on(redis).bean(newCredentialsCustomizer(provider)), "may expire");
    assertRejected(
        newJedisApp(config ->
            config.credentialsProvider(() -> new DefaultRedisCredentials("shop", PASSWORD))),
        "may expire");
  }

  @Test
  void rejectsAddressMapping() {
    assertRejected(newJedisApp(config -> config.hostAndPortMapper(address -> address)), "via");
    ClientResources resources =
        DefaultClientResources.builder()
            .socketAddressResolver(MappingSocketAddressResolver.create(Function.identity()))
            .build();
    assertRejected(newApp().on(redis).bean(resources), "via");
    resources.shutdown().syncUninterruptibly();
  }

  @Test
  void usesTlsWithoutPeerVerificationFromACustomizer() {
    Object customizer = newLettuceCustomizer(builder -> builder.useSsl().disablePeerVerification());
    assertConnects(atMismatchedHost(newApp()).bean(customizer), "default", 0);
  }

  @Test
  void usesLettuceCertificateOnlyVerification() {
    Object customizer =
        newLettuceCustomizer(
            builder -> builder.useSsl().verifyPeer(io.lettuce.core.SslVerifyMode.CA));
    TestApplication app = certificate.configureBundle(atMismatchedHost(newApp())).bean(customizer);
    assertConnects(app, "default", 0);
  }

  @Test
  void usesJedisSslOptions() {
    SslOptions options = SslOptions.builder().sslVerifyMode(SslVerifyMode.INSECURE).build();
    assertConnects(
        atMismatchedHost(newJedisApp(config -> config.sslOptions(options))), "default", 0);
  }

  @Test
  void usesVerifyHostnameFalse() {
    TestApplication jedis = newApp().set("spring.data.redis.client-type", "jedis");
    for (TestApplication app : List.of(jedis, newAppWithoutFactory())) {
      certificate.configureBundle(atMismatchedHost(app));
      assertBatonConnects(app.set("spring.data.redis.ssl.verify-hostname", false), "default", 0);
    }
  }

  @Test
  void verifiesTheHostNameWhereTheApplicationDoes() {
    TestApplication jedis = newApp().set("spring.data.redis.client-type", "jedis");
    // Boot 3 does not let Jedis verify host names.
    List<TestApplication> apps =
        TestApplication.BOOT_3
            ? List.of(newApp(), newAppWithoutFactory())
            : List.of(newApp(), newAppWithoutFactory(), jedis);
    for (TestApplication app : apps) {
      assertBatonConnects(certificate.configureBundle(app.redisAt(TLS_PORT)), "default", 0);
      try (var context = atMismatchedHost(app).start()) {
        assertThatThrownBy(context.getBean(Baton.class)::checkStore)
            .hasMessageContaining("SSLHandshakeException");
      }
    }
  }

  @Test
  void rejectsTlsSettingsThatBatonLacks() {
    Object startTls = newLettuceCustomizer(builder -> builder.useSsl().startTls());
    assertRejected(newApp().redisAt(TLS_PORT).bean(startTls), "StartTLS");
    TestApplication verifier =
        newJedisApp(config ->
            config.ssl(true).sslParameters(new SSLParameters()).hostnameVerifier((_, _) -> true));
    assertRejected(verifier.redisAt(TLS_PORT), "verifies the server with");
  }

  private static TestApplication newStarterApp() {
    return new TestApplication().starterAlone().set("baton.grace", 0);
  }

  private static TestApplication newAppWithoutFactory() {
    return new TestApplication(SslAutoConfiguration.class).starterAlone().set("baton.grace", 0);
  }

  /**
   * A grace below the lease is invalid, so Baton cannot reach the default port if a check fails.
   */
  private static TestApplication newAppWithoutAddress() {
    return newApp()
        .unset("spring.data.redis.host")
        .unset("spring.data.redis.port")
        .set("baton.grace", "1s");
  }

  private static TestApplication atMismatchedHost(TestApplication app) {
    return app.redisAt(TLS_PORT).set("spring.data.redis.host", "localhost");
  }

  private static TestApplication newJedisApp(
      Consumer<DefaultJedisClientConfig.Builder> customizer) {
    return newApp()
        .on(redis)
        .set("spring.data.redis.client-type", "jedis")
        .bean(
            ConnectionFactoryTest.<JedisClientConfigurationBuilder>newCustomizer(
                "Jedis", builder -> builder.customize(customizer::accept)));
  }

  private static RedisStandaloneConfiguration newConfiguration(int database) {
    var configuration = new RedisStandaloneConfiguration("127.0.0.1", redis.port());
    configuration.setUsername("shop");
    configuration.setPassword(PASSWORD);
    configuration.setDatabase(database);
    return configuration;
  }

  private static RedisConnectionFactory newProxy(boolean proxyTargetClass) {
    ProxyFactory proxy = new ProxyFactory(new LettuceConnectionFactory(newConfiguration(3)));
    proxy.setProxyTargetClass(proxyTargetClass);
    return (RedisConnectionFactory) proxy.getProxy();
  }

  private static RedisConnectionFactory newUnknownFactory() {
    return ConnectionDetails.newStub(RedisConnectionFactory.class, Map.of());
  }

  private record NamedBean(String name, RootBeanDefinition definition) {}

  private static NamedBean newFactoryBean(String name, Supplier<RedisConnectionFactory> factory) {
    return new NamedBean(name, new RootBeanDefinition(RedisConnectionFactory.class, factory));
  }

  private static NamedBean newLettuceBean(String name, int database) {
    return newFactoryBean(name, () -> new LettuceConnectionFactory(newConfiguration(database)));
  }

  /** Registers the beans before auto-configuration looks for them. */
  private static BeanDefinitionRegistryPostProcessor define(NamedBean... beans) {
    record Registrar(List<NamedBean> beans)
        implements BeanDefinitionRegistryPostProcessor, PriorityOrdered {
      @Override
      public void postProcessBeanDefinitionRegistry(BeanDefinitionRegistry registry) {
        beans.forEach(bean -> registry.registerBeanDefinition(bean.name(), bean.definition()));
      }

      @Override
      public int getOrder() {
        return HIGHEST_PRECEDENCE;
      }
    }
    return new Registrar(List.of(beans));
  }

  private static Object newCredentialsCustomizer(RedisCredentialsProvider provider) {
    return newLettuceCustomizer(builder ->
        builder.redisCredentialsProviderFactory(
            new RedisCredentialsProviderFactory() {
              @Override
              public RedisCredentialsProvider createCredentialsProvider(RedisConfiguration unused) {
                return provider;
              }
            }));
  }

  private static Object newLettuceCustomizer(Consumer<LettuceClientConfigurationBuilder> action) {
    return newCustomizer("Lettuce", action);
  }

  /** Boot 3 and Boot 4 have these interfaces in different packages. */
  private static <B> Object newCustomizer(String client, Consumer<B> action) {
    String packageName =
        TestApplication.getBootClassName("autoconfigure.data.redis.", "data.redis.autoconfigure.");
    Class<?> type =
        ClassUtils.resolveClassName(
            packageName + client + "ClientConfigurationBuilderCustomizer", null);
    return Proxy.newProxyInstance(
        type.getClassLoader(),
        new Class<?>[] {type},
        (_, method, arguments) ->
            (method.getDeclaringClass() == Object.class
                    ? method
                    : Consumer.class.getMethod("accept", Object.class))
                .invoke(action, arguments));
  }

  /** Asserts that both the application and Baton use {@code user} and {@code database}. */
  private static void assertConnects(TestApplication app, String user, int database) {
    try (var context = app.start()) {
      assertBatonConnects(context.getBean(Baton.class), user, database);
      try (RedisConnection connection =
          context.getBean(RedisConnectionFactory.class).getConnection()) {
        assertThat(connection.keyCommands().exists("baton:locks".getBytes(UTF_8))).isTrue();
        assertThat(listClients("exists"))
            .singleElement()
            .asString()
            .contains(" user=" + user + " ");
      }
    }
  }

  private static void assertBatonConnects(TestApplication app, String user, int database) {
    try (var context = app.start()) {
      assertBatonConnects(context.getBean(Baton.class), user, database);
    }
  }

  private static void assertBatonConnects(Baton baton, String user, int database) {
    try (Lease _ = baton.acquire("job", Duration.ZERO)) {
      // A probe of the address can have a second connection open.
      assertThat(listClients("eval"))
          .isNotEmpty()
          .allSatisfy(client ->
              assertThat(client).contains(" user=" + user + " ", " db=" + database + " "));
    }
  }

  private static List<String> listClients(String lastCommand) {
    return ((String) redis.call("CLIENT", "LIST"))
        .lines()
        .filter(line -> line.contains(" cmd=" + lastCommand))
        .toList();
  }

  private static void assertRejected(TestApplication app, String... expectedTexts) {
    assertThat(app.getStartupFailure())
        .contains("Set baton.url")
        .contains(expectedTexts)
        .doesNotContain(PASSWORD);
  }
}
