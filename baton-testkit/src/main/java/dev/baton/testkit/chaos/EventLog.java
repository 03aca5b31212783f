package dev.baton.testkit.chaos;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.baton.spi.Mode;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * One client's events, in a file named after it. Each line is one unbuffered write, so it survives
 * a killed process.
 */
final class EventLog implements AutoCloseable {
  // Unlike a channel, this stream stays open when a writing thread is interrupted.
  private final FileOutputStream out;

  EventLog(Path file) throws IOException {
    out = new FileOutputStream(file.toFile(), true);
    // The client that this one replaces may have been killed in the middle of a line.
    out.getChannel().truncate(readCompleteLines(file).getBytes(UTF_8).length);
  }

  /** Records a hold, or extends the one that has the same name, token and start. */
  void recordValidInterval(String name, Mode mode, long token, long startNanos, long endNanos) {
    write("valid\t" + name + "\t" + mode + "\t" + token + "\t" + startNanos + "\t" + endNanos);
  }

  void recordJobRun(long tick, long requestedAtNanos, long startedAtNanos) {
    write("ran\t" + tick + "\t" + requestedAtNanos + "\t" + startedAtNanos);
  }

  void recordOperation(OperationType operation) {
    write("used\t" + operation);
  }

  void recordLoss() {
    write("lost");
  }

  void recordError(Throwable error) {
    write(
        "error\t"
            + (error + " at " + Arrays.toString(error.getStackTrace())).replaceAll("\\R", " "));
  }

  private synchronized void write(String line) {
    try {
      out.write((line + "\n").getBytes(UTF_8));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() throws IOException {
    out.close();
  }

  static String getClientName(Path file) {
    return file.getFileName().toString();
  }

  static History read(List<Path> files) throws IOException {
    Map<List<Object>, HoldInterval> holds = new HashMap<>();
    List<String> errors = new ArrayList<>();
    List<JobExecution> runs = new ArrayList<>();
    Map<OperationType, Integer> operationCounts = new EnumMap<>(OperationType.class);
    int losses = 0;
    for (Path file : files) {
      String client = getClientName(file);
      for (String line : readCompleteLines(file).lines().toList()) {
        String[] kindAndRest = line.split("\t", 2);
        switch (kindAndRest[0]) {
          case "valid" -> {
            HoldInterval hold = parseHold(client, kindAndRest[1]);
            holds.put(List.of(client, hold.name(), hold.token(), hold.startNanos()), hold);
          }
          case "ran" -> runs.add(parseRun(client, kindAndRest[1]));
          case "used" ->
              operationCounts.merge(OperationType.valueOf(kindAndRest[1]), 1, Integer::sum);
          case "lost" -> losses++;
          case "error" -> errors.add(client + ": " + kindAndRest[1]);
          default -> throw new IOException("Unreadable line in " + file + ": " + line);
        }
      }
    }
    return new History(List.copyOf(holds.values()), runs, operationCounts, losses, errors);
  }

  private static String readCompleteLines(Path file) throws IOException {
    String text = Files.readString(file);
    return text.substring(0, text.lastIndexOf('\n') + 1);
  }

  private static HoldInterval parseHold(String client, String text) {
    String[] fields = text.split("\t", -1);
    return new HoldInterval(
        client,
        fields[0],
        Mode.parse(fields[1]),
        Long.parseLong(fields[2]),
        Long.parseLong(fields[3]),
        Long.parseLong(fields[4]));
  }

  private static JobExecution parseRun(String client, String text) {
    long[] fields = Arrays.stream(text.split("\t")).mapToLong(Long::parseLong).toArray();
    return new JobExecution(client, fields[0], fields[1], fields[2]);
  }
}
