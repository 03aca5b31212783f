package dev.baton.cli;

import dev.baton.Baton;
import dev.baton.internal.support.Escaper;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(
    name = "break",
    description = "Revokes one grant. Its holder is notified before the next grant.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class BreakCommand implements Callable<Integer> {
  @ParentCommand private Main main;

  @Parameters(paramLabel = "NAME", description = "The lock.")
  private String name;

  @Option(
      names = "--token",
      paramLabel = "N",
      required = true,
      description = "The grant's token, as ls shows it.")
  private String token;

  @Override
  public Integer call() {
    long parsedToken = ArgumentValidator.parseNumber("--token", token);
    try (Baton baton = main.connect()) {
      return baton.breakLock(name, parsedToken)
          ? ExitCodes.OK
          : ExitCodes.reportFailure(
              ExitCodes.NO_SUCH_GRANT,
              "Lock %s has no grant with token %s, so nothing was changed. See baton ls."
                  .formatted(Escaper.quote(name), parsedToken));
    }
  }
}
