package dev.baton.bench;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BaselineTest {
  @TempDir Path checkout;

  @Test
  void classPathHasTheBaselineJarsInPlaceOfThisCheckouts() throws IOException {
    List<String> expected = new ArrayList<>();
    for (String module : Baseline.MODULES) {
      Path target = Files.createDirectories(checkout.resolve(module).resolve("target"));
      Files.createFile(target.resolve("original-" + module + "-1.0.jar"));
      Files.createFile(target.resolve(module + "-1.0-sources.jar"));
      expected.add(Files.createFile(target.resolve(module + "-1.0.jar")).toString());
    }
    expected.addAll(List.of("/src/baton-bench/target/classes", "/lib/driver.jar"));
    String classPath =
        String.join(
            File.pathSeparator,
            "/src/baton-bench/target/classes",
            "/src/baton-core/target/classes",
            "/src/baton-redis/target/baton-redis-2.0.jar",
            "/lib/driver.jar");

    assertThat(Baseline.find(checkout).replaceModulesIn(classPath))
        .isEqualTo(String.join(File.pathSeparator, expected));
  }

  @Test
  void checkoutWithoutJarsIsRejected() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Baseline.find(checkout))
        .withMessageContainingAll(checkout.toString(), "baton-core", "mvn clean package");
  }

  @Test
  void ratioIsTheMedianOfTheRatiosOfEachRound() {
    Results results = new Results();
    for (double[] round : new double[][] {{90, 100}, {188, 200}, {300, 150}}) {
      results.add(Workload.HOT, Library.BATON, new Metrics(round[0], 1, 1, 0, 0, 0));
      results.add(Workload.HOT, Library.BATON_BASELINE, new Metrics(round[1], 2, 1, 0, 0, 0));
    }
    Suite suite = Suite.againstBaseline(Store.REDIS, List.of(Workload.HOT));

    assertThat(new BaselineReport(suite, results).toMarkdown().replaceAll(" +", " "))
        .contains("| hot | 188 | 150 | 0.94x | 0.90 to 2.00 | 1.00 | 2.00 | **missed** |");
  }

  @Test
  void workloadWithAddedLatencyIsRejectedOnAStoreWithoutAProxy() {
    assertThatIllegalArgumentException()
        .isThrownBy(() -> Suite.againstBaseline(Store.MARIADB, List.of(Workload.FAR_HOT)))
        .withMessageContaining("far-hot is not part of this comparison");
  }
}
