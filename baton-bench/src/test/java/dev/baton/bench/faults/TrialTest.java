package dev.baton.bench.faults;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.bench.faults.Outcome.Holders;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("slow")
class TrialTest {
  private static Outcome runTrial(Fault fault, Duration observationTime) throws Exception {
    List<Outcome> outcomes = new ArrayList<>();
    new Trial(fault, LibraryUnderTest.SPRING).run(observationTime, outcomes::add);
    return outcomes.get(0);
  }

  @Test
  void reportsTwoHoldersAfterFlushAndOneAfterSlotMove() throws Exception {
    Outcome lost = runTrial(Fault.FLUSH, Duration.ofSeconds(30));
    assertThat(lost.holders()).isEqualTo(Holders.TWO);
    assertThat(lost.downtime()).isPresent();

    assertThat(runTrial(Fault.SLOT_MOVE, Duration.ofSeconds(2)).holders()).isEqualTo(Holders.KEPT);
  }
}
