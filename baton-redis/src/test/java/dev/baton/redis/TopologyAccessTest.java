package dev.baton.redis;

import static dev.baton.redis.Servers.withOption;
import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Await.waitUntilAsserted;
import static dev.baton.testkit.Timeouts.SHORT_LEASE;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.baton.BatonBuilder;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisCluster;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import dev.baton.testkit.SentinelGroup;
import java.lang.ProcessBuilder.Redirect;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.net.ssl.SSLHandshakeException;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import redis.clients.jedis.util.JedisClusterCRC16;

/** Access to Sentinel and Cluster: names, schemes, passwords, ACL rules and TLS. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class TopologyAccessTest {
  private static final String NAME = "stock";
  private static final String DATA_SECRET = "hunter2data";
  private static final String SENTINEL_SECRET = "hunter2sentinel";

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final Clients clients = new Clients();

  @AfterEach
  void closeClients() {
    clients.close();
  }

  @Test
  void unknownPrimaryNameIsNamedAsTheCause() {
    SentinelGroup group = resources.register(SentinelGroup.start());

    assertRefused(group.url().replace("#main", "#other"))
        .hasMessageContaining("monitors no primary of the name");
  }

  @Test
  void mismatchedSchemeIsNamedAsTheCause() {
    SentinelGroup group = resources.register(SentinelGroup.start());
    RedisCluster cluster = resources.register(RedisCluster.start(3, 0));
    String dataServer = group.primary().address();
    String sentinel = group.sentinels().getFirst().address();
    String node = cluster.servers().getFirst().address();

    assertThat(
            List.of(
                "redis://" + sentinel,
                "redis-cluster://" + sentinel,
                "redis-quorum://" + Servers.joinAddresses(group.sentinels()),
                "redis-cluster://" + dataServer,
                "redis-sentinel://" + dataServer + "#main",
                "redis-sentinel://" + node + "#main"))
        .allSatisfy(url -> assertRefused(url).hasMessageContaining("scheme matches the server"));
    RedisServer nodeWithoutSlot =
        cluster.servers().stream()
            .filter(server -> !server.equals(cluster.primaryOf("baton:locks")))
            .findAny()
            .orElseThrow();
    assertThat(
            List.of(
                nodeWithoutSlot.url(),
                "redis-quorum://" + Servers.joinAddresses(cluster.servers())))
        .allSatisfy(url -> assertRefused(url).hasMessageContaining("redis-cluster://"));
  }

  @Test
  void sentinelsTakeTheirOwnPassword() {
    SentinelGroup group = resources.register(SentinelGroup.start("--requirepass", DATA_SECRET));
    for (RedisServer sentinel : group.sentinels()) {
      sentinel.call("ACL", "SETUSER", "default", "resetpass", ">" + SENTINEL_SECRET);
    }
    String urlWithoutPassword = withOption(group.url(), "grace=0");
    String urlWithDataPassword = urlWithoutPassword.replace("://", "://:" + DATA_SECRET + "@");

    for (String url :
        List.of(
            urlWithDataPassword,
            withOption(urlWithDataPassword, "sentinelPassword=" + DATA_SECRET))) {
      assertRefused(url).hasMessageContainingAll("Sentinels", "sentinelPassword");
    }
    assertRefused(withOption(urlWithoutPassword, "sentinelPassword=" + SENTINEL_SECRET))
        .hasMessageContainingAll(group.primary().address(), "password");
    assertLockIsHandedOver(
        Clients.builderWithDefaultLease(
            withOption(urlWithDataPassword, "sentinelPassword=" + SENTINEL_SECRET)));
  }

  @Test
  void printedSentinelRuleIsEnough() {
    SentinelGroup group = resources.register(SentinelGroup.start());
    String url =
        withOption(group.url(), "grace=0&sentinelUser=app&sentinelPassword=" + SENTINEL_SECRET);

    applyPrintedRule(group.sentinels(), SENTINEL_SECRET, url);

    assertLockIsHandedOver(Clients.builder(url));
    assertNothingWasDenied(group.sentinels());
  }

  @Test
  void printedClusterRuleIsEnoughDuringSlotMigration() {
    RedisCluster cluster = resources.register(RedisCluster.start(3, 0));
    String url = cluster.url().replace("://", "://app:" + DATA_SECRET + "@");
    Servers.skipFirstGrace(cluster.url(), cluster.servers());

    applyPrintedRule(cluster.servers(), DATA_SECRET, url);

    HolderAndWaiter holderAndWaiter =
        new HolderAndWaiter(clients.connect(url).acquire(NAME, TEST_TIMEOUT), clients.connect(url));
    List<RedisServer> others = new ArrayList<>(cluster.servers());
    String hash =
        others.stream()
            .flatMap(node -> Servers.findHash(node, NAME).stream())
            .findAny()
            .orElseThrow();
    others.remove(cluster.primaryOf(hash));
    cluster.moveSlot(
        JedisClusterCRC16.getSlot(hash),
        others.getFirst(),
        () -> holderAndWaiter.assertLockIsKeptFor(SHORT_LEASE));
    holderAndWaiter.assertReleaseGrantsWaiter();
    assertNothingWasDenied(cluster.servers());
  }

  @Test
  void tlsReachesTheSentinelAndThePrimaryThatItNames(@TempDir Path directory) throws Exception {
    TestCertificate certificate = TestCertificate.create(directory);
    int primaryPort = Ports.free();
    int sentinelPort = Ports.free();
    resources.register(
        RedisServer.start(createTlsArguments(certificate, primaryPort).toArray(String[]::new)));
    Path configFile =
        Files.writeString(
            directory.resolve("sentinel.conf"),
            """
            bind 127.0.0.1
            port 0
            tls-replication yes
            sentinel resolve-hostnames yes
            sentinel announce-hostnames yes
            sentinel monitor main localhost %d 1
            """
                .formatted(primaryPort));
    List<String> command = new ArrayList<>();
    command.add(System.getProperty("baton.redis.server", "redis-server"));
    command.addAll(List.of(configFile.toString(), "--sentinel"));
    command.addAll(createTlsArguments(certificate, sentinelPort));
    Path log = Files.createFile(directory.resolve("sentinel.log"));
    resources.register(
        ChildProcess.start(
            new ProcessBuilder(command)
                .directory(directory.toFile())
                .redirectErrorStream(true)
                .redirectOutput(Redirect.appendTo(log.toFile()))));
    waitUntilAsserted(() -> assertThat(log).content().contains("+monitor"));

    assertRequiresTrustedCertificate(
        "rediss-sentinel://localhost:" + sentinelPort + "?grace=0#main", certificate);
  }

  @Test
  void tlsReachesTheClusterNodesThatOneAnnounces(@TempDir Path directory) throws Exception {
    TestCertificate certificate = TestCertificate.create(directory);
    List<RedisServer> nodes = new ArrayList<>();
    List<String> announceArguments = createAnnounceArguments();
    int port = 0;
    for (int firstSlot : List.of(0, 8192)) {
      port = Ports.free();

      List<String> args = new ArrayList<>(createTlsArguments(certificate, port));
      args.addAll(List.of("--cluster-enabled", "yes", "--tls-cluster", "yes"));
      args.addAll(announceArguments);
      RedisServer node = resources.register(RedisServer.start(args.toArray(String[]::new)));
      Stream<String> slots = IntStream.range(firstSlot, firstSlot + 8192).mapToObj(String::valueOf);
      node.call(Stream.concat(Stream.of("CLUSTER", "ADDSLOTS"), slots).toArray(String[]::new));
      for (RedisServer earlier : nodes) {
        earlier.call("CLUSTER", "MEET", "127.0.0.1", String.valueOf(port));
      }
      nodes.add(node);
    }
    for (RedisServer node : nodes) {
      waitUntil(() -> node.call("CLUSTER", "INFO").toString().contains("cluster_state:ok"));
    }

    assertRequiresTrustedCertificate(
        "rediss-cluster://localhost:" + port + "?grace=0", certificate);

    assertThat(nodes).allSatisfy(node -> assertThat(Servers.listHashes(node)).hasSize(8));
  }

  /** Redis 6 has no setting for a host name, but takes one in place of an address. */
  private static List<String> createAnnounceArguments() {
    try (RedisServer probe = RedisServer.start()) {
      return probe.call("INFO", "server").toString().contains("redis_version:6.")
          ? List.of("--cluster-announce-ip", "localhost")
          : List.of(
              "--cluster-announce-hostname",
              "localhost",
              "--cluster-preferred-endpoint-type",
              "hostname");
    }
  }

  private static List<String> createTlsArguments(TestCertificate certificate, int port) {
    String file = certificate.certificateFile().toString();
    return List.of(
        "--tls-port",
        String.valueOf(port),
        "--tls-cert-file",
        file,
        "--tls-ca-cert-file",
        file,
        "--tls-key-file",
        certificate.keyFile().toString());
  }

  private void assertRequiresTrustedCertificate(String url, TestCertificate certificate) {
    BatonBuilder builder = Clients.builderWithDefaultLease(url);
    assertRefused(builder).hasCauseInstanceOf(SSLHandshakeException.class);
    assertLockIsHandedOver(builder.sslContext(certificate.context()));
  }

  private void applyPrintedRule(List<RedisServer> servers, String password, String url) {
    servers.forEach(server ->
        server.call("ACL", "SETUSER", "app", "reset", "resetchannels", "on", ">" + password));
    String rule = RedisAccessTest.extractAclRule(assertRefused(url).actual());
    for (RedisServer server : servers) {
      server.call(("ACL SETUSER app " + rule).split(" ", -1));
      server.call("ACL", "LOG", "RESET");
    }
  }

  private static void assertNothingWasDenied(List<RedisServer> servers) {
    assertThat(servers).map(server -> server.call("ACL", "LOG")).containsOnly(List.of());
  }

  private void assertLockIsHandedOver(BatonBuilder builder) {
    new HolderAndWaiter(
            clients.connect(builder).acquire(NAME, TEST_TIMEOUT), clients.connect(builder))
        .assertReleaseGrantsWaiter();
  }

  private AbstractThrowableAssert<?, Throwable> assertRefused(String url) {
    return assertRefused(Clients.builderWithDefaultLease(url));
  }

  private AbstractThrowableAssert<?, Throwable> assertRefused(BatonBuilder builder) {
    return assertThat(catchThrowable(() -> clients.connect(builder)))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageNotContainingAny(DATA_SECRET, SENTINEL_SECRET);
  }
}
