package dev.baton.bench;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.PrintWriter;
import java.io.StringWriter;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;

class BenchTest {
  private static String executeAndGetError(String... args) {
    StringWriter errors = new StringWriter();
    assertThat(Bench.createCommandLine().setErr(new PrintWriter(errors, true)).execute(args))
        .isNotZero();
    return errors.toString();
  }

  @Test
  void namesIgnoreCaseAndSpaces() {
    CommandLine command = Bench.createCommandLine();
    command.parseArgs("-w", "Far-Hot, solo", "-J-Xmx1g");
    Bench bench = command.getCommand();
    assertThat(bench.options.workloads).containsExactly(Workload.FAR_HOT, Workload.SOLO);
    assertThat(bench.options.jvmOptions).containsExactly("-Xmx1g");
  }

  @Test
  void invalidOptionsAreRejectedWithTheirCause() {
    assertThat(executeAndGetError("-w", "warm")).contains("'warm' is not one of [solo, ");
    assertThat(executeAndGetError("--chart", "no/such/directory.svg"))
        .contains("an existing directory");
    assertThat(executeAndGetError("shapes", "--store", "ZooKeeper", "-w", "held-100k"))
        .contains("more locks than one client can hold");
    assertThat(executeAndGetError("--rounds", "0")).contains("'0' is not a number above 0");
    assertThat(executeAndGetError("primitives", "-w", "hot"))
        .contains("hot is not part of this comparison");
    assertThat(executeAndGetError("-s", "1", "primitives"))
        .contains("Put the options after 'primitives'");
    assertThat(executeAndGetError("-w", "solo", "-l", "baton-close-async"))
        .contains("supports any of the workloads [solo]");
  }
}
