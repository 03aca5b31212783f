package dev.baton.cli;

import static dev.baton.testkit.Await.waitUntil;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.testkit.ChildProcess;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** A shell script that is run as a user would run it, most often one call of the packaged jar. */
final class Cli implements AutoCloseable {
  static final String JAR = Path.of("target", "baton.jar").toAbsolutePath().toString();

  private final ChildProcess child;
  private final Path stdoutFile;
  private final Path stderrFile;

  /** The script is a file, so that its bytes do not depend on this JVM's locale. */
  Cli(Path directory, Map<String, String> variables, String script) throws IOException {
    Path file = Files.writeString(Files.createTempFile(directory, "script", ""), script);
    stdoutFile = Files.createTempFile(directory, "out", "");
    stderrFile = Files.createTempFile(directory, "err", "");
    ProcessBuilder builder =
        new ProcessBuilder("sh", file.toString()).directory(directory.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().retainAll(Set.of("PATH"));
    String javaBin = Path.of(System.getProperty("java.home"), "bin").toString();
    environment.put("PATH", javaBin + File.pathSeparator + environment.get("PATH"));
    environment.putAll(variables);
    child =
        ChildProcess.start(
            builder.redirectOutput(stdoutFile.toFile()).redirectError(stderrFile.toFile()));
  }

  /**
   * Returns a command that starts the jar as a terminal starts a job: in its own process group, and
   * with default signal handlers. A background build would otherwise pass on ignored signals.
   */
  static String formatCommand(String... args) {
    return "exec perl -e '$SIG{$_} = q(DEFAULT) for qw(INT HUP); setpgrp; exec @ARGV' java"
        + " -XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=5 -XX:+UseSerialGC -jar "
        + Stream.concat(Stream.of(JAR), Stream.of(args))
            .map(word -> "'" + word.replace("'", "'\\''") + "'")
            .collect(joining(" "));
  }

  long pid() {
    return child.pid();
  }

  String readStdout() throws IOException {
    return Files.readString(stdoutFile);
  }

  String readStderr() throws IOException {
    return Files.readString(stderrFile);
  }

  Cli awaitOutput(String text) {
    waitUntil(() -> readStdout().contains(text));
    return this;
  }

  Cli writeStdinAndClose(String input) throws IOException {
    child.process().getOutputStream().write(input.getBytes(UTF_8));
    child.process().getOutputStream().close();
    return this;
  }

  void sendSignal(String name) throws Exception {
    kill(name, pid());
  }

  void sendSignalToGroup(String name) throws Exception {
    kill(name, -pid());
  }

  Cli assertExitCode(int code) throws Exception {
    assertThat(child.process().waitFor(60, SECONDS)).as("ended").isTrue();
    assertThat(child.process().exitValue()).as(readStderr()).isEqualTo(code);
    return this;
  }

  @Override
  public void close() {
    child.close();
  }

  private static void kill(String name, long target) throws Exception {
    String command = "kill -s " + name + " -- " + target;
    assertThat(new ProcessBuilder("sh", "-c", command).start().waitFor()).isZero();
  }
}
