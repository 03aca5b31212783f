package dev.baton.cli;

import static java.util.stream.Collectors.joining;

import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.MissingParameterException;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import picocli.CommandLine.OverwrittenOptionException;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.UnmatchedArgumentException;

/**
 * Replaces picocli's messages, which quote arguments: any argument may be a URL with a password.
 */
final class UsageErrors {
  private static final Pattern OPTION = Pattern.compile("--[A-Za-z-]+(?==|$)");

  private UsageErrors() {}

  static int reportError(ParameterException error) {
    CommandSpec command = error.getCommandLine().getCommandSpec();
    return ExitCodes.reportFailure(
        ExitCodes.USAGE,
        "%s. See %s --help.".formatted(describeError(error, command), command.qualifiedName()));
  }

  private static String describeError(ParameterException error, CommandSpec command) {
    if (error instanceof MissingParameterException missing) {
      return missing.getMissing().stream()
          .map(UsageErrors::getName)
          .collect(joining(" and ", "No value is given for ", ""));
    }
    if (error instanceof OverwrittenOptionException duplicate) {
      return getName(duplicate.getOverwritten()) + " is given twice";
    }
    if (error instanceof UnmatchedArgumentException unmatched
        && !unmatched.getUnmatched().isEmpty()) {
      Matcher option = OPTION.matcher(unmatched.getUnmatched().getFirst());
      if (option.lookingAt()) {
        return "There is no option " + option.group();
      }
    }
    if (error.getArgSpec() != null) {
      return getName(error.getArgSpec()) + " does not take that value";
    }
    return command.subcommands().isEmpty()
        ? "There is an unknown option or an argument too many"
        : "Choose one of the subcommands " + String.join(", ", command.subcommands().keySet());
  }

  private static String getName(ArgSpec argument) {
    return argument instanceof OptionSpec option ? option.longestName() : argument.paramLabel();
  }
}
