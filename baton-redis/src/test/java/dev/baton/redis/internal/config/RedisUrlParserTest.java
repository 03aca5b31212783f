package dev.baton.redis.internal.config;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import dev.baton.Baton;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RedisUrlParserTest {

  @ParameterizedTest
  @CsvSource({
    "redis://localhost,                localhost:6379, false,    ,      , 0",
    "REDISS://cache_1:6380/,           cache_1:6380,   true,     ,      , 0",
    "redis://[::1]:7000/12,            ::1:7000,       false,    ,      , 12",
    "redis://secret@h,                 h:6379,         false,    , secret, 0",
    "redis://:a+b%23%40c@h,            h:6379,         false,    , a+b#@c, 0",
    "redis://app:p:w@d@h:1/3?grace=0,  h:1,            false, app, p:w@d, 3",
  })
  void parsesEachPart(
      String url, String address, boolean tls, String user, String password, int database) {
    RedisUrl parsed = RedisUrlParser.parse(url);
    assertThat(parsed.endpoints().get(0)).hasToString(address);
    assertThat(parsed.tls()).isEqualTo(tls);
    assertThat(parsed.credentials().user()).isEqualTo(user);
    assertThat(parsed.credentials().password()).isEqualTo(password);
    assertThat(parsed.credentials().database()).isEqualTo(database);
  }

  @Test
  void parsesSentinelUrl() {
    RedisUrl parsed =
        RedisUrlParser.parse(
            "REDISS-Sentinel://:Pw@a, b:1/2?sentinelpassword=S%26x&via=c:3/d:4#Main");
    assertThat(parsed.endpoints()).hasToString("[a:26379, b:1]");
    assertThat(parsed.tls()).isTrue();
    assertThat(parsed.credentials()).isEqualTo(new Credentials(null, "Pw", 2));
    assertThat(parsed.sentinelCredentials()).isEqualTo(new Credentials(null, "S&x", 0));
    assertThat(parsed.via()).hasToString("{c:3=d:4}");
    assertThat(parsed.primaryName()).isEqualTo("Main");
  }

  @Test
  void optionsIgnoreLetterCase() {
    RedisUrl parsed = RedisUrlParser.parse("redis://h?GRACE=15S&restartcheck=False");
    assertThat(parsed.grace()).isEqualTo(Duration.ofSeconds(15));
    assertThat(parsed.restartCheck()).isFalse();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          127.0.0.1:1                                 | redis://localhost:6379
          hunter2@127.0.0.1:1                         | does not start with a scheme
          http://:hunter2@127.0.0.1:1                 | memory, redis
          redis://:hunter2@                           | not host or host:port
          redis://:hunter2#x@127.0.0.1:1              | percent-encode
          redis://:hunter2/x@127.0.0.1:1              | percent-encode
          redis://:hunter2 x@127.0.0.1:1              | percent-encode
          redis://:hunter2@127.0.0.1:1,127.0.0.1:2    | one host and port
          redis://:hunter2@127.0.0.1:99999            | port outside
          redis://:hunter2@127.0.0.1:1/one            | database number
          redis://127.0.0.1:1?password=hunter2        | option other than grace
          redis://:hunter2%zz@127.0.0.1:1             | starts no escape
          redis-sentinel://:hunter2@127.0.0.1:1       | primary's name
          redis-sentinel://hunter2#x@127.0.0.1:1#main | # in its password
          redis-sentinel://127.0.0.1:1#main?sentinelPassword=hunter2 | belong before
          redis-cluster://:hunter2@127.0.0.1:1,:b@127.0.0.1:2 | password for each host
          redis-cluster://:hunter2@127.0.0.1:1/2      | only one
          redis-quorum://127.0.0.1:1,127.0.0.1:2      | fewer than three
          redis-quorum://localhost:1,LOCALHOST:1,localhost:2 | one server twice
          redis://127.0.0.1:1?via=hunter2             | pairs like
          redis://127.0.0.1:1?grace=                  | no value for grace
          redis://127.0.0.1:1?grace=15                | with a unit
          redis://127.0.0.1:1?grace=1s&grace=2s       | twice
          redis://127.0.0.1:1?grace=2s                | shorter than the lease
          redis://127.0.0.1:1?restartCheck=maybe      | true or false
          """)
  void invalidUrlIsRejectedWithAdviceAndWithoutThePassword(String url, String expectedAdvice) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baton.connect(url))
        .withMessageContaining(expectedAdvice)
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }
}
