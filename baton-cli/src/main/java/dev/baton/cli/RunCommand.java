package dev.baton.cli;

import dev.baton.Baton;
import dev.baton.Lease;
import dev.baton.LockInterruptedException;
import dev.baton.Locker;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;
import picocli.CommandLine.Spec;

@Command(
    name = "run",
    customSynopsis = "baton run [OPTIONS] NAME -- COMMAND...",
    description = "Runs a command under a lock, with the lock's token in BATON_TOKEN.",
    footer =
        "Exits as the command did, or with 75 if the lock is busy, 76 if it was lost, 69 if the"
            + " store is unavailable and 64 for invalid usage.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class RunCommand implements Callable<Integer> {
  private static final Pattern PERMITS = Pattern.compile("(?i)(\\d{1,9}) *of *(\\d{1,9})");

  @ParentCommand private Main main;
  @Spec private CommandSpec spec;

  @Option(
      names = "--wait",
      paramLabel = "TIME",
      description = "How long to wait for the lock, such as 30s. Default: 0.")
  private String wait = "0";

  @Option(names = "--read", description = "Shares the lock with other readers.")
  private boolean read;

  @Option(
      names = "--permits",
      paramLabel = "NofM",
      description = "Takes N permits of a semaphore that has M, as in 1of10.")
  private @Nullable String permits;

  @Parameters(index = "0", paramLabel = "NAME", description = "The lock.")
  private String name;

  @Parameters(
      index = "1..*",
      arity = "1..*",
      paramLabel = "COMMAND",
      description = "The program and its arguments. No shell reads them.")
  private List<String> commandWords;

  @Override
  public Integer call() throws IOException {
    List<String> command = parseCommand();
    Duration waitTimeout = ArgumentValidator.parseDuration("--wait", wait);
    UnaryOperator<Locker> mode = parseMode();
    try (Supervisor supervisor = Supervisor.open()) {
      try (Baton baton = main.connect();
          Lease lease = mode.apply(baton.on(name)).acquire(waitTimeout)) {
        return supervisor.runCommand(command, lease);
      } catch (LockInterruptedException _) {
        return supervisor.getEarlyExitCode();
      }
    }
  }

  /** Requires "--". Otherwise, with NAME omitted, the first argument would run as the command. */
  private List<String> parseCommand() {
    List<String> arguments = spec.commandLine().getParseResult().originalArgs();
    int commandIndex = arguments.size() - commandWords.size();
    if (arguments.get(commandIndex - 1).equals("--")) {
      return commandWords;
    }
    // As in: run -- -name -- command
    if (commandWords.size() > 1 && commandWords.getFirst().equals("--")) {
      return commandWords.subList(1, commandWords.size());
    }
    throw new IllegalArgumentException(
        "Put -- between one lock name and the command, as in: baton run NAME -- COMMAND");
  }

  private UnaryOperator<Locker> parseMode() {
    if (permits == null) {
      return read ? Locker::read : UnaryOperator.identity();
    }
    if (read) {
      throw new IllegalArgumentException("Give --read or --permits, but not both");
    }
    Matcher parts = PERMITS.matcher(permits.strip());
    if (!parts.matches()) {
      throw new IllegalArgumentException("--permits must be a count and a capacity, such as 1of10");
    }
    return lock -> lock.permits(Integer.parseInt(parts.group(1)), Integer.parseInt(parts.group(2)));
  }
}
