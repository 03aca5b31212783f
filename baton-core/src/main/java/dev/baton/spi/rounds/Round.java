package dev.baton.spi.rounds;

import dev.baton.spi.session.Batch;

/**
 * One unit of work for the {@link StoreWorker}. A poll or maintenance round has a batch without
 * commands, so that the protocol also discards its events if the session has ended.
 */
record Round(Kind kind, Batch batch) {
  enum Kind {
    JOIN,
    HEARTBEAT,
    WORK,
    POLL,
    MAINTENANCE
  }
}
