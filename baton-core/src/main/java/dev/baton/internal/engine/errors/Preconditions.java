package dev.baton.internal.engine.errors;

import dev.baton.spi.Mode;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** Validates the arguments of API methods. */
public final class Preconditions {
  private static final int MAX_NAME_BYTES = 1024;
  private static final int MAX_NAME_COUNT = 1000;
  private static final int MAX_CAPACITY = 1_000_000;

  /** Every store reads all holders of a semaphore to admit one more. */
  private static final int MAX_HOLDER_COUNT = 2000;

  private Preconditions() {}

  public static String validateName(String name) {
    if (name == null || name.isEmpty()) {
      throw new IllegalArgumentException("A lock name must not be null or empty");
    }
    long byteCount = 0;
    for (int index = 0; index < name.length(); ) {
      int codePoint = name.codePointAt(index);
      if (codePoint >= Character.MIN_SURROGATE && codePoint <= Character.MAX_SURROGATE) {
        // UTF-8 would encode it as "?", so two different names would share a lock.
        throw new IllegalArgumentException(
            "A lock name must be valid UTF-16, but has an unpaired surrogate at index " + index);
      }
      byteCount += codePoint < 0x80 ? 1 : codePoint < 0x800 ? 2 : codePoint < 0x10000 ? 3 : 4;
      index += Character.charCount(codePoint);
    }
    if (byteCount > MAX_NAME_BYTES) {
      throw new IllegalArgumentException(
          "A lock name must be at most 1,024 bytes in UTF-8, but has %d. Use a hash of the name instead."
              .formatted(byteCount));
    }
    return name;
  }

  /** Returns the names sorted and without duplicates. */
  public static List<String> validateNames(Collection<String> names) {
    if (requireArgument("names", names).size() == 1) {
      return List.of(validateName(names.iterator().next()));
    }
    SortedSet<String> sorted = new TreeSet<>();
    for (String name : names) {
      if (sorted.add(validateName(name)) && sorted.size() > MAX_NAME_COUNT) {
        throw new IllegalArgumentException(
            "At most 1,000 names can be locked together, but %d were given. Lock one name that covers them."
                .formatted(names.size()));
      }
    }
    if (sorted.isEmpty()) {
      throw new IllegalArgumentException("names must contain at least one name, but is empty");
    }
    return List.copyOf(sorted);
  }

  public static Mode validatePermits(int count, int capacity) {
    if (capacity < 1 || capacity > MAX_CAPACITY) {
      throw new IllegalArgumentException(
          "capacity must be between 1 and 1,000,000, but was " + capacity);
    }
    if (count < 1 || count > capacity) {
      throw new IllegalArgumentException(
          "count must be between 1 and capacity (%d), but was %d".formatted(capacity, count));
    }
    if (capacity / count > MAX_HOLDER_COUNT) {
      throw new IllegalArgumentException(
          "A semaphore can have at most 2,000 holders, but %d of %d permits would allow %d. Spread them over several names."
              .formatted(count, capacity, capacity / count));
    }
    return Mode.permits(count, capacity);
  }

  /** Returns {@code wait} in nanoseconds, saturated at {@link Long#MAX_VALUE}. */
  public static long validateWait(Duration wait) {
    if (wait == null || wait.isNegative()) {
      throw new IllegalArgumentException("wait must be zero or more, but is " + wait);
    }
    return TimeUnit.NANOSECONDS.convert(wait);
  }

  public static <T> T requireArgument(String parameter, @Nullable T value) {
    if (value == null) {
      throw new IllegalArgumentException(parameter + " must not be null");
    }
    return value;
  }
}
