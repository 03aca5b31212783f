package dev.baton.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.ChildProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the SQL examples of the docs. */
class DocsTest extends AbstractSqlTest {

  @Test
  void examplesRun(@TempDir Path directory) throws Exception {
    db.execute("CREATE TABLE stock (sku VARCHAR(40) PRIMARY KEY, quantity INTEGER, fence BIGINT)");
    db.execute("INSERT INTO stock VALUES ('42', 500, 0)");
    String program =
        """
        import dev.baton.*;
        import dev.baton.jdbc.*;
        import java.sql.*;
        import java.time.*;
        import java.util.*;

        public class Examples {
          public static void main(String[] args) throws Exception {
            var dataSource = new com.zaxxer.hikari.HikariDataSource();
            dataSource.setJdbcUrl(args[0]);
            %s
            try (Baton baton = Baton.connect("memory:")) {
              %s
            }
          }
        }
        """
            .formatted(readExamples("sql.md", "java"), readExamples("guarantees.md", "java jdbc"))
            .replaceAll("\"jdbc:[^\"]*\"", "args[0]")
            .replace("SqlStore.of(dataSource)", "SqlStore.of(dataSource, Duration.ZERO)");
    Path source = Files.writeString(directory.resolve("Examples.java"), program);
    ProcessBuilder java =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-XX:TieredStopAtLevel=1",
            "-cp",
            System.getProperty("java.class.path"),
            source.toString(),
            db.getApplicationUrl());

    Process examples =
        resources.register(ChildProcess.start(java.redirectErrorStream(true))).process();

    String output = new String(examples.getInputStream().readAllBytes(), UTF_8);
    assertThat(examples.waitFor()).as(output).isZero();
    assertThat(output).containsPattern("token \\d{16}");
    assertThat(db.queryLong("SELECT quantity FROM stock")).isEqualTo(499);
  }

  private static String readExamples(String page, String label) throws IOException {
    return Pattern.compile("```" + label + "\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(Path.of("../docs", page)))
        .results()
        .map(found -> found.group(1))
        .collect(joining());
  }
}
