package dev.baton.cli;

import static dev.baton.testkit.Await.waitUntil;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Lease;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** Runs the examples of docs/cli.md. */
class DocsIT extends AbstractCliTest {
  private static final Path ROOT = Path.of("..").toAbsolutePath();

  @Test
  void shellExamplesRun() throws Exception {
    String commands = readExample("sh").replace("redis://localhost:6379", "'" + url + "'");
    variables.remove("BATON_URL");
    variables.put("ROOT", ROOT.toString());
    assertThat(startShell("set -e; cd \"$ROOT\"\n" + commands).assertExitCode(0).readStdout())
        .matches("backing up with token \\d+\nHOLDER.*\n.* 1of3 .* exports\n\\[]\nno such grant\n");
  }

  @Test
  void javaExampleBreaksOldGrant() throws Exception {
    String program =
        """
        import dev.baton.*;

        class Example {
          public static void main(String[] args) {
            try (Baton baton = Baton.connect(System.getenv("BATON_URL"))) {
              %s
            }
          }
        }
        """
            .formatted(readExample("java").replace("toHours", "toMillis"));
    Files.writeString(directory.resolve("Example.java"), program);
    variables.put("CLASSPATH", Cli.JAR);
    Lease report = client.acquire("report:1", ZERO);
    startShell("java Example.java").assertExitCode(0);
    waitUntil(() -> !report.isValid());
  }

  private static String readExample(String language) throws IOException {
    String page = Files.readString(ROOT.resolve("docs/cli.md"));
    String fence = "```" + language + "\n";
    int start = page.indexOf(fence) + fence.length();
    return page.substring(start, page.indexOf("```", start));
  }
}
