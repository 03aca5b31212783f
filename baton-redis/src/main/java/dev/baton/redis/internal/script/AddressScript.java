package dev.baton.redis.internal.script;

import dev.baton.internal.support.SharedConfirmation.Reading;
import dev.baton.redis.internal.config.Endpoint;
import dev.baton.redis.internal.config.RedisConfig;
import dev.baton.redis.internal.connection.RespCommand;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Encodes the calls of {@code address.lua} for one address, and decodes their replies. */
public final class AddressScript {
  private static final String SOURCE = Scripts.load("address.lua");
  private static final String SHA = Scripts.computeSha1(SOURCE);

  /**
   * The permission to probe.
   *
   * @param rejectionCount the server's {@code rejected_connections}, or -1 if it is unknown
   */
  public record Ticket(long number, long issuedMicros, long rejectionCount) {}

  /** A probe that has sent its confirmation, or whose connection the server has closed. */
  public record ProbeResult(Ticket ticket, boolean wasClosed) {}

  /**
   * The reply to a read.
   *
   * @param ticket null if another client has taken the current one
   */
  public record Reply(Reading reading, @Nullable Ticket ticket) {}

  private final String hashKey;
  private final String addressId;
  private final String restartCheck;

  public AddressScript(RedisConfig config, Endpoint endpoint) {
    this.hashKey = ShardKeys.of(config).getFirst();
    this.addressId =
        Scripts.computeSha1(config.url().resolveVia(endpoint).toString()).substring(0, 12);
    this.restartCheck = config.url().restartCheck() ? "check" : "skip";
  }

  /** Returns the call that a probe sends on its new connection. */
  public RespCommand encodeConfirm(Ticket ticket) {
    return startCall("confirm", ticket, /* withSource= */ true);
  }

  /** Returns the call that precedes a heartbeat. Without {@code ticketInterval}, it takes none. */
  public RespCommand encodeRead(
      @Nullable ProbeResult probe, @Nullable Duration ticketInterval, boolean withSource) {
    return startCall("read", probe == null ? new Ticket(0, 0, -1) : probe.ticket(), withSource)
        .add(probe != null && probe.wasClosed() ? probe.ticket().rejectionCount() : -1)
        .add(ticketInterval == null ? -1 : TimeUnit.MICROSECONDS.convert(ticketInterval));
  }

  /** Returns null if the shard's hash does not exist in the current format. */
  public static @Nullable Reply decodeRead(List<?> reply) {
    if (reply.isEmpty()) {
      return null;
    }
    long[] values = reply.stream().mapToLong(Long.class::cast).toArray();
    Reading reading = new Reading(values[0], values[1], values[2], values[3], values[4]);
    return new Reply(
        reading,
        values.length > 5
            ? new Ticket(reading.lastTicket() + 1, reading.nowMicros(), values[5])
            : null);
  }

  private RespCommand startCall(String action, Ticket ticket, boolean withSource) {
    RespCommand call =
        withSource
            ? new RespCommand(RespCommand.Name.EVAL).add(SOURCE)
            : new RespCommand(RespCommand.Name.EVALSHA).add(SHA);
    call.add(1).add(hashKey).add(action).add(addressId).add(restartCheck);
    return call.add(ticket.number()).add(ticket.issuedMicros());
  }
}
