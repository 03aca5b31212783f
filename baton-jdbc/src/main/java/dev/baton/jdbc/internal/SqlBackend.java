package dev.baton.jdbc.internal;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.ProcessId;
import dev.baton.internal.support.Ticker;
import dev.baton.jdbc.internal.connection.ConnectionSource;
import dev.baton.jdbc.internal.connection.InterruptibleConnector;
import dev.baton.jdbc.internal.connection.ServerIdentity;
import dev.baton.jdbc.internal.connection.SqlErrorTranslator;
import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.AddressTable;
import dev.baton.jdbc.internal.table.Tables;
import dev.baton.spi.StoreSettings;
import dev.baton.spi.rounds.Backend;
import dev.baton.spi.rounds.BatchLink;
import dev.baton.spi.rounds.PrimaryConfirmer;
import dev.baton.spi.rounds.ServerLink;
import dev.baton.spi.session.Epoch;
import java.sql.SQLException;
import java.sql.SQLRecoverableException;
import java.time.Duration;

/** Opens a {@link SqlLink} on each new connection, and translates its failures. */
final class SqlBackend implements Backend, PrimaryConfirmer {
  /** Limits the churn in a pool whose new connections also reach the old primary. */
  private static final int MAX_EVICTIONS_PER_CONNECT = 10;

  private final StoreSettings settings;
  private final Duration grace;
  private final ConnectionSource source;
  private final AddressProber prober;

  /** Resolved before the first connection, so that slow DNS cannot time a transaction out. */
  private final ProcessId process = ProcessId.current();

  private record SeenEpoch(Epoch epoch, long seenAtNanos) {}

  private volatile SeenEpoch lastEpoch = new SeenEpoch(Epoch.NONE, 0);

  SqlBackend(
      StoreSettings settings, Duration grace, ConnectionSource source, AddressProber prober) {
    this.settings = settings;
    this.grace = grace;
    this.source = source;
    this.prober = prober;
  }

  @Override
  public BatchLink connect(Duration timeout) throws Exception {
    return InterruptibleConnector.connect(this::openLink, SqlLink::abort);
  }

  @Override
  public PrimaryConfirmer getPrimaryConfirmer() {
    return this;
  }

  @Override
  public long getConfirmedAtNanos(ServerLink link, long sentAtNanos) {
    return ((SqlLink) link).addressConfirmer.getConfirmedAtNanos();
  }

  @Override
  public void requestConfirmation(ServerLink link) {
    ((SqlLink) link).addressConfirmer.requestConfirmation();
  }

  @Override
  public StoreUnavailableException translateFailure(Throwable failure) {
    Throwable cause = source.redactSecrets(failure);
    return new StoreUnavailableException(
        SqlErrorTranslator.describeFailure(failure, cause), settings.heartbeat(), cause);
  }

  @Override
  public boolean meansCrowded(Throwable failure) {
    return failure instanceof SQLException sqlFailure
        && SqlErrorTranslator.isLockWaitTimeout(sqlFailure);
  }

  private SqlLink openLink() throws SQLException {
    long startNanos = Ticker.SYSTEM.nanoTime();
    TransactionRunner transactions =
        source.mayReuseConnections()
            ? borrowConnectionTo(prober.probe())
            : TransactionRunner.open(source.connect(), settings);
    AddressTable addresses = new AddressTable(transactions, settings.namespace());
    return new SqlLink(
        new SessionJoiner(
            Tables.create(transactions, settings.namespace()), settings.lease(), grace, process),
        new AddressConfirmer(settings, addresses, prober, startNanos),
        this::getEpochSeenAtNanos);
  }

  /** Evicts each pooled connection that leads to another server. */
  private TransactionRunner borrowConnectionTo(ServerIdentity primary) throws SQLException {
    for (int attempt = 0; attempt < MAX_EVICTIONS_PER_CONNECT; attempt++) {
      TransactionRunner transactions = TransactionRunner.open(source.connect(), settings);
      boolean reachesPrimary = false;
      try {
        reachesPrimary = ServerIdentity.read(transactions).isSameServer(primary);
        if (reachesPrimary) {
          return transactions;
        }
      } finally {
        if (!reachesPrimary) {
          transactions.abort();
        }
      }
    }
    throw new SQLRecoverableException(
        "The DataSource's connections lead to another server than a new connection to its address");
  }

  private long getEpochSeenAtNanos(Epoch epoch) {
    SeenEpoch seen = lastEpoch;
    if (!seen.epoch().equals(epoch)) {
      seen = new SeenEpoch(epoch, Ticker.SYSTEM.nanoTime());
      lastEpoch = seen;
    }
    return seen.seenAtNanos();
  }
}
