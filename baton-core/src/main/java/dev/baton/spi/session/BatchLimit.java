package dev.baton.spi.session;

import java.util.function.Predicate;

/**
 * Selects the unsent commands that go into one batch.
 *
 * @param isEligible a command that fails this test is skipped, and stays unsent
 * @param hasCapacityFor called once for each eligible command, in order; the batch ends before the
 *     first that fails
 */
public record BatchLimit(
    int maxCommands, Predicate<Command> isEligible, Predicate<Command> hasCapacityFor) {
  public static final BatchLimit NO_COMMANDS = of(0);

  /** Selects the first {@code maxCommands} commands. */
  public static BatchLimit of(int maxCommands) {
    return new BatchLimit(maxCommands, _ -> true, _ -> true);
  }
}
