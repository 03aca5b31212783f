package dev.baton.cli;

import dev.baton.Baton;
import dev.baton.BatonBuilder;
import java.time.Duration;
import java.util.Locale;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The entry point, with the options that all subcommands share. */
@Command(
    name = "baton",
    description = "Locks across machines.",
    subcommands = {RunCommand.class, ListCommand.class, BreakCommand.class})
public final class Main {
  private static final String DEFAULT_LEASE = "10s";
  private static final Duration MAX_WARN_AFTER = Duration.ofDays(365);

  @Option(
      names = "--url",
      paramLabel = "URL",
      scope = ScopeType.INHERIT,
      description = "The store: redis://HOST, zookeeper://HOST or a JDBC URL. Default: BATON_URL.")
  private @Nullable String url;

  @Option(
      names = "--namespace",
      paramLabel = "NAMESPACE",
      scope = ScopeType.INHERIT,
      description = "Only clients that share it share locks. Default: BATON_NAMESPACE, or baton.")
  private @Nullable String namespace;

  @Option(
      names = "--lease",
      paramLabel = "TIME",
      scope = ScopeType.INHERIT,
      description =
          "How long a dead holder keeps its lock. Default: BATON_LEASE, or " + DEFAULT_LEASE + ".")
  private @Nullable String lease;

  @Option(
      names = {"-h", "--help"},
      usageHelp = true,
      scope = ScopeType.INHERIT,
      description = "Shows this help.")
  boolean help;

  private Main() {}

  public static void main(String[] args) {
    // PostgreSQL's driver logs through java.util.logging. A configuration class that does nothing
    // leaves it without a handler, and avoids loading it.
    System.setProperty("java.util.logging.config.class", Object.class.getName());
    System.exit(execute(args));
  }

  private static int execute(String[] args) {
    try {
      for (int index = 0; index < args.length; index++) {
        ArgumentValidator.requireDecoded("Argument " + (index + 1), args[index]);
      }
    } catch (IllegalArgumentException e) {
      return ExitCodes.reportFailure(e);
    }
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setOptionsCaseInsensitive(true)
        .setSubcommandsCaseInsensitive(true)
        .setParameterExceptionHandler((error, _) -> UsageErrors.reportError(error))
        .setExecutionExceptionHandler((failure, _, _) -> ExitCodes.reportFailure(failure))
        .execute(args);
  }

  private Duration parseLease() {
    return ArgumentValidator.parseDuration(
        "--lease or BATON_LEASE", readSetting(lease, "BATON_LEASE").orElse(DEFAULT_LEASE));
  }

  Baton connect() {
    String storeUrl =
        readSetting(url, "BATON_URL")
            .orElseThrow(() ->
                new IllegalArgumentException(
                    "No store is set. Give --url or set BATON_URL, as in"
                        + " redis://localhost:6379."))
            .strip();
    BufferedLogOutput logOutput = BufferedLogOutput.install();
    BatonBuilder builder = Baton.builder().lease(parseLease()).warnAfter(MAX_WARN_AFTER);
    if (storeUrl.toLowerCase(Locale.ROOT).startsWith("redis")) {
      builder.url(storeUrl);
    } else {
      builder.store(NestedJarStoreLoader.loadStore(storeUrl));
    }
    readSetting(namespace, "BATON_NAMESPACE").ifPresent(builder::namespace);
    Baton baton = builder.connect();
    logOutput.stopBuffering();
    return baton;
  }

  private static Optional<String> readSetting(@Nullable String option, String variable) {
    return Optional.ofNullable(option)
        .or(() ->
            Optional.ofNullable(System.getenv(variable))
                .filter(value -> !value.isBlank())
                .map(value -> ArgumentValidator.requireDecoded(variable, value)));
  }
}
