package dev.baton.jdbc.internal;

import static java.util.Objects.requireNonNull;

import dev.baton.jdbc.internal.connection.TransactionRunner;
import dev.baton.jdbc.internal.table.SchemaInstaller;
import dev.baton.spi.rounds.BatchLink;
import dev.baton.spi.rounds.Link;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.Epoch;
import java.io.IOException;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Implements each call of a {@link BatchLink} as short transactions on one connection. */
final class SqlLink implements BatchLink {
  final AddressConfirmer addressConfirmer;
  private final SessionJoiner joiner;
  private final TransactionRunner transactions;
  private final ToLongFunction<Epoch> epochClock;
  private @Nullable SessionExecutor executor;

  /** {@code epochClock} returns when the client first saw an epoch, on any link. */
  SqlLink(
      SessionJoiner joiner, AddressConfirmer addressConfirmer, ToLongFunction<Epoch> epochClock) {
    this.joiner = joiner;
    this.addressConfirmer = addressConfirmer;
    this.transactions = joiner.tables().transactions();
    this.epochClock = epochClock;
  }

  @Override
  public BatchResult join(Batch batch) throws SQLException, IOException {
    SchemaInstaller.createMissingTables(transactions);
    addressConfirmer.checkBeforeJoin();
    return catchRefusal(() -> {
      SessionJoiner.Result joined = joiner.join(batch);

      executor = new SessionExecutor(joined.session(), epochClock.applyAsLong(joined.epoch()));
      return new BatchResult.Joined(
          joined.epoch(), joiner.lease(), joined.previousBatchNumber(), executor.readStatus(batch));
    });
  }

  @Override
  public BatchResult renew(Batch batch, Link.EventListener listener) throws SQLException {
    addressConfirmer.checkBeforeHeartbeat();
    return catchRefusal(() ->
        new BatchResult.Applied(List.of(), true, getExecutor().renewSession(batch, listener)));
  }

  @Override
  public BatchResult execute(Batch batch, List<Command> commands, Link.EventListener listener)
      throws SQLException {
    return catchRefusal(() -> getExecutor().executeCommands(batch, commands, listener));
  }

  @Override
  public void poll(String sessionId, Link.EventListener listener) throws SQLException {
    getExecutor().pollNotifications(listener);
  }

  @Override
  public Optional<Duration> pollPause(int waiterCount, Duration idleTime) {
    return Optional.ofNullable(executor).map(joined -> joined.getPollDelay(waiterCount, idleTime));
  }

  @Override
  public boolean runMaintenance(String sessionId, Link.EventListener listener) throws SQLException {
    try {
      return getExecutor().runMaintenance();
    } catch (BatchRefusedException _) {
      // The next heartbeat reports the new epoch.
      return false;
    }
  }

  @Override
  public void abort() {
    transactions.abort();
  }

  @Override
  public void close() throws SQLException {
    transactions.close();
  }

  private SessionExecutor getExecutor() {
    return requireNonNull(executor, "The link has not joined");
  }

  private static BatchResult catchRefusal(TransactionRunner.Work<BatchResult> call)
      throws SQLException {
    try {
      return call.run();
    } catch (BatchRefusedException refusal) {
      return refusal.result;
    }
  }
}
