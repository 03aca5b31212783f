package dev.baton.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.JobRun.Outcome;
import dev.baton.Tick;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;

/** Runs some jobs for one tick, to check later that the store has kept their records. */
final class JobRecords {
  private final Instant now = Instant.now();
  private final Tick tick = Tick.at(now, now.plus(Duration.ofHours(1)));
  private final Map<String, JobRun> records = new HashMap<>();

  JobRecords(Baton baton, int jobCount) {
    for (int i = 0; i < jobCount; i++) {
      String job = "report-" + i;
      assertThat(baton.runOnce(job, tick, lease -> {})).isEqualTo(Outcome.SUCCEEDED);
      records.put(job, baton.lastRun(job).orElseThrow());
    }
  }

  void assertKept(Baton baton) {
    records.forEach((job, run) -> {
      assertThat(baton.runOnce(job, tick, lease -> {})).as(job).isEqualTo(Outcome.SKIPPED);
      assertThat(baton.lastRun(job)).contains(run);
    });
  }
}
