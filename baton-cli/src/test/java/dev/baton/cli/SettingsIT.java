package dev.baton.cli;

import static dev.baton.testkit.Await.waitUntil;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.testkit.Ports;
import dev.baton.testkit.RedisServer;
import java.util.Locale;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsIT extends AbstractCliTest {
  @Test
  void settingsIgnoreCaseAndSpacesAndOptionsOverrideVariables() throws Exception {
    try (Baton orders = Baton.builder().url(url).namespace("orders").connect();
        Lease held = orders.acquire("é锁", ZERO)) {
      variables.put("BATON_URL", " " + url.toUpperCase(Locale.ROOT) + "\r\n");
      variables.put("BATON_NAMESPACE", "orders\r");
      variables.put("BATON_LEASE", "");
      Cli byVariables = startBaton("RUN", "--Wait", " 10 MS\n", held.name(), "--", "true");
      variables.put("BATON_URL", "wrong");
      variables.put("BATON_NAMESPACE", "wrong");
      Cli byOptions =
          startBaton("--URL", url, "run", held.name(), "--namespace=orders", "--", "true");
      byVariables.assertExitCode(75);
      byOptions.assertExitCode(75);
    }
  }

  @Test
  void nonAsciiNameInPosixLocaleNeverSelectsAnotherLock() throws Exception {
    try (Lease held = client.acquire("é锁", ZERO)) {
      variables.remove("LC_ALL");
      Cli run = startBaton("run", held.name(), "--", "true");
      // Java on macOS reads arguments as UTF-8 in any locale.
      if (System.getProperty("os.name").startsWith("Mac")) {
        run.assertExitCode(75);
      } else {
        assertThat(run.assertExitCode(64).readStderr()).contains("Argument 2", "LC_ALL=C.UTF-8");
      }
    }
  }

  @Test
  void gracePeriodOfNewRedisIsLoggedDuringWait() throws Exception {
    try (RedisServer fresh = RedisServer.start()) {
      Cli ls = startBaton("ls", "--url", fresh.url() + "?grace=2m");
      waitUntil(() ->
          ls.readStderr().contains("baton: warning: Redis at " + fresh.address() + " is new"));
    }
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @ValueSource(strings = {"redis", "redis-cluster"})
  void unavailableStoreRunsNothingAndIsReportedOnce(String scheme) throws Exception {
    String unavailableUrl = scheme + "://:hunter2@127.0.0.1:" + Ports.free();
    Cli run =
        startBaton("run", "--url", unavailableUrl, "name", "--", "echo", "ran").assertExitCode(69);
    assertThat(run.readStdout()).isEmpty();
    assertThat(run.readStderr()).contains("127.0.0.1").doesNotContain("hunter2").hasLineCount(1);
  }

  @ParameterizedTest
  @Execution(ExecutionMode.CONCURRENT)
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          ls                            | set BATON_URL
          SECRET ls                     | subcommands run, ls, break
          ls --ulr=SECRET               | no option --ulr
          ls --json=SECRET              | --json does not take
          ls prefix SECRET              | argument too many
          ls --lease --url=SECRET       | No value is given for --lease
          ls --url SECRET/x             | not a database number
          run --wait SECRET a -- true   | --wait must be
          ls --url x --lease SECRET     | --lease or BATON_LEASE must be
          run -- echo SECRET            | Put -- between
          break a --token SECRET        | --token must be a whole number
          """)
  void usageErrorNamesCauseAndNoSecret(String line, String cause) throws Exception {
    variables.remove("BATON_URL");
    String secret = "redis://:hunter2@" + redis.address();
    Cli cli = startBaton(line.replace("SECRET", secret).split(" ", -1)).assertExitCode(64);
    assertThat(cli.readStdout()).isEmpty();
    assertThat(cli.readStderr()).contains(cause).doesNotContain("hunter2").hasLineCount(1);
  }
}
