package dev.baton.testkit.chaos;

/**
 * One run of the job. Its record was written between the two {@link System#nanoTime} values.
 *
 * @param tick the index of the tick
 */
record JobExecution(String client, long tick, long requestedAtNanos, long startedAtNanos) {}
