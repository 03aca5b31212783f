package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import com.jayway.jsonpath.JsonPath;
import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.TestStore;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.springframework.boot.test.system.CapturedOutput;
import org.springframework.boot.test.system.OutputCaptureExtension;

@Timeout(90)
class SettingsTest {
  private final TestStore store = TestStore.named("settings");

  @Test
  void acceptsRelaxedSettingSyntax() {
    TestApplication app =
        new TestApplication()
            .set("baton.url", store.url() + " \r\n")
            .set("BATON.NAMESPACE", " orders ")
            .set("baton.lease", "PT20S")
            .set("baton.storeTimeout", "2S")
            .set("baton.close_timeout", " 1s ")
            .set("baton.warn-after", "")
            .set("baton.max-hold", "1500ms\r");
    try (var context = app.start();
        Baton observer = Baton.builder().url(store.url()).namespace("orders").connect()) {
      Lease lease = context.getBean(Baton.class).acquire("job", TestApplication.TEST_TIMEOUT);
      LockAssertions.awaitFree(observer, "job");
      assertThat(lease.isValid()).as("valid once max-hold has passed the lock on").isFalse();
    }
  }

  @ParameterizedTest
  @CsvSource({
    "baton.lease,soon,baton.lease",
    "baton.max-hold,60,baton.max-hold",
    "baton.url,reddis://127.0.0.1,reddis"
  })
  void invalidSettingFailsStartup(String key, String value, String expectedText) {
    assertThat(new TestApplication().on(store).set(key, value).getStartupFailure())
        .contains(expectedText);
  }

  @Test
  void outdatedRedisKeysFailStartup() {
    // A grace below the lease is invalid, so Baton cannot reach the default port if the check
    // fails.
    TestApplication app =
        new TestApplication()
            .set("baton.grace", "1s")
            .unset("spring.data.redis.host")
            .unset("spring.data.redis.port")
            .set("spring.redis.host", "127.0.0.1")
            .set("spring.redis.port", Ports.free())
            .set("spring.redis.password", "hunter2");
    assertThat(app.getStartupFailure())
        .contains("spring.redis.", "spring.data.redis.")
        .doesNotContain("hunter2");
  }

  @Test
  void outdatedKeysAreIgnoredWhenCurrentKeysAreSet() {
    try (RedisServer redis = RedisServer.start();
        var context =
            new TestApplication().on(redis).set("spring.redis.port", Ports.free()).start()) {
      assertThat(
              context.getBean(Baton.class).acquire("job", TestApplication.TEST_TIMEOUT).release())
          .isTrue();
    }
  }

  @Test
  void unknownKeyFailsStartup() {
    assertThat(new TestApplication().on(store).set("baton.leese", "5s").getStartupFailure())
        .contains("baton.leese");
  }

  @Test
  @ExtendWith(OutputCaptureExtension.class)
  void valueOfUnknownKeyIsNotLogged(CapturedOutput log) {
    TestApplication app =
        new TestApplication()
            .on(store)
            .set("baton.uri", "redis://:hunter2@127.0.0.1:" + Ports.free());
    assertThat(app.getStartupFailure()).contains("baton.uri").doesNotContain("hunter2");
    assertThat(log.getAll()).contains("baton.uri").doesNotContain("hunter2");
  }

  @Test
  void staticReplicasRequireBatonUrl() {
    TestApplication app =
        new TestApplication()
            .withoutRedisClient()
            .set("spring.data.redis.masterreplica.nodes", "127.0.0.1:" + Ports.free());
    assertThat(app.getStartupFailure()).contains("baton.url");
  }

  @Test
  void backsOffForTheApplicationsOwnBaton() {
    try (Baton own = Baton.connect(store.url());
        var context = new TestApplication().bean(own).start()) {
      assertThat(context.getBean(Baton.class)).isSameAs(own);
    }
  }

  @Test
  void ideMetadataDescribesEveryProperty() throws IOException {
    List<String> described = new ArrayList<>();
    ClassLoader loader = getClass().getClassLoader();
    for (URL file :
        Collections.list(loader.getResources("META-INF/spring-configuration-metadata.json"))) {
      try (InputStream json = file.openStream()) {
        described.addAll(JsonPath.<List<String>>read(json, "$.properties[?(@.description)].name"));
      }
    }
    assertThat(described)
        .filteredOn(name -> name.startsWith("baton."))
        .containsExactlyInAnyOrder(
            "baton.url",
            "baton.namespace",
            "baton.lease",
            "baton.grace",
            "baton.store-timeout",
            "baton.close-timeout",
            "baton.warn-after",
            "baton.max-hold");
  }
}
