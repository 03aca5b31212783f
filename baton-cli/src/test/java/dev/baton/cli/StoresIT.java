package dev.baton.cli;

import static dev.baton.testkit.Timeouts.TEST_TIMEOUT;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.MariaDbServer;
import dev.baton.testkit.Ports;
import dev.baton.testkit.PostgresServer;
import dev.baton.testkit.ZooKeeperEnsemble;
import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The jar on the stores other than Redis. */
@Timeout(120)
@Execution(ExecutionMode.CONCURRENT)
class StoresIT {
  @TempDir Path directory;

  @Test
  void commandsWorkOnPostgreSql() throws Exception {
    try (PostgresServer server = PostgresServer.start()) {
      runListAndBreak(server.jdbcUrl() + "&grace=0");
    }
  }

  @Test
  void commandsWorkOnMariaDbWithBothDrivers() throws Exception {
    try (MariaDbServer server = MariaDbServer.start()) {
      runListAndBreak(server.jdbcUrl() + "&grace=0");
      String defaultTlsUrl = server.jdbcUrl().replace("&sslMode=disable", "&grace=0");
      runWithoutStderr(defaultTlsUrl.replace("mariadb", "mysql"), "run", "backup", "--", "true");
      try (Cli run = startBaton(defaultTlsUrl, "run", "backup", "--", "echo", "ran")) {
        assertThat(run.assertExitCode(69).readStdout()).isEmpty();
        assertThat(run.readStderr())
            .contains("The server has no TLS", "sslMode=disable")
            .hasLineCount(1);
      }
    }
  }

  @Test
  void commandsWorkOnZooKeeper() throws Exception {
    try (ZooKeeperEnsemble server = ZooKeeperEnsemble.start(1)) {
      runListAndBreak(server.url());
    }
  }

  /** The server limits the lease to 60 s. KILL is due after 3 s, not after 1 h / 20 = 180 s. */
  @Test
  void commandEndsBeforeNextGrantWhenZooKeeperShortensLease() throws Exception {
    try (ZooKeeperEnsemble server = ZooKeeperEnsemble.start(1);
        Cli run =
            startBaton(
                server.url(),
                "run",
                "--lease",
                "1h",
                "backup",
                "--",
                "sh",
                "-c",
                TermIgnoringCommand.SCRIPT);
        Baton client = Baton.builder().url(server.url()).storeTimeout(TEST_TIMEOUT).connect()) {
      assertThat(TermIgnoringCommand.listRunningProcesses(run.awaitOutput("ready"))).hasSize(3);

      client.breakLock("backup", client.list("backup").getFirst().holders().getFirst().token());

      Lease next = client.acquire("backup", TEST_TIMEOUT);
      assertThat(TermIgnoringCommand.listRunningProcessesAndRelease(run, next)).isEmpty();
      run.assertExitCode(76);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "jdbc:postgresql://127.0.0.1:%d/too/many?password=hunter2, 64",
    "postgres://me:hunter2@127.0.0.1:%d, 64",
    "jdbc:mysql://127.0.0.1:%d/shop?password=hunter2, 69",
    "zookeeper://me:hunter2@127.0.0.1:%d, 69"
  })
  void failurePrintsNoLibraryLogAndNoSecret(String url, int code) throws Exception {
    try (Cli ls = startBaton(url.formatted(Ports.free()), "ls")) {
      assertThat(ls.assertExitCode(code).readStderr()).doesNotContain("hunter2");
      assertThat(ls.readStderr().lines()).hasSize(1).allMatch(line -> line.startsWith("baton: "));
    }
  }

  @Test
  void jarContainsDriverLicences() throws IOException {
    try (FileSystem jar = FileSystems.newFileSystem(Path.of(Cli.JAR));
        FileSystem postgres = FileSystems.newFileSystem(jar.getPath("stores/postgresql.jar"));
        FileSystem mysql = FileSystems.newFileSystem(jar.getPath("stores/mysql-connector-j.jar"))) {
      assertThat(postgres.getPath("META-INF/LICENSE")).isNotEmptyFile();
      assertThat(mysql.getPath("LICENSE")).isNotEmptyFile();
      assertThat(jar.getPath("META-INF/licenses/mariadb-java-client/LICENSE")).isNotEmptyFile();
    }
  }

  private void runListAndBreak(String url) throws Exception {
    try (Cli run =
        startBaton(url, "run", "backup", "--", "sh", "-c", "echo $BATON_TOKEN; exec sleep 100")) {
      String token = run.awaitOutput("\n").readStdout().strip();
      assertThat(runWithoutStderr(url, "ls"))
          .containsPattern(run.pid() + " .* " + token + " +0 +backup");
      assertThat(run.readStderr()).isEmpty();
      runWithoutStderr(url, "break", "backup", "--token", token);
      run.assertExitCode(76);
    }
  }

  private String runWithoutStderr(String url, String... args) throws Exception {
    try (Cli cli = startBaton(url, args)) {
      assertThat(cli.assertExitCode(0).readStderr()).isEmpty();
      return cli.readStdout();
    }
  }

  private Cli startBaton(String url, String... args) throws IOException {
    return new Cli(directory, Map.of("BATON_URL", url), Cli.formatCommand(args));
  }
}
