package dev.baton.testkit.chaos;

import java.util.List;
import java.util.Map;
import java.util.SortedMap;

/** The outcome of a {@link ChaosRun}. It passed if there are no violations. */
public record Report(
    long seed,
    int grants,
    int losses,
    Map<OperationType, Integer> operationCounts,
    SortedMap<String, Integer> faults,
    List<Violation> violations) {
  private static final int MAX_PRINTED_VIOLATIONS = 20;

  @Override
  public String toString() {
    StringBuilder text = new StringBuilder();
    text.append(
        "seed %d: %d grants, %d losses%noperations: %s%nfaults:%n"
            .formatted(seed, grants, losses, operationCounts));
    faults.forEach((kind, count) -> text.append("%6d  %s%n".formatted(count, kind)));
    text.append("violations: %d%n".formatted(violations.size()));
    violations.stream()
        .limit(MAX_PRINTED_VIOLATIONS)
        .forEach(violation ->
            text.append("  %s: %s%n".formatted(violation.kind(), violation.evidence())));
    return text.toString();
  }
}
