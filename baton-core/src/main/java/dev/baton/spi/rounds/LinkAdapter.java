package dev.baton.spi.rounds;

import dev.baton.Holder;
import dev.baton.spi.StoreQuery;
import dev.baton.spi.session.Batch;
import dev.baton.spi.session.BatchResult;
import dev.baton.spi.session.BatchResult.Status;
import dev.baton.spi.session.Command;
import dev.baton.spi.session.CommandResult;
import dev.baton.spi.session.Epoch;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;

/** Presents a {@link Link} as a {@link BatchLink} whose only epoch is {@link Epoch#PERMANENT}. */
record LinkAdapter(Link link, Backend backend) implements BatchLink {

  @Override
  public BatchResult join(Batch batch) throws Exception {
    Duration lease = link.join(batch.sessionId());
    return new BatchResult.Joined(Epoch.PERMANENT, lease, 0, Status.of(batch.createdAtNanos()));
  }

  @Override
  public BatchResult renew(Batch batch, Link.EventListener listener) throws Exception {
    link.renew(batch.sessionId(), listener);
    return new BatchResult.Applied(List.of(), false, Status.of(batch.createdAtNanos()));
  }

  @Override
  public BatchResult execute(Batch batch, List<Command> commands, Link.EventListener listener)
      throws Exception {
    List<CommandResult> results =
        switch (commands.getFirst()) {
          case Command.Acquire _, Command.Release _ -> applyChanges(batch, commands, listener);
          case Command.Query(StoreQuery.Inspect _) when commands.size() > 1 ->
              inspectLocks(commands);
          case Command.Query(var query) -> List.of(runQuery(() -> executeQuery(query)));
          case Command.RemoveSession(String sessionId) -> removeSession(sessionId);
          case Command.CloseSession _ -> removeSession(batch.sessionId());
          default -> throw new IllegalArgumentException("A Link cannot execute " + commands);
        };
    return new BatchResult.Applied(results, false, null);
  }

  @Override
  public void poll(String sessionId, Link.EventListener listener) throws Exception {
    link.poll(sessionId, listener);
  }

  @Override
  public Optional<Duration> pollPause(int waiterCount, Duration idleTime) {
    return link.pollPause(waiterCount, idleTime);
  }

  @Override
  public boolean runMaintenance(String sessionId, Link.EventListener listener) throws Exception {
    return link.runMaintenance(sessionId, listener);
  }

  @Override
  public void abort() {
    link.abort();
  }

  @Override
  public void close() throws Exception {
    link.close();
  }

  /** The listener receives the grants and rejections, on which NOT_GRANTED then has no effect. */
  private List<CommandResult> applyChanges(
      Batch batch, List<Command> commands, Link.EventListener listener) throws Exception {
    List<Link.Change> changes = new ArrayList<>(commands.size());
    List<CommandResult> results = new ArrayList<>(commands.size());
    for (Command command : commands) {
      Command.RequestCommand change = (Command.RequestCommand) command;
      boolean isAcquire = change instanceof Command.Acquire;
      changes.add(new Link.Change(change.requestId(), change.request(), isAcquire));
      results.add(isAcquire ? CommandResult.NOT_GRANTED : CommandResult.DONE);
    }
    link.apply(batch.sessionId(), changes, listener);
    return results;
  }

  private List<CommandResult> inspectLocks(List<Command> commands) throws Exception {
    List<String> names =
        commands.stream()
            .map(command -> ((StoreQuery.Inspect) ((Command.Query) command).query()).name())
            .toList();
    Map<String, List<Holder>> holders = link.inspect(Set.copyOf(names));
    return names.stream()
        .<CommandResult>map(name -> new CommandResult.Value(holders.getOrDefault(name, List.of())))
        .toList();
  }

  private CommandResult runQuery(Callable<Object> query) throws Exception {
    try {
      return new CommandResult.Value(query.call());
    } catch (IllegalStateException failure) {
      return new CommandResult.Failed(backend.translateFailure(failure));
    }
  }

  private Object executeQuery(StoreQuery<?> query) throws Exception {
    return switch (query) {
      case StoreQuery.Inspect(String name) ->
          link.inspect(Set.of(name)).getOrDefault(name, List.of());
      case StoreQuery.ListLocks(String prefix, String cursor) -> link.list(prefix, cursor);
      case StoreQuery.Revoke(String name, long token) -> link.revoke(name, token);
      case StoreQuery.ReadRecord(String name) -> link.readRecord(name);
      case StoreQuery.WriteRecord write ->
          link.writeRecord(write.name(), write.version(), write.text(), write.retention());
    };
  }

  private List<CommandResult> removeSession(String sessionId) throws Exception {
    link.removeSession(sessionId);
    return List.of(CommandResult.DONE);
  }
}
