package dev.baton.bench;

import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** The options that select workloads and libraries, and set the durations. */
final class Options {
  @Option(
      names = {"-w", "--workloads"},
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all.")
  List<Workload> workloads = new ArrayList<>();

  @Option(
      names = {"-l", "--libraries"},
      split = ",",
      paramLabel = "NAME",
      description = "Some of: ${COMPLETION-CANDIDATES}. Default: all that apply.")
  List<Library> libraries = new ArrayList<>();

  @Option(
      names = {"-r", "--rounds"},
      converter = PositiveNumberConverter.ForInteger.class,
      description = "Rounds to take the median of. Default: 3, or 1 in shapes.")
  @Nullable Integer rounds;

  @Option(
      names = {"-s", "--seconds"},
      converter = PositiveNumberConverter.class,
      description = "Measured seconds in each run. Default: 1.5, or 2 in shapes.")
  @Nullable Double seconds;

  @Option(
      names = "--warm-up",
      paramLabel = "SECONDS",
      converter = PositiveNumberConverter.class,
      description = "The maximum warm-up time of each JVM. Default: 8 to 30.")
  @Nullable Double warmUpSeconds;

  @Option(
      names = {"-J", "--jvm-option"},
      paramLabel = "OPTION",
      description =
          "An option for each library's JVM, where {library} stands for its name. May be repeated.")
  List<String> jvmOptions = new ArrayList<>();

  MeasurementConfig applyTo(MeasurementConfig defaults) {
    return new MeasurementConfig(
        Objects.requireNonNullElse(rounds, defaults.rounds()),
        Objects.requireNonNullElse(seconds, defaults.seconds()),
        Objects.requireNonNullElse(warmUpSeconds, defaults.warmUpSeconds()),
        defaults.warmUpWith(),
        defaults.measuresScripts());
  }

  /**
   * Returns the {@code selected} values, or all if it is empty, in the order of {@code available}.
   */
  static <T> List<T> select(List<T> selected, List<T> available) {
    for (T value : selected) {
      if (!available.contains(value)) {
        throw new IllegalArgumentException(
            value + " is not part of this comparison, which has " + available);
      }
    }
    return available.stream()
        .filter(value -> selected.isEmpty() || selected.contains(value))
        .toList();
  }
}
