package dev.baton.redis.internal.script;

import static dev.baton.redis.internal.connection.RespConnection.decodeText;

import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.internal.support.ProcessId;
import dev.baton.spi.LockStore;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import dev.baton.spi.session.Epoch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decodes the positional replies of the lock script for one shard. Not thread-safe. */
public final class ScriptReplyDecoder {
  // The indexes in a reply. A refusal has at most a DETAIL, and a work reply ends after RESULTS.
  private static final int OUTCOME = 0;
  private static final int DETAIL = 1;
  private static final int RESULTS = 1;
  private static final int MAINTENANCE_DELAY = 2;
  private static final int EPOCH = 3;
  private static final int PREVIOUS_BATCH_NUMBER = 4;
  private static final int PUBLISHED_GRANT_COUNT = 5;
  private static final int EVICTION_COUNT = 6;
  private static final int REVOKED = 7;
  private static final int SEQUENCE = 8;
  private static final int HIGHEST_TOKEN = 9;
  private static final int OVERDUE = 10;
  private static final int VIEW = 11;
  private static final int GRACE = 12;

  // The indexes in GRACE, which is empty after the grace period.
  private static final int GRACE_AGE = 0;
  private static final int GRACE_START_WALL_CLOCK = 1;
  private static final int GRACE_MIGRATION_REMAINING = 2;
  private static final int GRACE_MISSING_IDS = 3;

  private final Duration lease;
  private final ViewDecoder viewDecoder = new ViewDecoder();

  /** {@code lease} is the lease that a join stores. */
  public ScriptReplyDecoder(Duration lease) {
    this.lease = lease;
  }

  /**
   * Decodes the reply to {@code batch}. A view is a delta to the last one, so the caller must pass
   * only the replies that the session protocol accepts.
   *
   * @param leaseStartNanos see {@link BatchResult.Status}
   */
  public ScriptReply decode(List<?> reply, Batch batch, long leaseStartNanos) {
    String outcome = decodeText(reply.get(OUTCOME));
    return switch (outcome) {
      case "ok" ->
          batch.kind() == Batch.Kind.WORK
              ? new ScriptReply.Plain(decodeApplied(reply, batch, null))
              : decodeRenewed(reply, batch, leaseStartNanos);
      case "rejoin" -> new ScriptReply.Plain(new BatchResult.EpochChanged());
      case "missing" -> new ScriptReply.Plain(new BatchResult.SessionMissing());
      case "stale" -> new ScriptReply.Plain(new BatchResult.Stale(getLong(reply, DETAIL)));
      case "migrating" -> new ScriptReply.Migrating(getDuration(reply, DETAIL));
      default ->
          throw new IllegalArgumentException("Unknown outcome of the lock script: " + outcome);
    };
  }

  /** Returns the size of the last view. */
  public int getMemberCount() {
    return viewDecoder.getMemberCount();
  }

  private ScriptReply decodeRenewed(List<?> reply, Batch batch, long leaseStartNanos) {
    List<?> grace = getList(reply, GRACE);
    BatchResult.Status status =
        new BatchResult.Status(
            leaseStartNanos,
            decodeRequestIds(decodeText(reply.get(REVOKED))),
            getLong(reply, SEQUENCE),
            getLong(reply, HIGHEST_TOKEN),
            getList(reply, OVERDUE).stream().map(ScriptReplyDecoder::decodeOverdueSession).toList(),
            decodeView(getList(reply, VIEW)),
            grace.isEmpty() ? null : decodeGrace(grace));
    return new ScriptReply.Renewed(
        batch.kind() == Batch.Kind.JOIN
            ? new BatchResult.Joined(
                decodeEpoch(decodeText(reply.get(EPOCH))),
                lease,
                getLong(reply, PREVIOUS_BATCH_NUMBER),
                status)
            : decodeApplied(reply, batch, status),
        getDuration(reply, MAINTENANCE_DELAY),
        getLong(reply, PUBLISHED_GRANT_COUNT),
        getLong(reply, EVICTION_COUNT),
        grace.isEmpty() ? Duration.ZERO : getDuration(grace, GRACE_MIGRATION_REMAINING));
  }

  /** Decodes {@code []} or {@code [version, whether the lines are a delta, lines]}. */
  private BatchResult.@Nullable View decodeView(List<?> view) {
    return view.isEmpty()
        ? null
        : viewDecoder.decode(getLong(view, 0), isTrue(view.get(1)), decodeText(view.get(2)));
  }

  private static BatchResult.Grace decodeGrace(List<?> grace) {
    return new BatchResult.Grace(
        getDuration(grace, GRACE_AGE),
        getLong(grace, GRACE_START_WALL_CLOCK),
        getList(grace, GRACE_MISSING_IDS).stream().map(id -> decodeText(id)).toList());
  }

  /** An epoch's id is {@code <generation>-<session id>}. */
  private static Epoch decodeEpoch(String id) {
    return new Epoch(Long.parseLong(id, 0, id.indexOf('-'), 10), id);
  }

  private static BatchResult decodeApplied(
      List<?> reply, Batch batch, BatchResult.@Nullable Status status) {
    return new BatchResult.Applied(
        decodeResults(batch, getList(reply, RESULTS)), /* isNumberStored= */ true, status);
  }

