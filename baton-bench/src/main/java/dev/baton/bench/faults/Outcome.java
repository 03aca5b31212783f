package dev.baton.bench.faults;

import dev.baton.bench.Table;
import java.time.Duration;
import java.util.Optional;

/**
 * The result of one trial.
 *
 * @param downtime empty if locking did not resume within the observation time
 */
record Outcome(Holders holders, Optional<Duration> downtime) {
  enum Holders {
    TWO("**two**"),
    KEPT("one"),
    NOTIFIED("one (notified)"),
    NOTIFIED_WITHOUT_TAKEOVER("one (notified, no takeover)"),
    DEAD("passed on"),
    REFUSED("one (refused)"),
    EXPIRED("one until expiry");

    final String title;

    Holders(String title) {
      this.title = title;
    }
  }

  String formatCell(Duration observationTime) {
    return holders.title
        + ", "
        + downtime
            .map(time -> Table.formatNumber(time.toMillis() / 1e3, 1))
            .orElse("over " + observationTime.toSeconds())
        + " s";
  }
}
