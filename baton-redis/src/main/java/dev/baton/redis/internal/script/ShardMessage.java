package dev.baton.redis.internal.script;

import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A message that the lock script publishes. A later heartbeat makes up for a lost one. */
public sealed interface ShardMessage {
  /** Returns the channels on which the shard {@code key} publishes to one client. */
  static List<String> getChannels(String key, String clientId) {
    return List.of(key + ":client:" + clientId, key + ":all");
  }

  /** Returns empty for any other text that was published to a channel. */
  static Optional<ShardMessage> parse(String text) {
    return switch (text) {
      case "heartbeat" -> Optional.of(Notification.HEARTBEAT);
      case "removal" -> Optional.of(Notification.REMOVAL);
      default -> Grant.parse(text);
    };
  }

  /** Asks the client for a heartbeat, whose reply has the change. */
  enum Notification implements ShardMessage {
    /** Callers wait for this client: in a recovery, for an admission, or for remaining grants. */
    HEARTBEAT,
    /** A member has been removed. Until all views omit it, a recovery would wait for it. */
    REMOVAL
  }

  /**
   * A waiting request has been granted.
   *
   * @param sequenceNumber numbers the session's grant messages in this epoch, from 1
   */
  record Grant(String epoch, long sequenceNumber, String sessionId, long requestId, long firstToken)
      implements ShardMessage {
    private static final Pattern FORMAT =
        Pattern.compile("(\\S+) (\\d{1,18}) ([^/]+)/(\\d{1,18}) (\\d{1,18})");

    private static Optional<ShardMessage> parse(String text) {
      Matcher matcher = FORMAT.matcher(text);
      return matcher.matches()
          ? Optional.of(
              new Grant(
                  matcher.group(1),
                  Long.parseLong(matcher.group(2)),
                  matcher.group(3),
                  Long.parseLong(matcher.group(4)),
                  Long.parseLong(matcher.group(5))))
          : Optional.empty();
    }
  }
}
