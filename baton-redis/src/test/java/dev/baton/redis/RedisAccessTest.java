package dev.baton.redis;

import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.FaultProxy;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLHandshakeException;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.DisplayName;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

/** Access to one Redis: passwords, ACL rules, databases, TLS, and a key that is not Baton's. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class RedisAccessTest {
  private static final String HASH = "baton:locks";
  private static final String NAME = "stock";
  private static final String SECRET = "hunter2secret";

  private final Clients clients = new Clients();
  private RedisServer redis = RedisServer.start();

  @AfterEach
  void closeResources() {
    try (RedisServer running = redis) {
      clients.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {":", "", "default:"})
  void authenticatesWithAnyPasswordText(String beforePassword) {
    String password = "p@ss:w/o#r?d% é+";
    redis.call("CONFIG", "SET", "requirepass", password);

    assertLockIsHandedOver(
        createUrl(beforePassword + URLEncoder.encode(password, UTF_8).replace("+", "%20") + "@"));
  }

  @Test
  void missingOrInvalidPasswordIsNamedAsTheCause() {
    redis.call("CONFIG", "SET", "requirepass", "another");

    for (String userInfo : List.of("", ":" + SECRET + "@", "nobody:" + SECRET + "@")) {
      assertThat(catchConnectFailure(createUrl(userInfo)))
          .isInstanceOf(StoreUnavailableException.class)
          .hasMessageContaining("password");
    }
  }

  @Test
  void echoOfUnknownAuthCommandDoesNotLeakThePassword() {
    replaceServer("--rename-command", "AUTH", "");

    assertThat(catchConnectFailure(createUrl(":" + SECRET + "@")))
        .hasMessageContaining("unknown command");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "redis://:SECRET@127.0.0.1:CLOSED",
        "redis://:SECRET@127.0.0.1:PORT",
        "rediss://:SECRET@127.0.0.1:PORT",
        "redis://:SECRET@127.0.0.1:PORT/first",
        "redis://:SECRET@127.0.0.1:99999",
        "redis://:SECRET x@127.0.0.1:PORT",
        "redis://:x#SECRET@127.0.0.1:PORT",
        "redis://:x/SECRET@127.0.0.1:PORT",
        "redis://:x?SECRET@127.0.0.1:PORT",
        "redis://:SECRET%@127.0.0.1:PORT",
        "redis://127.0.0.1:PORT?password=SECRET",
        "reddis://:SECRET@127.0.0.1:PORT",
        "SECRET@127.0.0.1:PORT"
      })
  void noFailureToConnectShowsThePassword(String template) {
    String url =
        template
            .replace("SECRET", SECRET)
            .replace("CLOSED", String.valueOf(Ports.free()))
            .replace("PORT", String.valueOf(redis.port()));

    assertThat(catchConnectFailure(url))
        .isInstanceOfAny(IllegalArgumentException.class, StoreUnavailableException.class);
  }

  @Test
  @DisplayName("a user without channels gets its lock by polling")
  void userWithoutChannelsIsGrantedByPolling() {
    String url = createUser("~* +@all resetchannels");

    assertLockIsHandedOver(url);

    assertThat(redis.call("PUBSUB", "CHANNELS")).isEqualTo(List.of());
  }

  @Test
  @DisplayName("a user without INFO gets the rule to add")
  void userWithoutInfoGetsTheRequiredRule() {
    String url = createUser("~* &* +@all -info");

    Throwable failure = catchConnectFailure(url);

    assertThat(failure).hasMessageContainingAll("INFO", "restartCheck=false");
    assertLockIsHandedOver(url + "&restartCheck=false");
    addAclRule(extractAclRule(failure));
    assertThat(clients.connect(url).tryAcquire("another")).isPresent();
  }

  @Test
  @DisplayName("the printed rule alone is enough for everything")
  void printedRuleIsEnough() {
    addAclRule("on >" + SECRET + " resetchannels");
    try (FaultProxy proxy = FaultProxy.to(redis.port())) {
      String url = "redis://app:" + SECRET + "@127.0.0.1:%d/2";
      addAclRule(extractAclRule(catchConnectFailure(url.formatted(redis.port()))));
      redis.call("ACL", "LOG", "RESET");

      Baton survivor = clients.connect(url.formatted(redis.port()));
      Lease held = clients.connect(url.formatted(proxy.port())).acquire("abandoned", TEST_TIMEOUT);
      redis.call("FLUSHALL");
      assertLockIsHandedOver(url.formatted(redis.port()));
      assertThat(held.isValid()).isTrue();
      proxy.partition();
      assertThat(survivor.acquire("abandoned", TEST_TIMEOUT).token()).isGreaterThan(held.token());
    }

    assertThat(redis.call("ACL", "LOG")).as("commands that were denied").isEqualTo(List.of());
  }

  @DisplayName("a foreign value at Baton's key causes a clear error and is not modified")
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "SET baton:locks theirs, another program",
    "RPUSH baton:locks theirs, another program",
    "HSET baton:locks their field, another program",
    "HSET baton:locks format json, another program",
    "HSET baton:locks format baton/3, newer format"
  })
  void foreignValueIsReportedAndNotModified(String command, String explanation) {
    Baton connectedBefore = clients.connect(createUrl(""));
    try (Jedis jedis = new Jedis("127.0.0.1", redis.port())) {
      jedis.eval(
          "redis.call('DEL', KEYS[1]) redis.call(unpack(ARGV))",
          List.of(HASH),
          List.of(command.split(" ", -1)));
      byte[] before = jedis.dump(HASH);

      for (Throwable failure :
          List.of(
              catchConnectFailure(createUrl("")),
              catchThrowable(() -> connectedBefore.tryAcquire(NAME)))) {
        assertThat(failure)
            .isInstanceOf(StoreUnavailableException.class)
            .hasMessageContainingAll(HASH, explanation);
      }
      connectedBefore.close();

      assertThat(jedis.dump(HASH)).isEqualTo(before);
    }
  }

  @Test
  void eachDatabaseHasItsOwnLocks() {
    clients.connect(redis.url() + "/3?grace=0").acquire(NAME, TEST_TIMEOUT);

    assertThat(redis.call("INFO", "keyspace").toString()).contains("db3:").doesNotContain("db0:");
    assertThat(clients.connect(redis.url() + "/3?grace=0").tryAcquire(NAME)).isEmpty();
    assertThat(clients.connect(redis.url() + "/4?grace=0").tryAcquire(NAME)).isPresent();
    assertThat(catchConnectFailure(redis.url() + "/99")).hasMessageContaining("database number");
  }

  @Test
  void tlsWorksOnlyWithATrustedCertificateForTheHost(@TempDir Path directory) throws Exception {
    TestCertificate certificate = TestCertificate.create(directory);
    String file = certificate.certificateFile().toString();
    int port = Ports.free();
    replaceServer(
        "--tls-port",
        String.valueOf(port),
        "--tls-cert-file",
        file,
        "--tls-ca-cert-file",
        file,
        "--tls-key-file",
        certificate.keyFile().toString(),
        "--requirepass",
        SECRET);
    String url = "rediss://:" + SECRET + "@%s:" + port + "?grace=0";
    // The default lease gives a cold JVM time for its first handshake.
    Duration lease = SHORT_LEASE.multipliedBy(5);
    BatonBuilder untrusting = Clients.builder(url.formatted("localhost")).lease(lease);
    BatonBuilder mismatchedHost = Clients.builder(url.formatted("127.0.0.1")).lease(lease);

    assertThat(catchConnectFailure(untrusting))
        .hasCauseInstanceOf(SSLHandshakeException.class)
        .hasMessageContaining("certification path");
    assertThat(catchConnectFailure(mismatchedHost.sslContext(certificate.context())))
        .hasCauseInstanceOf(SSLHandshakeException.class)
        .hasMessageContaining("subject alternative names");
    BatonBuilder unverifiedHost =
        Clients.builder(url.formatted("127.0.0.1") + "&verifyHostname=false").lease(lease);
    assertThat(catchConnectFailure(unverifiedHost)).hasMessageContaining("certification path");
    assertLockIsHandedOver(unverifiedHost.sslContext(certificate.context()));
    assertLockIsHandedOver(untrusting.sslContext(certificate.context()));
  }

  private void assertLockIsHandedOver(String url) {
    assertLockIsHandedOver(Clients.builder(url));
  }

  private void assertLockIsHandedOver(BatonBuilder builder) {
    Lease held = clients.connect(builder).acquire(NAME, TEST_TIMEOUT);
    Baton waiter = clients.connect(builder);
    CompletableFuture<Lease> nextGrant = waiter.acquireAsync(NAME, TEST_TIMEOUT);
    // Calls are sent in order, so the waiter is queued once a later call has returned.
    waiter.acquire("later", TEST_TIMEOUT).close();
    assertThat(nextGrant).isNotDone();

    held.close();

    try (Lease granted = nextGrant.join()) {
      assertThat(granted.token()).isGreaterThan(held.token());
    }
  }

  private Throwable catchConnectFailure(String url) {
    return catchConnectFailure(Clients.builderWithDefaultLease(url));
  }

  /** Returns what {@code connect()} throws, and asserts that no cause contains the password. */
  private Throwable catchConnectFailure(BatonBuilder builder) {
    Throwable failure = catchThrowable(() -> clients.connect(builder));
    assertThat(failure).as("the failure to connect").isNotNull();
    StringWriter trace = new StringWriter();
    failure.printStackTrace(new PrintWriter(trace));
    assertThat(trace.toString()).doesNotContainIgnoringCase(SECRET);
    return failure;
  }

  static String extractAclRule(Throwable failure) {
    Matcher rule =
        Pattern.compile("ACL SETUSER <user>((?: [~&+]\\S+)+)").matcher(failure.getMessage());
    assertThat(rule.find()).as("a rule in: %s", failure.getMessage()).isTrue();
    return rule.group(1).strip();
  }

  private String createUser(String rule) {
    addAclRule("on >" + SECRET + " " + rule);
    return createUrl("app:" + SECRET + "@");
  }

  private void addAclRule(String rule) {
    redis.call(("ACL SETUSER app " + rule).split(" ", -1));
  }

  private String createUrl(String userInfo) {
    return "redis://" + userInfo + "127.0.0.1:" + redis.port() + "?grace=0";
  }

  private void replaceServer(String... args) {
    redis.close();
    redis = RedisServer.start(args);
  }
}
