package dev.baton.springtests;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Compiles the Java examples of the pages on Spring and on jobs. */
@Timeout(90)
class DocsTest {
  private static final Pattern EXAMPLE = Pattern.compile("```java\n(.*?)```", Pattern.DOTALL);
  private static final String IMPORTS =
      Stream.of(
              "dev.baton.*",
              "dev.baton.spring.*",
              "jakarta.persistence.EntityManager",
              "io.micrometer.context.ContextRegistry",
              "org.springframework.beans.factory.annotation.Autowired",
              "org.springframework.context.annotation.*",
              "java.time.*",
              "java.util.*",
              "java.util.concurrent.*",
              "org.springframework.scheduling.annotation.*",
              "org.springframework.jdbc.core.*",
              "org.springframework.stereotype.*",
              "org.springframework.transaction.annotation.*",
              "static org.assertj.core.api.Assertions.*")
          .collect(joining(";\nimport ", "import ", ";\n"));

  @ParameterizedTest
  @ValueSource(strings = {"spring.md", "jobs.md"})
  void examplesCompile(String file, @TempDir Path dir) throws Exception {
    String page = Files.readString(Path.of("../../docs", file));
    String examples =
        EXAMPLE.matcher(page).results().map(found -> found.group(1)).collect(joining());
    assertThat(examples).contains("class ");
    Path source = Files.writeString(dir.resolve("Examples.java"), IMPORTS + examples);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-parameters", "-proc:none", source.toString()))
        .isZero();
  }
}
