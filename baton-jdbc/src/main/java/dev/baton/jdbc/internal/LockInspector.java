package dev.baton.jdbc.internal;

import static java.util.Comparator.comparingLong;
import static java.util.stream.Collectors.groupingBy;

import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.internal.support.ProcessId;
import dev.baton.jdbc.internal.table.OwnerTable.Header;
import dev.baton.jdbc.internal.table.OwnerTable.Marker;
import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.jdbc.internal.table.RequestTable;
import dev.baton.jdbc.internal.table.RequestTable.OwnedRequest;
import dev.baton.spi.LockStore;
import dev.baton.spi.session.Batch;
import java.sql.SQLException;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Map;

/** Reads the holders and waiters of locks, without locking any row. */
record LockInspector(JoinedSession session) {

  /** Returns the holders of each of {@code names}, in order. */
  List<List<Holder>> readHolders(Batch batch, List<String> names) throws SQLException {
    return readStates(batch, names, false).stream().map(LockState::holders).toList();
  }

  /** {@code cursor} is the last name of the previous page, or empty for the first page. */
  LockStore.Page listLocks(Batch batch, String prefix, String cursor) throws SQLException {
    List<String> names =
        session.tables.transactions().runRead(() -> session.requests.readNames(prefix, cursor));
    return new LockStore.Page(
        readStates(batch, names, true).stream()
            .filter(lock -> lock.holders().size() + lock.waiters() > 0)
            .toList(),
        names.size() < RequestTable.PAGE_SIZE ? "" : names.getLast());
  }

  private List<LockState> readStates(Batch batch, List<String> names, boolean includesWaiters)
      throws SQLException {
    JoinedSession.Verified<List<OwnedRequest>> result =
        session.runVerifiedRead(
            batch,
            Marker.REQUESTS,
            () ->
                names.isEmpty()
                    ? List.of()
                    : session.requests.deferReadWithOwners(names, includesWaiters));
    Map<String, List<OwnedRequest>> requestsByName =
        result.value().stream().collect(groupingBy(owned -> owned.request().name()));
    return names.stream()
        .map(name ->
            describeLock(name, requestsByName.getOrDefault(name, List.of()), result.header()))
        .toList();
  }

  private static LockState describeLock(String name, List<OwnedRequest> requests, Header header) {
    List<Holder> holders =
        requests.stream()
            .filter(owned -> owned.request().isGranted())
            .map(owned -> describeHolder(owned, header.nowMicros()))
            .sorted(comparingLong(Holder::token))
            .toList();
    return new LockState(name, holders, requests.size() - holders.size());
  }

  private static Holder describeHolder(OwnedRequest owned, long nowMicros) {
    RequestRow row = owned.request();
    ProcessId process = ProcessId.parse(owned.process());
    long ageMicros = Math.max(0, nowMicros - row.requestedAtMicros() - row.waitMicros());
    return new Holder(
        process.host(),
        process.pid(),
        row.mode().toString(),
        row.firstToken(),
        Duration.of(ageMicros, ChronoUnit.MICROS));
  }
}
