package dev.baton.demo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** {@link PageIT} also oversells, sells out and kills a holder with the real launcher. */
@Tag("slow")
class DemoIT {
  @Test
  void checkPassesAndLeavesNoProcessRunning(@TempDir Path directory) throws IOException {
    Set<ProcessHandle> children = new HashSet<>();
    try (Launcher demo = Launcher.start(directory.resolve("output"), Map.of(), "--check")) {
      await()
          .pollInterval(Duration.ofMillis(500))
          .atMost(Duration.ofMinutes(6))
          .until(() -> {
            demo.process().children().forEach(children::add);
            return !demo.process().isAlive();
          });

      assertThat(demo.output())
          .content()
          .containsSubsequence(
              "JPA carts, lock=none",
              "Wrong: oversold tea by",
              "JPA carts, lock=baton",
              "tea=100}; stock left",
              "Flash sale, lock=none",
              "Wrong: oversold by",
              "died holding the lock",
              "PASS");
      assertThat(demo.process().exitValue()).isZero();
    }
    assertThat(children).as("Redis and three nodes").hasSizeGreaterThanOrEqualTo(4);
    await().until(() -> children.stream().noneMatch(ProcessHandle::isAlive));
  }
}
