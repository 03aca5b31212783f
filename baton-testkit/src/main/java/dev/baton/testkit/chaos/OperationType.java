package dev.baton.testkit.chaos;

/** The operations of a client. A run fails unless each of them occurs. */
public enum OperationType {
  EXCLUSIVE,
  READ,
  PERMITS,
  SEVERAL_NAMES,
  TERM,
  JOB,
  BREAK
}
