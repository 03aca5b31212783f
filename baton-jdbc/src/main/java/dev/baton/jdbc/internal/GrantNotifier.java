package dev.baton.jdbc.internal;

import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.jdbc.internal.table.RequestRow.Notification;
import dev.baton.jdbc.internal.table.RequestTable;
import dev.baton.spi.rounds.Link;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Delivers the grants and revocations that other clients have marked in a session's requests. One
 * poll covers all of the session's waiters. A mark usually disappears with its released request.
 */
final class GrantNotifier {
  private final JoinedSession session;
  private final PollScheduler scheduler;

  /** The grants whose marks were in the last poll, and need not be delivered again. */
  private Set<Long> deliveredRequestIds = new LinkedHashSet<>();

  GrantNotifier(JoinedSession session, PollScheduler scheduler) {
    this.session = session;
    this.scheduler = scheduler;
  }

  void pollNotifications(Link.EventListener listener) throws SQLException {
    Map<String, List<RequestRow>> waitersByName = new HashMap<>();
    List<RequestRow> notifications =
        session
            .tables
            .transactions()
            .runRead(() -> {
              for (String name : scheduler.getNamesToRead()) {
                waitersByName.put(
                    name, session.requests.deferReadFirstWaiters(name, PollScheduler.MAX_POSITION));
              }
              return session.requests.deferReadNotifications(session.ownerId);
            });
    scheduler.updatePositions(waitersByName, session.ownerId);
    deliverNotifications(notifications, listener);
  }

  void deliverNotifications(List<RequestRow> notifications, Link.EventListener listener) {
    Set<Long> grantedIds = new LinkedHashSet<>();
    for (RequestRow row : notifications) {
      scheduler.stopTracking(row.requestId());
      if (!deliveredRequestIds.contains(row.requestId())) {
        listener.granted(row.requestId(), row.firstToken());
      }
      if (row.notification() == Notification.REVOCATION) {
        listener.revoked(row.requestId());
      } else {
        grantedIds.add(row.requestId());
      }
    }
    deliveredRequestIds = grantedIds;
  }

  /** Clears a page of delivered marks, so that polls stay small. Returns whether more remain. */
  boolean clearNotifications() throws SQLException {
    List<Long> requestIds = deliveredRequestIds.stream().limit(RequestTable.PAGE_SIZE).toList();
    if (!requestIds.isEmpty()) {
      requestIds.forEach(deliveredRequestIds::remove);
      session
          .tables
          .transactions()
          .runVoidWrite(
              () -> session.requests.clearGrantNotifications(session.ownerId, requestIds));
    }
    return !deliveredRequestIds.isEmpty();
  }
}
