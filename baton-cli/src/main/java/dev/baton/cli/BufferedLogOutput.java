package dev.baton.cli;

import static java.util.concurrent.TimeUnit.SECONDS;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.slf4j.LoggerFactory;

/**
 * The logger's output stream. It buffers lines while connecting, because the warnings of a failed
 * connect only repeat its error. It prints them after 1 s regardless, because they may explain a
 * long wait.
 */
final class BufferedLogOutput extends PrintStream {
  private final PrintStream stderr;

  @GuardedBy("this")
  private final List<String> bufferedLines = new ArrayList<>();

  @GuardedBy("this")
  private boolean isUnbuffered;

  private BufferedLogOutput(PrintStream stderr) {
    super(stderr, true);
    this.stderr = stderr;
  }

  /** Call it before anything logs: the logger caches System.err when it initializes. */
  static BufferedLogOutput install() {
    BufferedLogOutput output = new BufferedLogOutput(System.err);
    System.setErr(output);
    LoggerFactory.getILoggerFactory();
    System.setErr(output.stderr);
    return output;
  }

  synchronized void stopBuffering() {
    isUnbuffered = true;
    bufferedLines.forEach(stderr::println);
    bufferedLines.clear();
  }

  @Override
  public synchronized void println(String line) {
    if (isUnbuffered) {
      stderr.println(line);
    } else {
      bufferedLines.add(line);
      CompletableFuture.delayedExecutor(1, SECONDS, Runnable::run).execute(this::stopBuffering);
    }
  }
}
