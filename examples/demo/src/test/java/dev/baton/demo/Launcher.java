package dev.baton.demo;

import dev.baton.testkit.ChildJvm;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;

/** The packaged demo in a process of its own. {@code output} has its stdout and stderr. */
record Launcher(Process process, Path output) implements AutoCloseable {
  static Launcher start(Path output, Map<String, String> environment, String... options)
      throws IOException {
    ProcessBuilder command =
        new ProcessBuilder(
            Path.of(System.getProperty("java.home"), "bin", "java").toString(),
            "-Ddemo.shop=" + System.getProperty("demo.shop"),
            // As in scripts/demo, so that a library missing at run time fails here too.
            "--class-path=target/demo.jar:" + Files.readString(Path.of("target/classpath.txt")),
            Demo.class.getName());
    command.command().addAll(List.of(options));
    command.environment().keySet().removeIf(name -> name.startsWith("DEMO_"));
    // The shop nodes inherit this variable.
    command.environment().put("JDK_JAVA_OPTIONS", String.join(" ", ChildJvm.LIGHTWEIGHT_OPTIONS));
    command.environment().putAll(environment);
    return new Launcher(
        command.redirectErrorStream(true).redirectOutput(output.toFile()).start(), output);
  }

  /** Sends SIGTERM, and copies the output to the test's log. */
  @Override
  public void close() throws IOException {
    process.destroy();
    process.onExit().join();
    System.out.println(Files.readString(output));
  }
}
