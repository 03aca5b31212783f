package dev.baton.bench;

/** The parameters of one run, which are sent to a worker JVM. */
record RunRequest(Workload workload, String storeUrl, String counterUrl, double seconds) {}
