package dev.baton.redis.internal.transport;

import static java.util.Objects.requireNonNull;

import dev.baton.internal.support.Ticker;
import dev.baton.redis.internal.connection.RedisError;
import dev.baton.redis.internal.connection.RespCommand;
import dev.baton.redis.internal.connection.RespConnection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.TimeUnit;

/** A {@link Pipeline}'s socket and its calls in flight. The pipeline's lock guards it. */
final class PipelineConnection {
  private static final long SLOW_ROUND_TRIP_NANOS = TimeUnit.MICROSECONDS.toNanos(400);

  final RespConnection socket;
  final AddressConfirmer addressConfirmer;
  final Deque<ScriptCall> inFlight = new ArrayDeque<>();
  boolean writing;
  boolean reading;
  long lastSentAtNanos;

  /** Whether the script has run on it, which also shows that the server has it loaded. */
  volatile boolean hasReplied;

  /** The calls in flight that a reading of the {@link #addressConfirmer} precedes. */
  private final Queue<ScriptCall> callsWithReading = new ConcurrentLinkedQueue<>();

  private Duration currentTimeout;
  private long minRoundTripNanos = Long.MAX_VALUE / 2;

  PipelineConnection(
      RespConnection socket, AddressConfirmer addressConfirmer, Duration firstReplyTimeout) {
    this.socket = socket;
    this.addressConfirmer = addressConfirmer;
    this.currentTimeout = firstReplyTimeout;
  }

  /** Called without the lock, by the thread that has set {@link #writing}. */
  void send(List<ScriptCall> calls) throws IOException {
    boolean hasReading = false;
    for (ScriptCall call : calls) {
      if (!hasReading && call.needsAddressConfirmation()) {
        hasReading = true;
        callsWithReading.add(call);
        socket.write(addressConfirmer.encodeRead());
      }
      if (call.requiresAsking()) {
        socket.write(new RespCommand(RespCommand.Name.ASKING));
      }
      socket.write(call.encode(!hasReplied));
    }
    socket.flush();
  }

  /** Called without the lock, by the thread that has set {@link #reading}. */
  List<?> receive(ScriptCall call) throws IOException, RedisError {
    if (call.equals(callsWithReading.peek())) {
      callsWithReading.remove();
      try {
        addressConfirmer.handleReply(
            (List<?>) requireNonNull(socket.read()), call.getCreatedAtNanos());
      } catch (RedisError.Redirect _) {
        // The call's own reply follows, and shows whether its shard has moved too.
      }
    }
    Object reply = socket.read();
    // Anything but a list is the OK for an ASKING.
    return (List<?>) requireNonNull(reply instanceof List ? reply : socket.read());
  }

  /** See {@link ScriptCall#handleReply}. */
  long getLeaseStartNanos(ScriptCall call) {
    return call.needsAddressConfirmation()
        ? Ticker.min(call.getCreatedAtNanos(), addressConfirmer.getConfirmedAtNanos())
        : call.getCreatedAtNanos();
  }

  void recordReply(ScriptCall call, Duration replyTimeout) {
    // The minimum rises by up to 0.1% per reply, so that it follows a link that has become slow.
    long ceilingNanos = minRoundTripNanos + minRoundTripNanos / 1024;
    minRoundTripNanos = Math.min(ceilingNanos, Ticker.SYSTEM.nanoTime() - call.getCreatedAtNanos());
    hasReplied = true;
    currentTimeout = replyTimeout;
  }

  boolean isIdle() {
    return hasReplied && inFlight.isEmpty() && !reading && !writing;
  }

  boolean isOverdue() {
    ScriptCall oldest = inFlight.peek();
    return oldest != null
        && Ticker.SYSTEM.nanoTime() - oldest.getCreatedAtNanos() > currentTimeout.toNanos();
  }

  boolean isSlow() {
    return hasReplied && minRoundTripNanos > SLOW_ROUND_TRIP_NANOS;
  }
}
