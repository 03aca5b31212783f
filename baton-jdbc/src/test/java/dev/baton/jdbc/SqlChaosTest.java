package dev.baton.jdbc;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.chaos.Report;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/** One short run. {@code scripts/chaos} does longer ones, on each database. */
@ExtendWith(DatabaseType.Cleanup.class)
@Execution(ExecutionMode.CONCURRENT)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
class SqlChaosTest {
  @AutoClose private final SqlFixture db = new SqlFixture(DatabaseType.getFirstSelectedType());

  @Test
  void faultsPreserveMutualExclusionAndTokenOrder(@TempDir Path outputDirectory)
      throws IOException {
    Report report = SqlChaos.run(db, Duration.ofSeconds(15), 1, outputDirectory);
    assertThat(report.violations()).as("%s", report).isEmpty();
  }
}
