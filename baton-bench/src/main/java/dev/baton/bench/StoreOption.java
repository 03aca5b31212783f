package dev.baton.bench;

import picocli.CommandLine.Option;

/** The choice of a store, for the commands that run on any. */
final class StoreOption {
  @Option(
      names = "--store",
      description = "One of: ${COMPLETION-CANDIDATES}. Default: ${DEFAULT-VALUE}.")
  Store store = Store.REDIS;
}
