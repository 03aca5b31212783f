package dev.baton.jdbc.internal.table;

import dev.baton.jdbc.internal.connection.SqlExecutor;
import dev.baton.jdbc.internal.connection.TransactionRunner;

/** The tables of one namespace, on one connection. */
public record Tables(
    TransactionRunner transactions,
    String namespace,
    EpochTable epochs,
    OwnerTable owners,
    JobRecordTable jobRecords) {

  public static Tables create(TransactionRunner transactions, String namespace) {
    return new Tables(
        transactions,
        namespace,
        new EpochTable(transactions, namespace),
        new OwnerTable(transactions, namespace),
        new JobRecordTable(transactions, new KeyCodec(namespace)));
  }

  public RequestTable getRequests(long epochId) {
    return new RequestTable(transactions, new KeyCodec(namespace), epochId);
  }

  public SqlExecutor getExecutor() {
    return transactions.getExecutor();
  }
}
