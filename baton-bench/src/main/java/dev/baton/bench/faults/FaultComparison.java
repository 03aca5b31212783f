package dev.baton.bench.faults;

import dev.baton.bench.Table;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;

/** Runs every library under each fault, concurrently and on separate servers. */
public final class FaultComparison {
  /** Longer than the longest expiry, which is Spring Integration's 60 s. */
  private static final Duration OBSERVATION_TIME = Duration.ofSeconds(65);

  /** Starting servers and clients is CPU-intensive, so the trials start one by one. */
  private static final Duration START_INTERVAL = Duration.ofSeconds(2);

  private final List<Fault> faults;
  private final Map<Trial, Outcome> outcomes = new ConcurrentHashMap<>();

  private FaultComparison(List<Fault> faults) {
    this.faults = faults;
  }

  /** Shows progress, and the cause of any trial's failure, on standard error. */
  public static FaultComparison run(List<Fault> faults) throws InterruptedException {
    FaultComparison comparison = new FaultComparison(faults);
    List<Thread> threads = new ArrayList<>();
    for (Trial trial : comparison.createTrials()) {
      Thread thread = new Thread(() -> comparison.runTrial(trial), trial.toString());
      threads.add(thread);
      thread.start();
      Thread.sleep(START_INTERVAL.toMillis());
    }
    for (Thread thread : threads) {
      thread.join();
    }
    return comparison;
  }

  private List<Trial> createTrials() {
    List<Trial> trials = new ArrayList<>();
    for (LibraryUnderTest library : LibraryUnderTest.values()) {
      faults.stream()
          .filter(fault -> fault.appliesTo(library))
          .forEach(fault -> trials.add(new Trial(fault, library)));
    }
    return trials;
  }

  private void runTrial(Trial trial) {
    String label = trial.fault() + ", " + trial.library().title + ": ";
    try {
      trial.run(
          OBSERVATION_TIME,
          outcome -> {
            outcomes.put(trial, outcome);
            System.err.println(label + outcome.formatCell(OBSERVATION_TIME));
          });
    } catch (InterruptedException | ExecutionException | RuntimeException failure) {
      System.err.println(label + "failed");
      failure.printStackTrace();
    }
  }

  /** Returns whether every trial has an outcome, safe or not. */
  public boolean isComplete() {
    return outcomes.keySet().containsAll(createTrials());
  }

  public String toMarkdown() {
    List<String> headings = new ArrayList<>(List.of("Fault"));
    for (LibraryUnderTest library : LibraryUnderTest.values()) {
      headings.add(library.title);
    }
    Table table = new Table(headings);
    for (Fault fault : faults) {
      List<String> row = new ArrayList<>(List.of(fault.title));
      for (LibraryUnderTest library : LibraryUnderTest.values()) {
        row.add(fault.appliesTo(library) ? formatCell(new Trial(fault, library)) : "not run");
      }
      table.add(row);
    }
    return table.toString();
  }

  private String formatCell(Trial trial) {
    Outcome outcome = outcomes.get(trial);
    return outcome == null ? "trial failed" : outcome.formatCell(OBSERVATION_TIME);
  }
}