  private static List<CommandResult> decodeResults(Batch batch, List<?> values) {
    List<Command> commands = batch.commands();
    List<CommandResult> results = new ArrayList<>(commands.size());
    for (int index = 0; index < commands.size(); index++) {
      results.add(decodeResult(commands.get(index), values.get(index)));
    }
    return results;
  }

  private static CommandResult decodeResult(Command command, Object value) {
    return switch (command) {
      case Command.Acquire acquire -> decodeAcquireResult(acquire, (Long) value);
      case Command.Reclaim _ -> isTrue(value) ? CommandResult.DONE : CommandResult.RECLAIM_FAILED;
      case Command.Query(StoreQuery<?> query) -> new CommandResult.Value(decodeValue(query, value));
      case Command.Extension<?> _ -> new CommandResult.Value(decodeLockState((List<?>) value));
      case Command.Release _,
          Command.UpdateToken _,
          Command.AcknowledgeRevocation _,
          Command.EvictSession _,
          Command.Report _,
          Command.EndGrace _,
          Command.Admit _,
          Command.RestoreRecord _,
          Command.RemoveSession _,
          Command.CloseSession _ ->
          CommandResult.DONE;
    };
  }

  /** {@code value} is the first token, zero, or the negated capacity that is already in use. */
  private static CommandResult decodeAcquireResult(Command.Acquire acquire, long value) {
    if (value < 0) {
      return new CommandResult.Rejected(
          acquire.request().mode().describeCapacityMismatch((int) -value));
    }
    return value > 0 ? new CommandResult.Granted(value) : CommandResult.NOT_GRANTED;
  }

  private static Object decodeValue(StoreQuery<?> query, Object value) {
    return switch (query) {
      case StoreQuery.Inspect _ -> decodeLockState((List<?>) value).holders();
      case StoreQuery.ListLocks _ -> decodePage((List<?>) value);
      case StoreQuery.ReadRecord _ -> decodeRecord((List<?>) value);
      case StoreQuery.Revoke _, StoreQuery.WriteRecord _ -> isTrue(value);
    };
  }

  /** Decodes {@code [holders, whether the caller is next]}. */
  private static ShardLockState decodeLockState(List<?> state) {
    return new ShardLockState(decodeHolders(getList(state, 0)), isTrue(state.get(1)));
  }

  /** Decodes {@code [cursor, [field, holders, waiter count]...]}. */
  private static LockStore.Page decodePage(List<?> page) {
    List<LockState> locks = new ArrayList<>();
    for (int index = 1; index < page.size(); index++) {
      List<?> lock = getList(page, index);
      String name = decodeText(lock.get(0)).substring(LockScript.LOCK_FIELD_PREFIX.length());
      locks.add(new LockState(name, decodeHolders(getList(lock, 1)), (int) getLong(lock, 2)));
    }
    return new LockStore.Page(locks, decodeText(page.getFirst()));
  }

  /** Decodes {@code []} or {@code [version, text, age in milliseconds]}. */
  private static Optional<VersionedRecord> decodeRecord(List<?> record) {
    if (record.isEmpty()) {
      return Optional.empty();
    }
    return Optional.of(
        new VersionedRecord(
            Long.parseLong(decodeText(record.get(0))),
            decodeText(record.get(1)),
            getDuration(record, 2)));
  }

  private static List<Holder> decodeHolders(List<?> lines) {
    return lines.stream()
        .map(ScriptReplyDecoder::decodeHolder)
        .sorted(Comparator.comparingLong(Holder::token))
        .toList();
  }

  /**
   * Decodes {@code <first token> <age in milliseconds> <mode> <pid>@<host>}, and ignores details.
   */
  private static Holder decodeHolder(Object line) {
    String[] fields = decodeText(line).split(" ", -1);
    ProcessId process = ProcessId.parse(fields[3]);
    return new Holder(
        process.host(),
        process.pid(),
        fields[2],
        Long.parseLong(fields[0]),
        Duration.ofMillis(Long.parseLong(fields[1])));
  }

  /** Decodes {@code <session id> <sequence> <lease> <wall clock>}. */
  private static BatchResult.OverdueSession decodeOverdueSession(Object line) {
    String[] fields = decodeText(line).split(" ", -1);
    return new BatchResult.OverdueSession(
        fields[0],
        Long.parseLong(fields[1]),
        Duration.ofMillis(Long.parseLong(fields[2])),
        Long.parseLong(fields[3]));
  }

  private static List<Long> decodeRequestIds(String ids) {
    return ids.isBlank()
        ? List.of()
        : Stream.of(ids.strip().split(" ")).map(Long::valueOf).toList();
  }

  private static boolean isTrue(Object value) {
    return (Long) value == 1;
  }

  private static long getLong(List<?> values, int index) {
    return (Long) values.get(index);
  }

  private static Duration getDuration(List<?> values, int index) {
    return Duration.ofMillis(getLong(values, index));
  }

  private static List<?> getList(List<?> values, int index) {
    return (List<?>) values.get(index);
  }
}
