package dev.baton.spi.rounds;

import dev.baton.spi.rounds.Round.Kind;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchLimit;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.SessionProtocol;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Decides which round runs next, and when. A due heartbeat has priority, but not twice in a row.
 * Work, poll and maintenance rounds rotate, so that none can starve. Not thread-safe.
 */
final class RoundScheduler {
  private final SessionProtocol protocol;
  private final RetryState retries;
  private final ContentionBackoff contention;
  private final BatchLinger linger = new BatchLinger();
  private final List<Kind> rotation =
      new ArrayList<>(List.of(Kind.WORK, Kind.POLL, Kind.MAINTENANCE));
  private Kind lastKind = Kind.JOIN;
  private long lastActivityAtNanos;
  private long lastPollAtNanos;
  private boolean pollRequested;
  private boolean maintenanceRequested;

  RoundScheduler(
      SessionProtocol protocol, RetryState retries, ContentionBackoff contention, long nowNanos) {
    this.protocol = protocol;
    this.retries = retries;
    this.contention = contention;
    this.lastActivityAtNanos = nowNanos;
    this.lastPollAtNanos = nowNanos;
  }

  void requestPoll() {
    pollRequested = true;
  }

  void requestMaintenance() {
    maintenanceRequested = true;
  }

  /** Resets the idle time that {@link Link#pollPause} receives. */
  void recordActivity(long nowNanos) {
    lastActivityAtNanos = nowNanos;
  }

  void recordPoll(long nowNanos) {
    lastPollAtNanos = nowNanos;
  }

  /** See {@link BatchLinger#recordResponse}. */
  void recordResponse(Batch batch, long nowNanos) {
    linger.recordResponse(batch, protocol.getUnsentCount(), nowNanos);
  }

  /** Starts the round that is due, if any. No batch may be in flight. */
  @Nullable Round pollRound(ServerLink link, long nowNanos) {
    if (contention.isActive()) {
      contention.retainUnsent(protocol.getUnsentCommands());
    }
    Kind kind = findDueKind(link, nowNanos);
    if (kind == null) {
      return null;
    }
    lastKind = kind;
    if (rotation.remove(kind)) {
      rotation.add(kind);
    }
    pollRequested &= kind != Kind.POLL;
    maintenanceRequested &= kind != Kind.MAINTENANCE;
    return new Round(
        kind,
        switch (kind) {
          case JOIN -> protocol.startBatch(Batch.Kind.JOIN, BatchLimit.NO_COMMANDS);
          case HEARTBEAT -> protocol.startBatch(Batch.Kind.HEARTBEAT, BatchLimit.NO_COMMANDS);
          case WORK -> protocol.startBatch(Batch.Kind.WORK, getWorkLimit(nowNanos));
          case POLL, MAINTENANCE -> protocol.startBatch(Batch.Kind.WORK, BatchLimit.NO_COMMANDS);
        });
  }

  long getNanosUntilRound(ServerLink link, long nowNanos) {
    if (protocol.isClosed()) {
      return protocol.getHeartbeatIntervalNanos();
    }
    return Math.min(
        protocol.getNanosUntilHeartbeat(),
        Math.min(getNanosUntilPoll(link, nowNanos), getNanosUntilWork(nowNanos)));
  }

  long getNanosUntilWork(long nowNanos) {
    if (!protocol.hasUnsent()) {
      return Long.MAX_VALUE;
    }
    if (contention.isActive()) {
      return contention.getNanosUntilEligible(protocol.getUnsentCommands(), nowNanos);
    }
    return protocol.isShuttingDown()
        ? 0
        : linger.getRemainingNanos(protocol.getUnsentCount(), nowNanos);
  }

  private @Nullable Kind findDueKind(ServerLink link, long nowNanos) {
    if (protocol.isClosed()) {
      return null;
    }
    if (!protocol.isJoined()) {
      return Kind.JOIN;
    }
    boolean heartbeatDue = protocol.getNanosUntilHeartbeat() <= 0;
    if (heartbeatDue && lastKind != Kind.HEARTBEAT) {
      return Kind.HEARTBEAT;
    }
    for (Kind kind : rotation) {
      boolean isDue =
          switch (kind) {
            case WORK -> getNanosUntilWork(nowNanos) <= 0;
            case POLL -> getNanosUntilPoll(link, nowNanos) <= 0;
            default -> maintenanceRequested && !protocol.isShuttingDown();
          };
      if (isDue) {
        return kind;
      }
    }
    return heartbeatDue ? Kind.HEARTBEAT : null;
  }

  private BatchLimit getWorkLimit(long nowNanos) {
    if (!contention.isActive()) {
      return BatchLimit.of(retries.getBatchSize());
    }
    Predicate<Command> isEligible = contention.selectGroup(protocol.getUnsentCommands(), nowNanos);
    return new BatchLimit(retries.getBatchSize(), isEligible, _ -> true);
  }

  private long getNanosUntilPoll(ServerLink link, long nowNanos) {
    if (pollRequested) {
      return 0;
    }
    if (!protocol.hasWaiters()) {
      return Long.MAX_VALUE;
    }
    Duration idleTime = Duration.ofNanos(Math.max(0, lastPollAtNanos - lastActivityAtNanos));
    return link.pollPause(protocol.getWaiterCount(), idleTime)
        .map(pause -> lastPollAtNanos + pause.toNanos() - nowNanos)
        .orElse(Long.MAX_VALUE);
  }
}
