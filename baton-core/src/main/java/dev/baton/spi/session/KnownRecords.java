package dev.baton.spi.session;

import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Optional;
import java.util.SequencedMap;

/** The records that a client has read or written, which it restores in each new epoch. */
final class KnownRecords {
  private static final int MAX_RECORD_COUNT = 10_000;

  /** A read does not return the retention. This is the shortest one that a job uses. */
  private static final Duration DEFAULT_RETENTION = Duration.ofDays(35);

  private record Entry(long version, String text, long writtenAtNanos, Duration retention) {}

  /** The least recently used record is first. */
  private final SequencedMap<String, Entry> entries = new LinkedHashMap<>();

  /** Remembers the record that {@code query} has read or written, if any. */
  void recordResult(StoreQuery<?> query, Object result, long nowNanos) {
    if (query instanceof StoreQuery.WriteRecord write && result.equals(true)) {
      put(write.name(), new Entry(write.version(), write.text(), nowNanos, write.retention()));
    } else if (query instanceof StoreQuery.ReadRecord(String name)
        && result instanceof Optional<?> optional
        && optional.orElse(null) instanceof VersionedRecord(long version, String text, var age)) {
      put(name, new Entry(version, text, nowNanos - age.toNanos(), age.plus(DEFAULT_RETENTION)));
    }
  }

  List<Command> createRestores(long nowNanos) {
    List<Command> restores = new ArrayList<>();
    entries.forEach((name, entry) -> {
      Duration age = Duration.ofNanos(nowNanos - entry.writtenAtNanos());
      if (age.compareTo(entry.retention()) < 0) {
        VersionedRecord record = new VersionedRecord(entry.version(), entry.text(), age);
        restores.add(new Command.RestoreRecord(name, record, entry.retention()));
      }
    });
    return restores;
  }

  private void put(String name, Entry entry) {
    Entry known = entries.get(name);
    entries.putLast(name, known == null || entry.version() > known.version() ? entry : known);
    if (entries.size() > MAX_RECORD_COUNT) {
      entries.pollFirstEntry();
    }
  }
}
