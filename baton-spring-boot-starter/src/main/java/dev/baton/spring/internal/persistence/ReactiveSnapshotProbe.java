package dev.baton.spring.internal.persistence;

import io.r2dbc.spi.IsolationLevel;
import org.springframework.r2dbc.connection.ConnectionHolder;
import org.springframework.transaction.reactive.TransactionContext;

/** R2DBC does not report whether a transaction has run a statement, only its isolation level. */
public final class ReactiveSnapshotProbe {
  private ReactiveSnapshotProbe() {}

  /** Throws {@link StaleStateException} if the transaction runs above READ COMMITTED. */
  public static void requireNoSnapshot(TransactionContext transaction) {
    for (Object resource : transaction.getResources().values()) {
      if (resource instanceof ConnectionHolder holder) {
        IsolationLevel level = holder.getConnection().getTransactionIsolationLevel();
        if (IsolationLevel.REPEATABLE_READ.equals(level)
            || IsolationLevel.SERIALIZABLE.equals(level)) {
          throw StaleStateException.forSnapshot(
              "the current reactive transaction runs at " + level.asSql());
        }
      }
    }
  }
}
