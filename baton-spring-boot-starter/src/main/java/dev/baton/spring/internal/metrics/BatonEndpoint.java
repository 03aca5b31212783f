package dev.baton.spring.internal.metrics;

import dev.baton.Baton;
import dev.baton.Snapshot;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.boot.actuate.endpoint.OperationResponseBody;
import org.springframework.boot.actuate.endpoint.annotation.Endpoint;
import org.springframework.boot.actuate.endpoint.annotation.ReadOperation;
import org.springframework.lang.Nullable;

/** This node's oldest holders and waiters, and its elections. */
@Endpoint(id = "baton")
public final class BatonEndpoint {
  private static final int MAX_ROWS = 100;

  /** The counts are totals. Each list has at most {@code MAX_ROWS} entries. */
  public record Locks(
      int holderCount,
      int waiterCount,
      int electionCount,
      List<HolderRow> holders,
      List<WaiterRow> waiters,
      List<ElectionRow> elections)
      implements OperationResponseBody {}

  /** {@code stack} is the current stack trace of the thread that acquired the lock. */
  public record HolderRow(
      String name, long token, long ageMillis, String thread, List<String> stack) {}

  public record WaiterRow(String name, String thread, long waitedMillis) {}

  /** {@code leader} is whether this node leads. */
  public record ElectionRow(String name, boolean leader) {}

  private final Baton baton;

  public BatonEndpoint(Baton baton) {
    this.baton = baton;
  }

  // Boot 3.5 takes only Spring's own annotation to mean "optional".
  @ReadOperation
  public Locks getLocks(@Nullable Boolean stacks) {
    Snapshot snapshot = baton.snapshot();
    boolean withStacks = stacks == null || stacks;
    return new Locks(
        snapshot.holders().size(),
        snapshot.waiters().size(),
        snapshot.elections().size(),
        snapshot.holders().stream()
            .limit(MAX_ROWS)
            .map(held -> toHolderRow(held, withStacks))
            .toList(),
        snapshot.waiters().stream()
            .limit(MAX_ROWS)
            .map(waiter ->
                new WaiterRow(waiter.name(), waiter.thread().getName(), waiter.waited().toMillis()))
            .toList(),
        snapshot.elections().stream()
            .limit(MAX_ROWS)
            .map(election -> new ElectionRow(election.name(), election.isLeader()))
            .toList());
  }

  private static HolderRow toHolderRow(Snapshot.Held held, boolean withStack) {
    List<String> stack =
        withStack
            ? Stream.of(held.thread().getStackTrace()).map(String::valueOf).toList()
            : List.of();
    return new HolderRow(
        held.name(), held.token(), held.age().toMillis(), held.thread().getName(), stack);
  }
}
