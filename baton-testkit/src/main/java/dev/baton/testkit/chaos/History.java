package dev.baton.testkit.chaos;

import java.util.List;
import java.util.Map;

/** The events of all clients, including their lost leases and unexpected errors. */
record History(
    List<HoldInterval> holds,
    List<JobExecution> runs,
    Map<OperationType, Integer> operationCounts,
    int losses,
    List<String> errors) {}
