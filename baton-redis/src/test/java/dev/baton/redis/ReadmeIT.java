package dev.baton.redis;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.testkit.ChildProcess;
import dev.baton.testkit.RedisServer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.slf4j.Logger;

/** Runs the Java examples of the docs against the packaged jar and a real Redis. */
@Timeout(120)
class ReadmeIT {
  private static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final Pattern PRINTS_COMMENT = Pattern.compile("// prints \"(.*)\"");

  @TempDir Path directory;

  @Test
  void theFirstExampleNeedsOnlyBatonsJarsAndSlf4j() throws Exception {
    String classPath =
        Stream.of(RedisFence.class, Baton.class, Logger.class)
            .map(type ->
                new File(type.getProtectionDomain().getCodeSource().getLocation().getPath()))
            .map(File::getPath)
            .collect(joining(File.pathSeparator));
    assertThat(classPath).containsPattern("baton-redis[^/\\\\]*\\.jar");
    assertThat(runExamples(extractExamples("README.md").getFirst(), classPath))
        .containsPattern("token \\d{16}");
  }

  @Test
  void theExamplesOfTheDocsRun() throws Exception {
    StringBuilder statements =
        new StringBuilder("Baton baton = Baton.connect(\"redis://localhost:6379\");\n");
    for (String page :
        List.of(
            "docs/api.md",
            "docs/guarantees.md",
            "docs/settings.md",
            "docs/stores.md",
            "docs/migrating.md",
            "docs/lock-modes.md",
            "docs/glossary.md",
            "docs/redis.md",
            "docs/leader.md")) {
      extractExamples(page)
          .forEach(example -> statements.append("{\n").append(example).append("}\n"));
    }
    List<String> expectedLines =
        PRINTS_COMMENT.matcher(statements).results().map(match -> match.group(1)).toList();
    assertThat(expectedLines).isNotEmpty();
    assertThat(runExamples(statements.toString(), System.getProperty("java.class.path")).lines())
        .containsSubsequence(expectedLines);
  }

  private static List<String> extractExamples(String page) throws Exception {
    String text = Files.readString(Path.of("..", page));
    List<String> examples = EXAMPLE.matcher(text).results().map(match -> match.group(1)).toList();
    assertThat(examples).as(page).isNotEmpty();
    return examples;
  }

  private String runExamples(String statements, String classPath) throws Exception {
    try (RedisServer redis = RedisServer.start()) {
      String localStatements =
          statements
              .replace("setAddress(\"redis://localhost:6379", "setAddress(\"" + redis.url())
              .replace("redis://localhost:6379", redis.url() + "?grace=0")
              .replace("\"localhost\", 6379", "\"127.0.0.1\", " + redis.port());
      Path source =
          Files.writeString(
              directory.resolve("Examples.java"),
              """
              import dev.baton.*;
              import dev.baton.redis.*;
              import java.time.*;
              import java.util.*;
              import java.util.concurrent.*;
              import java.util.concurrent.locks.*;

              public class Examples {
                public static void main(String[] args) throws Exception {
                  %s
                }
              }
              """
                  .formatted(localStatements));
      String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
      ProcessBuilder command = new ProcessBuilder(java, "-cp", classPath, source.toString());
      try (ChildProcess child = ChildProcess.start(command.redirectErrorStream(true))) {
        String output = new String(child.process().getInputStream().readAllBytes(), UTF_8);
        assertThat(child.process().waitFor()).as(output).isZero();
        return output;
      }
    }
  }
}
