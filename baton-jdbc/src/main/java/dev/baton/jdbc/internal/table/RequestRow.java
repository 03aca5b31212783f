package dev.baton.jdbc.internal.table;

import dev.baton.spi.Mode;

/**
 * A row of {@code baton_requests}. Times are microseconds on the database's clock.
 *
 * @param position 0 for one holder, negative for the other holders, and positive for the waiters
 * @param firstToken 0 while the request waits
 * @param waitMicros the time from the request to its grant
 * @param requestCount at position 0, the number of the name's rows, and otherwise 1
 */
public record RequestRow(
    String name,
    long position,
    long ownerId,
    long requestId,
    Mode mode,
    int tokenCount,
    long firstToken,
    long requestedAtMicros,
    long waitMicros,
    Notification notification,
    int requestCount) {

  /** What the owner's next poll must report. The ordinal is stored. */
  public enum Notification {
    NONE,
    GRANT,
    REVOCATION
  }

  /** Returns the only row of {@code name}. */
  public static RequestRow createHead(
      String name,
      long ownerId,
      long requestId,
      Mode mode,
      int tokenCount,
      long firstToken,
      long nowMicros) {
    return new RequestRow(
        name,
        0,
        ownerId,
        requestId,
        mode,
        tokenCount,
        firstToken,
        nowMicros,
        0,
        Notification.NONE,
        1);
  }

  public boolean isGranted() {
    return firstToken != 0;
  }

  public boolean hasToken(long token) {
    return isGranted() && token >= firstToken && token - firstToken < tokenCount;
  }

  public RequestRow withGrant(
      long newFirstToken, long newWaitMicros, Notification newNotification) {
    return new RequestRow(
        name,
        position,
        ownerId,
        requestId,
        mode,
        tokenCount,
        newFirstToken,
        requestedAtMicros,
        newWaitMicros,
        newNotification,
        requestCount);
  }

  public RequestRow withPosition(long newPosition, int newRequestCount) {
    return new RequestRow(
        name,
        newPosition,
        ownerId,
        requestId,
        mode,
        tokenCount,
        firstToken,
        requestedAtMicros,
        waitMicros,
        notification,
        newRequestCount);
  }
}
