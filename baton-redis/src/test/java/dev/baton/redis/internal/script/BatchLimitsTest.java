package dev.baton.redis.internal.script;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.spi.Mode;
import dev.baton.spi.Request;
import dev.baton.spi.session.BatchLimit;
import dev.baton.spi.session.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class BatchLimitsTest {

  @Test
  void sharedLocksReduceBatchSize() {
    assertThat(getBatchSizes(130, i -> "one", Mode.READ)).containsExactly(64, 64, 2);
  }

  @Test
  void longNamesReduceBatchSize() {
    assertThat(getBatchSizes(130, i -> "name " + i, Mode.EXCLUSIVE)).containsExactly(128, 2);
    assertThat(getBatchSizes(130, i -> "%1024d".formatted(i), Mode.EXCLUSIVE))
        .containsExactly(64, 64, 2);
  }

  private static List<Integer> getBatchSizes(
      int requestCount, IntFunction<String> names, Mode mode) {
    List<Integer> sizes = new ArrayList<>();
    for (int index = 0; index < requestCount; index += sizes.getLast()) {
      BatchLimit limit = BatchLimits.newLimit(/* onCaller= */ false, /* reclaiming= */ false);
      sizes.add(
          (int)
              IntStream.range(index, requestCount)
                  .mapToObj(
                      id -> new Command.Acquire(id, new Request(names.apply(id), mode, 1, true)))
                  .limit(limit.maxCommands())
                  .takeWhile(limit.hasCapacityFor())
                  .count());
    }
    return sizes;
  }
}
