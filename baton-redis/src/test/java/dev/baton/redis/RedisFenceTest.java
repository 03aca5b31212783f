package dev.baton.redis;

import static dev.baton.testkit.Await.waitUntil;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static redis.clients.jedis.util.JedisClusterCRC16.getSlot;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockLostException;
import dev.baton.testkit.RedisServer;
import java.lang.reflect.Proxy;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import redis.clients.jedis.Jedis;

class RedisFenceTest {
  @AutoClose private static final RedisServer redis = RedisServer.start();
  @AutoClose private final Jedis jedis = new Jedis("127.0.0.1", redis.port());

  @AutoClose
  private final Baton baton = Baton.builder().url("memory:").closeTimeout(Duration.ZERO).connect();

  private final RedisFence fence = RedisFence.using(jedis::eval);

  @BeforeEach
  void flushServer() {
    jedis.flushAll();
  }

  @Test
  void eachHolderReadsThePreviousWrite() {
    jedis.set("num", "2");
    for (int round = 0; round < 2; round++) {
      try (Lease lease = acquire()) {
        RedisFence.Claim stock = fence.claim("num", lease);
        stock.set(String.valueOf(Long.parseLong(stock.value().orElseThrow()) - 1));
      }
    }
    assertThat(jedis.get("num")).isEqualTo("0");
  }

  @Test
  void staleHolderIsRefusedEvenIfItsLeaseClaimsToBeValid() {
    jedis.set("num", "5");
    Lease stale = createStaleLeaseThatReportsValid();
    RedisFence.Claim staleClaim = fence.claim("num", stale);

    RedisFence.Claim current = fence.claim("num", acquire());

    assertRefused(() -> staleClaim.set("stale"));
    assertRefused(() -> staleClaim.set("stale", Duration.ofMinutes(1)));
    assertRefused(staleClaim::delete);
    assertRefused(() -> fence.claim("num", stale));
    assertThat(jedis.get("num")).isEqualTo("5");
    current.set("4");
    assertThat(jedis.get("num")).isEqualTo("4");
  }

  @Test
  void claimIsInTheClusterSlotOfItsKey() {
    List<List<String>> keysPerCall = new ArrayList<>();
    RedisFence recordingFence =
        RedisFence.using((script, keys, args) -> {
          keysPerCall.add(keys);
          return jedis.eval(script, keys, args);
        });
    Lease lease = acquire();
    List.of("plain", "{tag}ged", "a{b", "a}b", "a{}b", "")
        .forEach(key -> recordingFence.claim(key, lease));
    assertThat(keysPerCall)
        .hasSize(6)
        .allSatisfy(keys ->
            assertThat(getSlot(keys.get(1))).as("%s", keys).isEqualTo(getSlot(keys.get(0))));
  }

  @Test
  void staleHolderCannotRecreateDeletedKey() {
    RedisFence.Claim staleClaim = fence.claim("num", createStaleLeaseThatReportsValid());
    fence.claim("num", acquire()).delete();

    assertRefused(() -> staleClaim.set("stale"));
    assertThat(jedis.exists("num")).isFalse();
  }

  @Test
  void closedLeaseCanNeitherClaimNorWrite() {
    Lease lease = acquire();
    RedisFence.Claim claim = fence.claim("num", lease);
    lease.close();

    assertRefused(() -> claim.set("late"));
    assertRefused(() -> fence.claim("other", lease));
    assertThat(jedis.exists("num")).isFalse();
  }

  @Test
  void writeIsRefusedOnceRedisHasLostItsClaim() {
    RedisFence.Claim claim = fence.claim("num", acquire());
    jedis.flushAll();

    assertRefused(() -> claim.set("1"));
    assertThat(jedis.dbSize()).isZero();
  }

  @Test
  void missingKeyReadsAsEmptyAndStaysMissing() {
    assertThat(fence.claim("num", acquire()).value()).isEmpty();
    assertThat(jedis.exists("num")).isFalse();
  }

  @Test
  void writeExpiresOnlyWithAnExpiry() {
    RedisFence.Claim claim = fence.claim("num", acquire());

    claim.set("1", Duration.ofHours(1));
    assertThat(jedis.ttl("num")).isBetween(3500L, 3600L);
    claim.set("2");
    assertThat(jedis.ttl("num")).isEqualTo(-1);
    claim.set("3", Duration.ofMillis(1));
    waitUntil(() -> !jedis.exists("num"));
    assertThatIllegalArgumentException().isThrownBy(() -> claim.set("4", Duration.ZERO));
  }

  @Test
  void deleteRemovesBothKeysAndEndsTheClaim() {
    jedis.set("num", "1");
    RedisFence.Claim claim = fence.claim("num", acquire());

    claim.delete();

    assertThat(jedis.dbSize()).isZero();
    assertRefused(() -> claim.set("2"));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"", "refused", "missing", "value:", "{tag}x", "a}{", "é 锁 🔒\r\n\0", "']] --"})
  void anyTextWorksAsKeyAndValue(String text) {
    Lease lease = acquire();

    fence.claim(text, lease).set(text);

    assertThat(jedis.get(text)).isEqualTo(text);
    assertThat(fence.claim(text, lease).value()).contains(text);
  }

  @Test
  void runnerThatDoesNotDecodeRepliesGetsAClearError() {
    RedisFence undecoded = RedisFence.using((script, keys, args) -> new byte[0]);

    assertThatIllegalStateException()
        .isThrownBy(() -> undecoded.claim("num", acquire()))
        .withMessageContaining("as a String");
  }

  private Lease acquire() {
    return baton.acquire("stock", Duration.ofSeconds(10));
  }

  /** Simulates a holder that is paused between each validity check and its call to Redis. */
  private Lease createStaleLeaseThatReportsValid() {
    Lease real = acquire();
    real.close();
    return (Lease)
        Proxy.newProxyInstance(
            Lease.class.getClassLoader(),
            new Class<?>[] {Lease.class},
            (proxy, method, args) ->
                switch (method.getName()) {
                  case "isValid" -> true;
                  case "ensureValid" -> null;
                  default -> method.invoke(real, args);
                });
  }

  private static void assertRefused(ThrowingCallable call) {
    assertThatThrownBy(call).isInstanceOf(LockLostException.class);
  }
}
