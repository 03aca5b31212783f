package dev.baton.spi.session;

import static java.util.stream.Collectors.joining;

import dev.baton.StoreUnavailableException;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Escaper;
import java.time.Duration;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The log messages and exceptions that tell a user why a store does not grant locks yet. */
final class RecoveryMessages {
  private static final int MAX_LISTED_MEMBERS = 10;

  private final Supplier<String> storeName;
  private final Duration grace;
  private final Duration heartbeatInterval;

  RecoveryMessages(Supplier<String> storeName, Duration grace, Duration heartbeatInterval) {
    this.storeName = storeName;
    this.grace = grace;
    this.heartbeatInterval = heartbeatInterval;
  }

  String describeGraceStart(boolean isConnecting) {
    return "%s is new, has restarted, has been promoted or has lost data, so it grants no locks for up to %s while holders reclaim theirs.%s"
        .formatted(
            storeName.get(),
            Durations.format(grace),
            isConnecting
                ? " On an ephemeral server, ?grace=0 in the URL (baton.grace=0 in Spring Boot) skips this wait."
                : "");
  }

  /** Returns null if {@code recovery} waits for no particular member. */
  @Nullable String describeAwaitedMembers(Recovery recovery) {
    List<String> members = recovery.getAwaitedMembers();
    if (members.isEmpty()) {
      return null;
    }
    String names =
        members.stream().limit(MAX_LISTED_MEMBERS).map(Escaper::quote).collect(joining(", "));
    return recovery.isInGrace()
        ? "%s waits up to %s for these clients to reclaim their locks: %s."
            .formatted(storeName.get(), Durations.format(grace), names)
        : "%s grants locks to this client when one of these clients has admitted it, or their sessions have expired: %s."
            .formatted(storeName.get(), names);
  }

  StoreUnavailableException createOutage(Recovery recovery, long nowNanos) {
    Duration retryDelay =
        recovery.isInGrace() ? recovery.getMaxGraceRemaining(nowNanos) : heartbeatInterval;
    String message =
        recovery.isInGrace()
            ? "%s is new or has lost data, and grants nothing for up to %s so that holders can reclaim their locks. Try again then."
                .formatted(storeName.get(), Durations.format(retryDelay))
            : storeName.get() + " does not grant locks to this client yet.";
    String awaited = describeAwaitedMembers(recovery);
    return new StoreUnavailableException(
        awaited == null ? message : message + " " + awaited, retryDelay, null);
  }
}
