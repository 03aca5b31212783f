package dev.baton.zookeeper;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.ChildProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DocsTest extends AbstractZooKeeperTest {

  @Test
  void examplesRun(@TempDir Path directory) throws Exception {
    String examples =
        Pattern.compile("```java\n(.*?)```", Pattern.DOTALL)
            .matcher(Files.readString(Path.of("../docs/zookeeper.md")))
            .results()
            .map(found ->
                found.group(1).replace("localhost:2181", namespace.ensemble.connectString()))
            .collect(joining());
    Path source =
        Files.writeString(
            directory.resolve("Examples.java"),
            """
            import dev.baton.*;
            import dev.baton.zookeeper.*;
            import java.time.*;
            import org.apache.curator.framework.*;
            import org.apache.curator.retry.*;

            class Examples {
              public static void main(String[] args) {
                %s
              }
            }
            """
                .formatted(examples));
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    ProcessBuilder command =
        new ProcessBuilder(
            java,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            source.toString());

    Process run =
        resources.register(ChildProcess.start(command.redirectErrorStream(true))).process();

    String output = new String(run.getInputStream().readAllBytes(), UTF_8);
    assertThat(run.waitFor()).as(output).isZero();
    assertThat(output).containsPattern("token \\d{16}");
  }
}
