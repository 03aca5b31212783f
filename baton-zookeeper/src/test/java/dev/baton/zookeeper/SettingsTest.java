package dev.baton.zookeeper;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import dev.baton.StoreUnavailableException;
import dev.baton.testkit.Ports;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsTest extends AbstractZooKeeperTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "zookeeper://HOST/PATH/",
        "  ZooKeeper://HOST/PATH\r\n",
        "zookeeper://HOST, HOST/PATH",
        "zookeeper://DOWN,HOST/PATH"
      })
  void equivalentUrlsShareLocks(String template) {
    connect(namespace.url()).acquire(NAME, TEST_TIMEOUT);
    String url =
        template
            .replace("/PATH", namespace.path)
            .replace("HOST", namespace.ensemble.connectString())
            .replace("DOWN", "127.0.0.1:" + Ports.free());

    assertThat(connect(url).tryAcquire(NAME)).isEmpty();
  }

  @Test
  void passwordMayBeEscapedOrNot() {
    connect(namespace.url().replace("//", "//app:p%40ss%2C%2F+:%3F%23%201@"))
        .acquire(NAME, TEST_TIMEOUT);

    assertThat(connect(namespace.url().replace("//", "//app:p@ss,/+:?# 1@")).tryAcquire(NAME))
        .isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          zookeeper://                             | Write a ZooKeeper URL like
          zookeeper://HOST,                        | Write a ZooKeeper URL like
          zookeeper://HOST/a//b                    | Write a ZooKeeper URL like
          zookeeper://HOST/../b                    | Write a ZooKeeper URL like
          zookeeper://app:hunter2@HOST?timeout=3   | Write a ZooKeeper URL like
          zookeeper://hunter2@HOST                 | Write a ZooKeeper URL like
          zookeeper://app:hunter2@127.0.0.1:70000  | outside 1 to 65535
          zookeeper://app:%hunter2@HOST            | write % as %25
          """)
  void badUrlIsRefusedWithoutItsPassword(String url, String advice) {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> connect(url.replace("HOST", namespace.ensemble.connectString())))
        .withMessageContaining(advice)
        .withMessageNotContaining("hunter2")
        .withNoCause();
  }

  @Test
  void sslContextIsRefusedRatherThanIgnored() throws Exception {
    BatonBuilder builder = Baton.builder().url(namespace.url()).sslContext(SSLContext.getDefault());

    assertThatIllegalArgumentException()
        .isThrownBy(() -> connect(builder))
        .withMessageContaining("zookeeper.ssl");
  }

  @ParameterizedTest
  @CsvSource({"baton/2, Upgrade Baton", "some settings, another program's", ", another program's"})
  void foreignOrNewerRootIsRejectedAndUnchanged(String content, String advice) throws Exception {
    String root = namespace.path + "/baton";
    byte[] data = content == null ? null : content.getBytes(UTF_8);
    namespace.getAdminClient().create().creatingParentsIfNeeded().forPath(root, data);

    assertThatThrownBy(() -> connect(namespace.url()))
        .isInstanceOf(StoreUnavailableException.class)
        .hasMessageContainingAll(root, advice);
    assertThat(namespace.getAdminClient().getData().forPath(root)).isEqualTo(data);
    assertThat(namespace.countNodes()).isOne();
  }
}
