package dev.baton.internal.memory;

import dev.baton.internal.support.Ticker;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.VersionedRecord;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** The versioned records of a {@link MemoryServer}, which runs one command at a time. */
final class MemoryRecordTable {
  private record StoredRecord(long version, String text, long writtenAtNanos, Duration retention) {
    Duration getAge() {
      return Duration.ofNanos(Ticker.SYSTEM.nanoTime() - writtenAtNanos);
    }

    boolean hasExpired() {
      return getAge().compareTo(retention) >= 0;
    }
  }

  private final Map<String, StoredRecord> records = new HashMap<>();
  private int sweepThreshold = 16;

  Optional<VersionedRecord> read(String name) {
    return Optional.ofNullable(records.get(name))
        .filter(stored -> !stored.hasExpired())
        .map(stored -> new VersionedRecord(stored.version(), stored.text(), stored.getAge()));
  }

  boolean write(StoreQuery.WriteRecord write) {
    if (read(write.name()).filter(stored -> stored.version() > write.version()).isPresent()) {
      return false;
    }
    long nowNanos = Ticker.SYSTEM.nanoTime();
    records.put(
        write.name(), new StoredRecord(write.version(), write.text(), nowNanos, write.retention()));
    if (records.size() > sweepThreshold) {
      records.values().removeIf(StoredRecord::hasExpired);
      sweepThreshold = 2 * records.size();
    }
    return true;
  }
}
