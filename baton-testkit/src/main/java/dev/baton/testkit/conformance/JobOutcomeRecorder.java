package dev.baton.testkit.conformance;

import static dev.baton.testkit.Await.waitUntilAsserted;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.JobRun.Outcome;
import dev.baton.LockListener;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Records the outcomes of a client's {@code runOnce} calls. */
final class JobOutcomeRecorder implements LockListener {
  private final List<Outcome> outcomes = new CopyOnWriteArrayList<>();

  @Override
  public void jobEnded(String name, Outcome outcome) {
    outcomes.add(outcome);
  }

  void await(Outcome... expected) {
    waitUntilAsserted(() -> assertThat(outcomes).containsExactlyInAnyOrder(expected));
  }
}
