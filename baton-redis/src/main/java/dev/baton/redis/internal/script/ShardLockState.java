package dev.baton.redis.internal.script;

import dev.baton.Holder;
import dev.baton.spi.session.Command;
import java.util.List;

/**
 * The state of one lock in one shard.
 *
 * @param callerIsNext whether the session that sent the query is first in the lock's queue
 */
public record ShardLockState(List<Holder> holders, boolean callerIsNext) {

  /** Reads the state of the lock {@code name}. */
  public record Query(String name) implements Command.Extension<ShardLockState> {
    @Override
    public Class<ShardLockState> getResultType() {
      return ShardLockState.class;
    }
  }
}
