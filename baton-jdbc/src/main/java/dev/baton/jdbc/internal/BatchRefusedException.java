package dev.baton.jdbc.internal;

import dev.baton.spi.session.BatchResult;
import java.sql.SQLException;

/** Rolls back the transaction of a batch that the store must not execute. */
final class BatchRefusedException extends SQLException {
  private static final long serialVersionUID = 1;

  final transient BatchResult result;

  BatchRefusedException(BatchResult result) {
    super(result.toString());
    this.result = result;
  }

  static BatchRefusedException epochChanged() {
    return new BatchRefusedException(new BatchResult.EpochChanged());
  }
}
