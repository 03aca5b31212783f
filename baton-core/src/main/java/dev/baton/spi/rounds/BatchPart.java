package dev.baton.spi.rounds;

import dev.baton.spi.StoreQuery;
import dev.baton.spi.session.Command;
import java.util.ArrayList;
import java.util.List;

/**
 * The commands of a work batch that one call of {@link BatchLink#execute} executes.
 *
 * @param indexes the index of each command in the batch
 */
record BatchPart(List<Command> commands, List<Integer> indexes) {
  static final BatchPart EMPTY = new BatchPart(List.of(), List.of());

  private BatchPart() {
    this(new ArrayList<>(), new ArrayList<>());
  }

  /**
   * Returns the commands that need a call of their own, then all restores, all request commands,
   * all inspects, and last {@code CloseSession}.
   *
   * @param isolatesInspects whether each inspect gets its own call, so that it fails alone
   */
  static List<BatchPart> splitCommands(List<Command> commands, boolean isolatesInspects) {
    List<BatchPart> parts = new ArrayList<>();
    List<BatchPart> lastParts = new ArrayList<>();
    BatchPart restores = new BatchPart();
    BatchPart changes = new BatchPart();
    BatchPart inspects = new BatchPart();
    for (int index = 0; index < commands.size(); index++) {
      Command command = commands.get(index);
      BatchPart part =
          switch (command) {
            case Command.RequestCommand _ -> changes;
            case Command.RestoreRecord _ -> restores;
            case Command.Query(StoreQuery.Inspect _) ->
                isolatesInspects ? addPart(lastParts) : inspects;
            case Command.CloseSession _ -> addPart(lastParts);
            default -> addPart(parts);
          };
      part.commands.add(command);
      part.indexes.add(index);
    }
    parts.addAll(List.of(restores, changes, inspects));
    parts.addAll(lastParts);
    parts.removeIf(part -> part.commands.isEmpty());
    return parts;
  }

  boolean isQuery() {
    return !commands.isEmpty() && commands.getFirst() instanceof Command.Query;
  }

  private static BatchPart addPart(List<BatchPart> parts) {
    parts.add(new BatchPart());
    return parts.getLast();
  }
}
