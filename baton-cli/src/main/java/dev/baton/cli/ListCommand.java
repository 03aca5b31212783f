package dev.baton.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.GsonBuilder;
import dev.baton.Baton;
import dev.baton.Holder;
import dev.baton.LockState;
import dev.baton.internal.support.Durations;
import dev.baton.internal.support.Escaper;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ParentCommand;

@Command(name = "ls", description = "Lists the locks in use, with their holders and waiters.")
@SuppressWarnings("NullAway.Init") // picocli sets the fields.
final class ListCommand implements Callable<Integer> {
  /** The name is last, so that it needs no padding and may have spaces. */
  private static final List<String> HEADINGS =
      List.of("HOLDER", "HOST", "MODE", "AGE", "TOKEN", "WAITERS", "NAME");

  @ParentCommand private Main main;

  @Parameters(
      arity = "0..1",
      paramLabel = "PREFIX",
      description = "Lists only names with this prefix.")
  private String prefix = "";

  @Option(names = "--json", description = "Prints a JSON array instead of a table.")
  private boolean json;

  @Override
  public Integer call() {
    List<LockState> locks;
    try (Baton baton = main.connect()) {
      locks = baton.list(prefix);
    }
    PrintWriter out = new PrintWriter(System.out, false, UTF_8);
    if (json) {
      List<JsonLock> jsonLocks = locks.stream().map(JsonLock::of).toList();
      new GsonBuilder().disableHtmlEscaping().create().toJson(jsonLocks, out);
      out.println();
    } else {
      printTable(formatRows(locks), out);
    }
    // No message, since the usual cause is a reader, such as head, that has closed the pipe.
    return out.checkError() ? ExitCodes.OUTPUT_FAILED : ExitCodes.OK;
  }

  private static List<List<String>> formatRows(List<LockState> locks) {
    List<List<String>> rows = new ArrayList<>(List.of(HEADINGS));
    for (LockState lock : locks) {
      String name = Escaper.escape(lock.name());
      String waiters = Integer.toString(lock.waiters());
      if (lock.holders().isEmpty()) {
        rows.add(List.of("-", "-", "-", "-", "-", waiters, name));
      }
      for (Holder holder : lock.holders()) {
        rows.add(
            List.of(
                Long.toString(holder.pid()),
                Escaper.escape(holder.host()),
                holder.mode(),
                Durations.format(holder.age()).replace(" ", ""),
                Long.toString(holder.token()),
                waiters,
                name));
      }
    }
    return rows;
  }

  private static void printTable(List<List<String>> rows, PrintWriter out) {
    int[] widths = new int[HEADINGS.size() - 1];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        out.print(row.get(column));
        out.print(" ".repeat(widths[column] - row.get(column).length() + 2));
      }
      out.println(row.get(widths.length));
    }
  }

  record JsonLock(String name, List<JsonHolder> holders, int waiters) {
    static JsonLock of(LockState lock) {
      return new JsonLock(
          lock.name(), lock.holders().stream().map(JsonHolder::of).toList(), lock.waiters());
    }
  }

  record JsonHolder(long pid, String host, String mode, long ageMillis, long token) {
    static JsonHolder of(Holder holder) {
      return new JsonHolder(
          holder.pid(), holder.host(), holder.mode(), holder.age().toMillis(), holder.token());
    }
  }
}
