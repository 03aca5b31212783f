package dev.baton.spi.rounds;

import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import java.util.List;

/**
 * A link to a server that can lose data. It implements the steps of {@link BatchResult}. Its first
 * call is a {@link #join}, and {@link #poll} reports only grants of the epoch that it last joined.
 */
public non-sealed interface BatchLink extends ServerLink {

  /** Executes a {@link Batch.Kind#JOIN}. */
  BatchResult join(Batch batch) throws Exception;

  /** Executes a {@link Batch.Kind#HEARTBEAT}, which has no commands. Also polls. */
  BatchResult renew(Batch batch, Link.EventListener listener) throws Exception;

  /**
   * Executes a part of a {@link Batch.Kind#WORK}. All parts have the batch's number, so only a
   * higher stored number gives {@link BatchResult.Stale}. A query that fails three times fails
   * alone, without an outage.
   *
   * @param commands request commands, or inspects, or restores of records, or else one command.
   *     {@link BatchResult.Applied#results} has one result for each. {@code CloseSession} comes
   *     only from a session without grants, and removes it with its waiting requests
   * @param listener receives the grants to the session's other requests
   */
  BatchResult execute(Batch batch, List<Command> commands, Link.EventListener listener)
      throws Exception;
}
