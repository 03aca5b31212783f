package dev.baton.bench;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;

/** A Markdown table whose columns are also aligned in a terminal. */
public final class Table {
  private final List<List<String>> rows = new ArrayList<>();

  public Table(List<String> headings) {
    rows.add(headings);
  }

  Table(String... headings) {
    this(List.of(headings));
  }

  public void add(List<String> cells) {
    rows.add(cells);
  }

  void add(String... cells) {
    add(List.of(cells));
  }

  public static String formatNumber(double value, int decimals) {
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  public static String formatCount(long value) {
    return formatNumber((double) value, 0);
  }

  public static String formatResult(boolean met) {
    return met ? "met" : "**missed**";
  }

  /** Empty if there are only headings. */
  @Override
  public String toString() {
    if (rows.size() == 1) {
      return "";
    }
    int[] widths =
        IntStream.range(0, rows.get(0).size())
            .map(column ->
                rows.stream().mapToInt(row -> row.get(column).length()).max().orElseThrow())
            .toArray();
    List<List<String>> lines = new ArrayList<>(rows);
    lines.add(1, Arrays.stream(widths).mapToObj("-"::repeat).toList());
    StringBuilder text = new StringBuilder();
    for (List<String> line : lines) {
      for (int column = 0; column < widths.length; column++) {
        String cell = line.get(column);
        text.append("| ").append(cell).append(" ".repeat(widths[column] - cell.length() + 1));
      }
      text.append("|\n");
    }
    return text.append('\n').toString();
  }
}
