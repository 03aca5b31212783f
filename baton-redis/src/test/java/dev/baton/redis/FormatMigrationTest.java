package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.Lease;
import dev.baton.testkit.RedisServer;
import dev.baton.testkit.ResourceStack;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * The migration from {@code baton/1}. The old client is the script of that format, unchanged. Its
 * lease exceeds the grace of the new clients, so only the migration can keep the two apart.
 */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class FormatMigrationTest {
  private static final String HASH = "baton:locks";
  private static final String NAME = "stock";
  private static final String OLD_SESSION = "0123456789abcdef.1";
  private static final Duration OLD_LEASE = Duration.ofSeconds(3);
  private static final Duration NEW_LEASE = Duration.ofSeconds(2);

  @RegisterExtension final ResourceStack resources = new ResourceStack();

  private final RedisServer redis = resources.register(RedisServer.start());
  private final Clients clients = resources.register(new Clients());
  private String oldScript;
  private String oldEpoch = "";
  private long oldBatchNumber;
  private long oldLeaseEndNanos;

  @BeforeEach
  void loadOldScript() throws IOException {
    try (InputStream source = getClass().getResourceAsStream("locks-format-1.lua")) {
      oldScript = new String(source.readAllBytes(), UTF_8);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "?grace=0"})
  void oldLeaseExpiresBeforeFirstGrantAndTokensIncrease(String options) {
    long futureToken = (System.currentTimeMillis() + Duration.ofDays(365).toMillis()) * 1000;
    joinOldClient(oldScript, futureToken);
    long oldToken = acquireWithOldClient();

    Lease lease = clients.connect(newBuilder(options)).acquire(NAME, TEST_TIMEOUT);

    assertOldLeaseHasExpired();
    assertThat(lease.token()).isGreaterThan(oldToken).isGreaterThan(futureToken);
    assertThatThrownBy(() -> callScript(oldScript, "beat")).hasMessageContaining("BATON_FORMAT");
    assertThatThrownBy(() -> joinOldClient(oldScript, 0)).hasMessageContaining("BATON_FORMAT");
  }

  @Test
  void jobRecordsAreKept() {
    JobRecords records;
    try (Baton baton = newBuilder("?grace=0").connect()) {
      records = new JobRecords(baton, 20);
    }
    // The old script writes the same records into a new hash.
    List<?> writes =
        (List<?>)
            redis.call(
                "EVAL",
                """
                local arguments = {}
                for index = 0, 255 do
                  local bucket = cjson.decode(redis.call('HGET', KEYS[1], 'records:' .. index) or '{}')
                  for name, record in pairs(bucket) do
                    table.insert(arguments, 'write')
                    table.insert(arguments, 'notes:' .. index)
                    table.insert(arguments, record[1] .. ' 3600000 ' .. record[2] .. '\\n' .. name)
                  end
                end
                redis.call('DEL', KEYS[1])
                return arguments
                """,
                "1",
                HASH);
    joinOldClient(oldScript, 0);
    callScript(oldScript, "work", writes.toArray(String[]::new));
    callScript(oldScript, "work", "leave", "", "empty");
    assertThat(redis.call("HGET", HASH, "format")).isEqualTo("baton/1");

    records.assertKept(clients.connect(newBuilder("?grace=0")));

    assertThat(Servers.listFields(redis, "notes:")).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "?grace=0"})
  void flushAfterMigrationDoesNotShortenTheWait(String options) {
    joinOldClient(oldScript, 0);
    acquireWithOldClient();
    Baton baton = resources.register(newBuilder(options).connectInBackground());
    waitUntil(() -> "baton/2".equals(redis.call("HGET", HASH, "format")));

    redis.call("FLUSHALL");
    baton.acquire(NAME, TEST_TIMEOUT);

    assertOldLeaseHasExpired();
  }

  @Test
  void recoveryDoesNotEndEarlyIfAnOldClientHasRecreatedTheHash() {
    Servers.skipFirstGrace(redis.url(), List.of(redis));
    Lease held = clients.connect(newBuilder("")).acquire("kept", TEST_TIMEOUT);
    Baton competitor = clients.connect(newBuilder(""));

    // One script, so that the old client wins the race to create the hash.
    joinOldClient("redis.call('DEL', KEYS[1])\n" + oldScript, 0);
    competitor.acquire(NAME, TEST_TIMEOUT);

    assertOldLeaseHasExpired();
    assertThat(held.isValid()).isTrue();
    assertThat(competitor.tryAcquire("kept")).isEmpty();
  }

  private BatonBuilder newBuilder(String options) {
    return Clients.builder(redis.url() + options).lease(NEW_LEASE);
  }

  private void assertOldLeaseHasExpired() {
    assertThat(Duration.ofNanos(oldLeaseEndNanos - System.nanoTime()))
        .as("the remaining lease of the old client")
        .isLessThan(Duration.ofMillis(2));
  }

  private void joinOldClient(String script, long highestToken) {
    oldLeaseEndNanos = System.nanoTime() + OLD_LEASE.toNanos();
    String lease = Long.toString(OLD_LEASE.toMillis());
    List<?> reply =
        callScript(script, "join", lease, "1@old", Long.toString(highestToken), "empty");
    oldEpoch = (String) reply.get(5);
  }

  private long acquireWithOldClient() {
    List<?> reply =
        callScript(oldScript, "work", "try", "lock:" + NAME, OLD_SESSION + "/1 exclusive 1");
    long token = (Long) ((List<?>) reply.get(1)).getFirst();
    assertThat(token).isPositive();
    return token;
  }

  /** The old client has no grace period, so that it is granted locks at once. */
  private List<?> callScript(String script, String kind, String... body) {
    String number = Long.toString(++oldBatchNumber);
    Stream<String> header =
        Stream.of("EVAL", script, "1", HASH, kind, OLD_SESSION, number, oldEpoch, "0", "check");
    List<?> reply =
        (List<?>) redis.call(Stream.concat(header, Stream.of(body)).toArray(String[]::new));
    assertThat(reply.getFirst()).isEqualTo("ok");
    return reply;
  }
}
