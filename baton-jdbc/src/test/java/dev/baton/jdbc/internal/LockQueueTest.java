package dev.baton.jdbc.internal;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.jdbc.internal.table.RequestRow;
import dev.baton.jdbc.internal.table.RequestRow.Notification;
import dev.baton.spi.GrantQueue;
import dev.baton.spi.Mode;
import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class LockQueueTest {
  private static final long OWNER_ID = 7;
  private static final List<Mode> MODES =
      List.of(
          Mode.EXCLUSIVE, Mode.READ, Mode.permits(1, 9), Mode.permits(4, 9), Mode.permits(1, 5));

  private final NavigableMap<Long, RequestRow> table = new TreeMap<>();
  private int partialReadCount;

  @Test
  void waitersThatAreGrantedTogetherShareQueuePosition() {
    assertThat(findPositions("exclusive", "exclusive", "exclusive")).containsExactly(1, 2, 3);
    assertThat(findPositions("read", "read", "exclusive", "read")).containsExactly(1, 1, 2, 3);
    assertThat(findPositions("2of4", "2of4", "1of4", "3of4")).containsExactly(1, 1, 2, 2);
  }

  @Test
  void windowOfQueueGivesSameResultAsWholeQueue() {
    Random random = new Random(1);
    GrantQueue<Long> expected = new GrantQueue<>();
    List<Long> openIds = new ArrayList<>();
    Mode mode = Mode.READ;
    for (long id = 1; id <= 20_000; id++) {
      mode = random.nextInt(10) == 0 ? MODES.get(random.nextInt(MODES.size())) : mode;
      if (random.nextInt(60) < openIds.size()) {
        List<Long> candidates = random.nextBoolean() ? expected.holders() : openIds;
        long releasedId = candidates.get(random.nextInt(candidates.size()));
        openIds.remove(releasedId);
        expected.release(releasedId);
        applyChange(createRow(releasedId, mode), false);
      } else {
        if (expected.findConflictingCapacity(mode) == 0) {
          openIds.add(id);
          expected.request(id, mode, true);
        }
        applyChange(createRow(id, mode), true);
      }

      assertThat(table.headMap(0L, true).values().stream().map(RequestRow::requestId).sorted())
          .isEqualTo(expected.holders().stream().sorted().toList());
      assertThat(table.tailMap(1L).values().stream().map(RequestRow::requestId))
          .isEqualTo(expected.waiters());
      assertThat(table.isEmpty() ? 0 : table.get(0L).requestCount()).isEqualTo(openIds.size());
    }
    assertThat(partialReadCount).isGreaterThan(10_000);
  }

  private void applyChange(RequestRow change, boolean isAcquire) {
    boolean isHeadNew = table.putIfAbsent(0L, change) == null;
    for (int windowSize = 2; ; windowSize *= 2) {
      List<RequestRow> window = readWindow(change.requestId(), windowSize);
      LockQueue queue =
          new LockQueue(
              window,
              isHeadNew,
              windowSize,
              Set.of(),
              row -> row.withGrant(1, 0, Notification.NONE));
      if (!isAcquire) {
        queue.removeRequest(OWNER_ID, change.requestId());
      } else if (queue.findConflictingCapacity(change.mode()) == 0) {
        queue.addRequest(change, true);
      }
      if (queue.isDecided()) {
        partialReadCount += window.size() < table.size() ? 1 : 0;
        List<RequestRow> written = new ArrayList<>();
        List<RequestRow> deleted = new ArrayList<>();
        queue.collectChanges(written, deleted);
        written.forEach(row -> table.put(row.position(), row));
        deleted.forEach(row -> table.remove(row.position()));
        return;
      }
    }
  }

  private List<RequestRow> readWindow(long requestId, int windowSize) {
    return Stream.of(
            Stream.of(table.get(0L), table.lastEntry().getValue()),
            table.headMap(0L).values().stream().limit(windowSize),
            table.tailMap(1L).values().stream().limit(windowSize),
            table.values().stream().filter(row -> row.requestId() == requestId))
        .flatMap(rows -> rows)
        .distinct()
        .toList();
  }

  private static RequestRow createRow(long requestId, Mode mode) {
    return RequestRow.createHead("name", OWNER_ID, requestId, mode, 1, 0, 0);
  }

  private static List<Integer> findPositions(String... modes) {
    List<RequestRow> waiters =
        IntStream.range(0, modes.length)
            .mapToObj(id -> createRow(id, Mode.parse(modes[id])))
            .toList();
    return waiters.stream()
        .map(waiter -> LockQueue.findQueuePosition(waiters, OWNER_ID, waiter.requestId()))
        .toList();
  }
}
