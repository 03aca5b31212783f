package dev.baton.jdbc;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.ResourceStack;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.extension.RegisterExtension;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** A JVM looks its host name up once, so the client runs in a child JVM. */
@ExtendWith(DatabaseType.Cleanup.class)
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 120, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class HostNameLookupTest {
  @RegisterExtension final ResourceStack resources = new ResourceStack();

  /**
   * The child's hosts file is a named pipe, so its lookup blocks until the test closes the pipe.
   */
  @Test
  void connectResolvesHostNameBeforeFirstStatement(@TempDir Path directory) throws Exception {
    SqlFixture db = resources.register(new SqlFixture(DatabaseType.getFirstSelectedType()));
    Path hostsFile = directory.resolve("hosts");
    assertThat(new ProcessBuilder("mkfifo", hostsFile.toString()).start().waitFor()).isZero();
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-Djdk.net.hosts.file=" + hostsFile,
            "-cp",
            System.getProperty("java.class.path"),
            Client.class.getName(),
            db.url());
    Process client =
        resources.register(ChildProcess.start(command.redirectErrorStream(true))).process();

    // Opening the pipe returns when the child has opened it too.
    try (OutputStream _ = Files.newOutputStream(hostsFile)) {
      assertThat(countBatonTables(db)).as("tables during the lookup").isZero();
      Files.delete(hostsFile);
    }

    String output = new String(client.getInputStream().readAllBytes(), UTF_8);
    assertThat(client.waitFor()).as(output).isZero();
    assertThat(countBatonTables(db)).isEqualTo(SqlFixture.TABLES.size() + 1);
  }

  private static long countBatonTables(SqlFixture db) {
    return db.queryLong(
        "SELECT COUNT(*) FROM information_schema.tables WHERE table_name LIKE 'baton%%' AND '%s' IN (table_catalog, table_schema)"
            .formatted(db.database));
  }

  /** Connects to the URL in its argument, and exits. */
  static final class Client {
    public static void main(String[] args) {
      Baton.builder().url(args[0]).storeTimeout(TEST_TIMEOUT).connect().close();
    }
  }
}
