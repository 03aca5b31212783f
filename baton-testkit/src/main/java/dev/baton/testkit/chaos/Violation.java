package dev.baton.testkit.chaos;

/** A violated guarantee, with its evidence. */
public record Violation(Kind kind, String evidence) {

  /** Which check failed. */
  public enum Kind {
    /** Two leases that exclude each other were valid at once: writers, leaders or a job's runs. */
    OVERLAP,
    /** More permits were held at once than the capacity. */
    OVER_CAPACITY,
    /** A token was no higher than an earlier one of its name, and one of the two was exclusive. */
    TOKEN_NOT_INCREASING,
    /** The job ran after a run for that tick or a later one, with no loss of data between. */
    TICK_REPEATED,
    /** The run had too few operations to be meaningful. */
    TOO_FEW_GRANTS,
    /** A client could not get a name after the last fault. */
    NO_RECOVERY,
    /** A call threw something that its contract does not allow. */
    UNEXPECTED_ERROR,
    /**
     * The run could not inject or repair a fault, and ended early. This is not a failure of the
     * store.
     */
    REPAIR_FAILED
  }
}
