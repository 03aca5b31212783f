package dev.baton.testkit;

import static dev.baton.testkit.Await.waitUntil;
import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.internal.support.HostResolver;
import java.io.IOException;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.util.concurrent.ForkJoinPool;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** The core's resolver, in a child JVM whose common pool is blocked. */
@Execution(ExecutionMode.SAME_THREAD)
class HostResolverTest {
  private static DnsServer dns;
  private static ChildJvm child;

  @BeforeAll
  static void startChild(@TempDir Path directory) throws IOException {
    dns = new DnsServer();
    child = ChildJvm.startLightweight(Main.class, dns.createJvmOptions(directory));
  }

  @AfterAll
  static void stopChild() {
    child.close();
    dns.close();
  }

  @Test
  void answerIsCachedForItsTtl() {
    dns.setRecord("long.test", "127.0.0.2", 3600);
    dns.setRecord("short.test", "127.0.0.2", 1);
    assertThat(resolve("long.test")).isEqualTo("[long.test/127.0.0.2]");
    assertThat(resolve("short.test")).isEqualTo("[short.test/127.0.0.2]");

    dns.setRecord("long.test", "127.0.0.3", 3600);
    dns.setRecord("short.test", "127.0.0.3", 1);

    waitUntil(() -> resolve("short.test").equals("[short.test/127.0.0.3]"));
    assertThat(resolve("long.test")).isEqualTo("[long.test/127.0.0.2]");
  }

  @Test
  void nameFromSearchDomainKeepsItsConfiguredForm() {
    dns.setRecord("redis." + DnsServer.DOMAIN, "127.0.0.4", 0);

    assertThat(resolve("redis")).isEqualTo("[redis/127.0.0.4]");
  }

  @Test
  void platformResolvesNameThatDnsLacks() {
    assertThat(resolve("printer.local")).isEqualTo("[printer.local/127.0.0.1]");
  }

  @Test
  void removedRecordIsNotReplacedByPlatformsCachedAnswer() {
    dns.setRecord("removed.test", "127.0.0.2", 0);
    assertThat(resolve("removed.test")).isEqualTo("[removed.test/127.0.0.2]");

    dns.removeRecord("removed.test");

    assertThat(resolve("removed.test")).isEqualTo("removed.test: host not found");
  }

  private static String resolve(String host) {
    child.send(host);
    return child.nextLine(TEST_TIMEOUT);
  }

  /** Prints the addresses of each host name in its input. */
  static final class Main {
    public static void main(String[] args) {
      for (int i = 0; i < ForkJoinPool.getCommonPoolParallelism(); i++) {
        ForkJoinPool.commonPool().execute(() -> LockSupport.parkNanos(Long.MAX_VALUE));
      }
      for (String host = IO.readln(); host != null; host = IO.readln()) {
        try {
          IO.println(HostResolver.resolve(host));
        } catch (UnknownHostException e) {
          IO.println(e.getMessage());
        }
      }
    }
  }
}
