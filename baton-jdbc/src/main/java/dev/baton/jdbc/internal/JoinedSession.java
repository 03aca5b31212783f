package dev.baton.jdbc.internal;

import dev.baton.internal.support.Ticker;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.EpochState;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.RequestTable;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import java.sql.SQLException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The epoch and owner row that a link has joined, and the checks that each later call makes. */
final class JoinedSession {
  /** The result of a query, and the header that was read after it. */
  record Verified<T>(T value, Header header) {}

  final Tables tables;
  final RequestTable requests;
  final long epochId;
  final long ownerId;
  final ServerIdentity server;

  /** Their requests are removed wherever a transaction meets them, ahead of the sweep. */
  final Set<Long> evictedOwnerIds = new HashSet<>();

  private long databaseMicros;
  private long readAtNanos;
  private long highestToken;
  private long tokenLimit;

  JoinedSession(Tables tables, long epochId, long ownerId, ServerIdentity server) {
    this.tables = tables;
    this.requests = tables.getRequests(epochId);
    this.epochId = epochId;
    this.ownerId = ownerId;
    this.server = server;
  }

  /** Executes the deferred statements, and then reads and verifies the header for {@code batch}. */
  Header readHeader(Batch batch, Marker marker, boolean locksOwner) throws SQLException {
    var headers = tables.owners().deferReadHeader(marker, epochId, ownerId, locksOwner);
    tables.getExecutor().flush();
    verifyBatch(batch, headers.getFirst());
    return headers.getFirst();
  }

  /** Runs the deferred {@code query} and the check of {@code batch} in one round trip. */
  <T> Verified<T> runVerifiedRead(Batch batch, Marker marker, TransactionRunner.Work<T> query)
      throws SQLException {
    record Read<T>(T value, List<Header> headers) {}
    Read<T> read =
        tables
            .transactions()
            .runRead(() ->
                new Read<>(
                    query.run(), tables.owners().deferReadHeader(marker, epochId, ownerId, false)));
    verifyBatch(batch, read.headers().getFirst());
    return new Verified<>(read.value(), read.headers().getFirst());
  }

  void verifyBatch(Batch batch, Header header) throws BatchRefusedException {
    verifyEpoch(header);
    verifyBatchNumber(batch, header.batchNumber(), batch.acknowledgedNumber());
  }

  /** Also refuses when the stored identity needs an update, which the next join makes. */
  void verifyEpoch(Header header) throws BatchRefusedException {
    if (header.markerEpochId() != epochId
        || header.highestToken() == 0
        || !header.server().followsClosely(server)) {
      throw BatchRefusedException.epochChanged();
    }
    databaseMicros = header.nowMicros();
    readAtNanos = Ticker.SYSTEM.nanoTime();
    recordToken(header.highestToken());
  }

  EpochState verifyState(@Nullable EpochState state) throws BatchRefusedException {
    if (state == null || !state.isIntact() || state.epochId() != epochId) {
      throw BatchRefusedException.epochChanged();
    }
    tokenLimit = state.tokenLimit();
    return state;
  }

  /** An equal number is that of an earlier part of {@code batch}. */
  static void verifyBatchNumber(Batch batch, long storedNumber, long minNumber)
      throws BatchRefusedException {
    if (storedNumber < Math.max(1, minNumber)) {
      throw new BatchRefusedException(new BatchResult.SessionMissing());
    }
    if (storedNumber > batch.number()) {
      throw new BatchRefusedException(new BatchResult.Stale(storedNumber));
    }
  }

  /** Returns a low estimate of the database's clock. */
  long estimateNowMicros() {
    return databaseMicros + (Ticker.SYSTEM.nanoTime() - readAtNanos) / 1000;
  }

  /** Returns the lowest token that a grant could get now, if there has been no other grant. */
  long estimateNextToken() {
    return Math.max(highestToken + 1, estimateNowMicros());
  }

  void recordToken(long token) {
    highestToken = Math.max(highestToken, token);
  }

  /** Returns the highest token that may be issued without {@link #reserveTokens}. */
  long getTokenLimit() {
    return tokenLimit;
  }

  /**
   * Raises the limit to {@code newLimit} in its own transaction, if it is below {@code minLimit}.
   */
  void reserveTokens(long minLimit, long newLimit) throws SQLException {
    if (tokenLimit < minLimit) {
      List<Long> limits =
          tables
              .transactions()
              .runWrite(() -> tables.epochs().deferRaiseTokenLimit(minLimit, newLimit));
      if (limits.isEmpty()) {
        throw BatchRefusedException.epochChanged();
      }
      tokenLimit = limits.getFirst();
    }
  }
}
