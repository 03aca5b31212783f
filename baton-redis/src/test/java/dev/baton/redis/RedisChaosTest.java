package dev.baton.redis;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.chaos.Fault;
import dev.baton.testkit.chaos.FaultRandom;
import dev.baton.testkit.chaos.Network;
import dev.baton.testkit.chaos.Report;
import dev.baton.testkit.chaos.Violation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.Timeout.ThreadMode;
import org.junit.jupiter.api.io.TempDir;

/**
 * One short chaos run, and checks that a run can fail. {@code scripts/chaos} has every topology.
 */
@Timeout(value = 240, threadMode = ThreadMode.SEPARATE_THREAD)
class RedisChaosTest {
  private static final long SEED = 1;
  private static final int MAX_RUNS = 8;

  @TempDir Path directory;

  @Test
  void oneRedisKeepsOneHolderAndIncreasingTokens() throws IOException {
    Report report = runChaos(new RedisChaos(), Duration.ofSeconds(15), SEED);

    assertThat(report.violations()).as("%s", report).isEmpty();
  }

  @Test
  @Tag("slow")
  void runDetectsOverlapWithoutGracePeriod() throws IOException {
    class WithoutGrace extends RedisChaos {
      @Override
      public String url(IntUnaryOperator proxiedPort) {
        return super.url(proxiedPort) + "?grace=0";
      }

      @Override
      public List<Fault> createFaults(Network network) {
        return List.of(new Fault("Redis flushed 15 times", this::flushRepeatedly).withDataLoss());
      }

      private void flushRepeatedly(FaultRandom faultRandom) {
        for (int i = 0; i < 15; i++) {
          redis.getServer().call("FLUSHALL");
          faultRandom.sleepLeases(0.3, 0.6);
        }
      }
    }

    // A flush causes an overlap only if it races with a holder, so one run may have none.
    List<Violation.Kind> kinds = new ArrayList<>();
    for (int run = 0; run < MAX_RUNS && !kinds.contains(Violation.Kind.OVERLAP); run++) {
      Report report = runChaos(new WithoutGrace(), Duration.ZERO, SEED + run);
      report.violations().forEach(violation -> kinds.add(violation.kind()));
    }

    assertThat(kinds).contains(Violation.Kind.OVERLAP);
  }

  @Test
  @Tag("slow")
  void failedRepairEndsTheRunAndIsReported() throws IOException {
    class NeverHealthy extends RedisChaos {
      @Override
      public List<Fault> createFaults(Network network) {
        return List.of(
            new Fault("script cache flushed", _ -> redis.getServer().call("SCRIPT", "FLUSH")));
      }

      @Override
      public void awaitHealthy() {
        throw new IllegalStateException("still down");
      }
    }

    assertThat(runChaos(new NeverHealthy(), Duration.ZERO, SEED).violations())
        .containsExactly(
            new Violation(
                Violation.Kind.REPAIR_FAILED,
                "script cache flushed: java.lang.IllegalStateException: still down"));
  }

  private Report runChaos(ChaosServers servers, Duration duration, long seed) throws IOException {
    try (servers) {
      return servers.run(duration, seed, Files.createTempDirectory(directory, "run"));
    }
  }
}
