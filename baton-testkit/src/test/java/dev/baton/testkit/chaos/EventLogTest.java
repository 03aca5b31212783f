package dev.baton.testkit.chaos;

import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EventLogTest {
  private static final Mode SHARE = Mode.permits(2, 3);

  @TempDir Path directory;

  @Test
  void isReadableWithoutBeingClosed() throws IOException {
    Path file = directory.resolve("a");
    try (EventLog eventLog = new EventLog(file)) {
      eventLog.recordValidInterval("red", SHARE, 7, 10, 10);
      eventLog.recordValidInterval("red", SHARE, 7, 10, 25);
      eventLog.recordValidInterval("red", SHARE, 7, 30, 31);
      eventLog.recordJobRun(5, 8, 9);
      eventLog.recordOperation(OperationType.JOB);
      eventLog.recordLoss();
      eventLog.recordError(new IllegalStateException("two\r\nlines"));

      History history = EventLog.read(List.of(file));
      assertThat(history.holds())
          .containsExactlyInAnyOrder(
              new HoldInterval("a", "red", SHARE, 7, 10, 25),
              new HoldInterval("a", "red", SHARE, 7, 30, 31));
      assertThat(history.runs()).containsExactly(new JobExecution("a", 5, 8, 9));
      assertThat(history.operationCounts()).isEqualTo(Map.of(OperationType.JOB, 1));
      assertThat(history.losses()).isOne();
      assertThat(history.errors()).singleElement().asString().contains("two lines");
    }
  }

  @Test
  void discardsLineTruncatedByAKill() throws IOException {
    Path file = directory.resolve("a");
    try (EventLog eventLog = new EventLog(file)) {
      eventLog.recordValidInterval("red", SHARE, 1, 10, 20);
    }
    Files.writeString(file, "valid\tred\t2of3\t1\t10\t2", APPEND);
    try (EventLog eventLog = new EventLog(file)) {
      eventLog.recordValidInterval("red", SHARE, 2, 30, 40);
    }

    assertThat(EventLog.read(List.of(file)).holds())
        .containsExactlyInAnyOrder(
            new HoldInterval("a", "red", SHARE, 1, 10, 20),
            new HoldInterval("a", "red", SHARE, 2, 30, 40));
  }
}
