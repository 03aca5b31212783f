package dev.baton.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class ReportTest {
  private final Results results = new Results();

  private void addHotResults(Library library, double p99WaitMillis, double... speeds) {
    for (double speed : speeds) {
      results.add(Workload.HOT, library, new Metrics(speed, p99WaitMillis, 0.95, 10, 0, 0));
    }
  }

  private String renderReport() {
    return new Report(RedisSuites.locks(), results).toMarkdown().replaceAll(" +", " ");
  }

  @Test
  void medianIgnoresOutliersAndOrder() {
    assertThat(Metrics.median(new double[] {900, 1, 5})).isEqualTo(5);
    assertThat(Metrics.median(new double[] {900, 1, 5, 7})).isEqualTo(6);
  }

  @Test
  void metricsAreComputedFromTheRunResult() {
    RunResult runResult = new RunResult(List.of(50L, 100L, 150L, 100L), 2, 7, 0.5);
    assertThat(Metrics.of(runResult, Duration.ofMillis(8), Duration.ofMillis(12)))
        .isEqualTo(new Metrics(200, 7, 0.5, 20, 0.25, 30));
  }

  @Test
  void targetsCompareMediansWithTheBestMode() {
    addHotResults(Library.BATON, 10, 9000, 3000, 100);
    addHotResults(Library.REDISSON, 300, 1000);
    addHotResults(Library.SPRING_SPIN, 40, 500);
    addHotResults(Library.SPRING_PUB_SUB, 500, 1501);
    addHotResults(Library.RECIPE, 200, 1200);
    assertThat(renderReport())
        .contains(
            "| hot | Baton | 3.00x | 1.99x | 2.50x |",
            "| hot | Locks/s: Baton / The best peer | 2.0 | 1.99 | **missed** |",
            "| hot | p99 wait: The best peer / Baton | 5.0 | 4.00 | **missed** |",
            "| hot | Least share: Baton | 0.9 | 0.95 | met |");
  }

  @Test
  void barsAreInProportionAndOnlyForRowsThatRan() {
    addHotResults(Library.BATON, 10, 9000, 3000, 100);
    addHotResults(Library.REDISSON, 300, 1000);
    assertThat(new Chart(RedisSuites.locks(), results).toSvg())
        .containsPattern("class=\"subject\".* width=\"150.0\"")
        .containsPattern("class=\"peer\".* width=\"50.0\"")
        .contains(">hot<", ">3,000<", ">Redisson<")
        .doesNotContain(">solo<", ">The recipe<");
  }

  @Test
  void variantIsComparedWithItsBaseAndShowsItsLongestScript() {
    results.add(Workload.WAITERS_1K, Library.BATON, new Metrics(4000, 1, 1, 2, 0, 3));
    results.add(Workload.WAITERS_10K, Library.BATON, new Metrics(1000, 1, 1, 2, 0, 3));
    results.addLongestScript(Workload.WAITERS_1K, 0);
    results.addLongestScript(Workload.WAITERS_10K, 7000);
    results.addLongestScript(Workload.WAITERS_10K, 900);
    assertThat(ScalabilitySuite.createTable(results).toString().replaceAll(" +", " "))
        .contains("| 1,000 | 0.25x waiters-1k | 1.00 | 1.00 | 3.0 | 2.0 | 7.0 |", "under 0.5");
  }

  @Test
  void modeCountsOnlyInItsSupportedWorkloads() {
    for (Workload workload : List.of(Workload.SEMAPHORE, Workload.LEADER, Workload.TRANSFER)) {
      results.add(workload, Library.BATON, new Metrics(6000, 1, 1, 1, 0, 0));
      results.add(workload, Library.REDISSON, new Metrics(1000, 1, 1, 1, 0, 0));
    }
    results.add(Workload.SEMAPHORE, Library.REDISSON_EXPIRABLE, new Metrics(2000, 1, 1, 1, 0, 0));
    assertThat(new Report(RedisSuites.primitives(), results).toMarkdown().replaceAll(" +", " "))
        .contains("| semaphore | Baton | 3.00x |", "| leader | Baton | 6.00x |")
        .doesNotContain("| transfer | Baton | 6.00x |");
  }

  @Test
  void ratioIsOmittedUnlessEveryModeOfThePeerRan() {
    addHotResults(Library.BATON, 10, 3000);
    addHotResults(Library.REDISSON, 300, 1000);
    addHotResults(Library.SPRING_SPIN, 40, 500);
    assertThat(renderReport())
        .contains("| hot | Baton | 3.00x | not run | not run |")
        .doesNotContain("best peer");
  }
}
