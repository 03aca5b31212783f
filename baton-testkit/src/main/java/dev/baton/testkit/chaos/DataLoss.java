package dev.baton.testkit.chaos;

/** The interval from the start of a fault that may lose data to the end of its repair. */
record DataLoss(long startNanos, long endNanos) {}
