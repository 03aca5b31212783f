package dev.baton.redis.internal.script;

import static java.util.stream.Collectors.joining;

import dev.baton.internal.support.ProcessId;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.spi.Request;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.Command;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** Encodes the batches of one shard as calls of the lock script. */
public final class LockScript {
  /** The cursor with which a scan of the hash starts and ends. */
  public static final String INITIAL_CURSOR = "0";

  static final String LOCK_FIELD_PREFIX = "lock:";

  private static final String SOURCE =
      Stream.of(
              "epoch",
              "uncontended",
              "queues",
              "sessions",
              "grace",
              "grants",
              "records",
              "commands",
              "status")
          .map(part -> Scripts.load("locks/" + part + ".lua"))
          .collect(joining("\n"));
  private static final String SHA = Scripts.computeSha1(SOURCE);
  private static final int RECORD_BUCKET_COUNT = 256;

  private final String hashKey;
  private final long leaseMillis;
  private final String graceMillis;
  private final String restartCheck;

  public LockScript(RedisConfig config, String hashKey) {
    this.hashKey = hashKey;
    this.leaseMillis = config.store().lease().toMillis();
    this.graceMillis = Long.toString(config.grace().toMillis());
    this.restartCheck = config.url().restartCheck() ? "check" : "skip";
  }

  /**
   * Returns {@code EVAL} with the script's source if {@code withSource}, else {@code EVALSHA}.
   *
   * @param migrationRemaining how long the client knows that sessions of the format {@code baton/1}
   *     can be valid. A join restores it
   */
  public RespCommand encode(Batch batch, boolean withSource, Duration migrationRemaining) {
    RespCommand call =
        withSource
            ? new RespCommand(RespCommand.Name.EVAL).add(SOURCE)
            : new RespCommand(RespCommand.Name.EVALSHA).add(SHA);
    String kind =
        switch (batch.kind()) {
          case JOIN -> "join";
          case HEARTBEAT -> "heartbeat";
          case WORK -> "work";
        };
    call.add(1).add(hashKey).add(kind).add(batch.sessionId()).add(batch.number());
    call.add(batch.acknowledgedNumber()).add(batch.epoch().id()).add(restartCheck);
    if (batch.kind() != Batch.Kind.WORK) {
      call.add(batch.wallClockMillis()).add(batch.viewVersion());
    }
    if (batch.kind() == Batch.Kind.JOIN) {
      call.add(batch.epoch().generation()).add(leaseMillis).add(graceMillis);
      call.add(ProcessId.current().toString()).add(batch.highestToken());
      call.add(batch.holdsLocks() ? "holding" : "empty").add(migrationRemaining.toMillis());
    }
    for (Command command : batch.commands()) {
      appendCommand(call, command, batch.sessionId());
    }
    return call;
  }

  /** Each command is three arguments: an opcode, the hash field that it reads, and an operand. */
  private static RespCommand appendCommand(RespCommand call, Command command, String sessionId) {
    return switch (command) {
      case Command.Acquire acquire ->
          call.add(acquire.request().queues() ? "wait" : "try")
              .add(getLockField(acquire))
              .add(formatRequest(acquire, sessionId));
      case Command.Release release ->
          call.add("release")
              .add(getLockField(release))
              .add(" " + sessionId + "/" + release.requestId() + " ");
      case Command.Reclaim reclaim ->
          appendGrant(call.add("reclaim"), reclaim, sessionId, reclaim.firstToken());
      case Command.UpdateToken update ->
          appendGrant(call.add("update_token"), update, sessionId, update.firstToken());
      case Command.AcknowledgeRevocation(long requestId) ->
          call.add("acknowledge").add("").add(requestId);
      case Command.Report(boolean wasAdmitted, List<String> view) ->
          call.add("report")
              .add("")
              .add(
                  (wasAdmitted ? ViewDecoder.ADMITTED : ViewDecoder.PENDING)
                      + " "
                      + formatIds(view));
      case Command.EndGrace _ -> call.add("end_grace").add("").add("");
      case Command.Admit(List<String> ids) -> call.add("admit").add("").add(formatIds(ids));
      case Command.RestoreRecord(String name, VersionedRecord record, Duration retention) ->
          appendRecord(call.add("restore"), name, record, retention);
      case Command.EvictSession(String overdueId, long sequence) ->
          call.add("evict").add("session:" + overdueId).add(sequence);
      case Command.RemoveSession(String endedId) ->
          call.add("evict").add("session:" + endedId).add("own");
      case Command.CloseSession(boolean isEmpty) ->
          call.add("close").add("").add(isEmpty ? "empty" : "holding");
      case Command.Query(StoreQuery<?> query) -> appendQuery(call, query);
      case Command.Extension<?> extension ->
          appendQuery(call, new StoreQuery.Inspect(((ShardLockState.Query) extension).name()));
    };
  }

  private static String getLockField(Command.RequestCommand command) {
    return LOCK_FIELD_PREFIX + command.request().name();
  }

  /**
   * Returns an entry from its token count on. The script keeps any details after the last space.
   */
  private static String formatRequest(Command.RequestCommand command, String sessionId) {
    Request request = command.request();
    return request.tokens()
        + " "
        + request.mode()
        + " "
        + sessionId
        + "/"
        + command.requestId()
        + " ";
  }

  /** Tokens follow the clock in microseconds, so the token also gives the time of the grant. */
  private static RespCommand appendGrant(
      RespCommand call, Command.RequestCommand command, String sessionId, long firstToken) {
    return call.add(getLockField(command))
        .add(firstToken + " " + firstToken / 1000 + " " + formatRequest(command, sessionId));
  }

  private static RespCommand appendRecord(
      RespCommand call, String name, VersionedRecord record, Duration retention) {
    return call.add(getBucketField(name))
        .add(
            String.format(
                Locale.ROOT,
                "%019d %d %d %s\n%s",
                record.version(),
                record.age().toMillis(),
                retention.toMillis(),
                record.text(),
                name));
  }

  /** Sorted, so that the script recognizes equal views by comparing two strings. */
  private static String formatIds(List<String> sessionIds) {
    return sessionIds.stream().sorted().map(id -> id + " ").collect(joining());
  }

  private static RespCommand appendQuery(RespCommand call, StoreQuery<?> query) {
    return switch (query) {
      case StoreQuery.Inspect(String name) ->
          call.add("inspect").add(LOCK_FIELD_PREFIX + name).add("");
      case StoreQuery.ListLocks(String prefix, String cursor) ->
          call.add("list").add("").add(cursor + " " + LOCK_FIELD_PREFIX + escapeGlob(prefix) + "*");
      case StoreQuery.Revoke(String name, long token) ->
          call.add("revoke").add(LOCK_FIELD_PREFIX + name).add(token);
      case StoreQuery.ReadRecord(String name) ->
          call.add("read").add(getBucketField(name)).add(name);
      case StoreQuery.WriteRecord(String name, long version, String text, Duration retention) ->
          appendRecord(
              call.add("write"),
              name,
              new VersionedRecord(version, text, Duration.ZERO),
              retention);
    };
  }

  private static String escapeGlob(String text) {
    return text.replaceAll("[*?\\[\\]\\\\]", "\\\\$0");
  }

  private static String getBucketField(String recordName) {
    return "records:" + Math.floorMod(recordName.hashCode(), RECORD_BUCKET_COUNT);
  }
}
