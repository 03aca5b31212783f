package dev.baton.bench;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Locale;
import java.util.Map;

/** The throughput of a suite as an SVG bar chart, with a panel for each workload. */
record Chart(Suite suite, Results results) {
  private static final int COLUMNS = 2;
  private static final int MARGIN = 20;
  private static final int HEADER_HEIGHT = 64;
  private static final int PANEL_WIDTH = 420;
  private static final int LABEL_WIDTH = 190;
  private static final int MAX_BAR_WIDTH = 150;
  private static final int LINE_HEIGHT = 22;

  // The chart has its own background, so it is readable on a page with any color scheme.
  private static final String STYLE =
      """
      <style>
      text { font: 13px -apple-system, "Segoe UI", Helvetica, Arial, sans-serif; fill: #1f2328 }
      .heading { font-size: 15px; font-weight: 600 }
      .page { fill: #ffffff; stroke: #d1d9e0 }
      .subject { fill: #0969da }
      .peer { fill: #8c959f }
      @media (prefers-color-scheme: dark) {
        text { fill: #f0f6fc }
        .page { fill: #0d1117; stroke: #3d444d }
        .subject { fill: #4493f8 }
        .peer { fill: #6e7681 }
      }
      </style>
      """;

  /** Validates the output path before the measurement, which takes minutes. */
  static void checkWritable(Path file) {
    Path directory = file.toAbsolutePath().getParent();
    if (directory == null
        || Files.isDirectory(file)
        || !Files.isDirectory(directory)
        || !Files.isWritable(Files.exists(file) ? file : directory)) {
      throw new IllegalArgumentException(
          "--chart must be a writable file in an existing directory, but was " + file);
    }
  }

  String toSvg() {
    StringBuilder panels = new StringBuilder();
    int panelCount = 0;
    int top = HEADER_HEIGHT;
    int bottom = HEADER_HEIGHT;
    for (Workload workload : suite.workloads()) {
      Map<Library, Double> speeds = new LinkedHashMap<>();
      for (Library library : suite.libraries()) {
        results
            .getMedian(workload, library)
            .ifPresent(median -> speeds.put(library, median.locksPerSecond()));
      }
      if (!speeds.isEmpty()) {
        int column = panelCount++ % COLUMNS;
        top = column == 0 ? bottom : top;
        panels.append(renderPanel(workload, speeds, MARGIN + column * PANEL_WIDTH, top));
        bottom = Math.max(bottom, top + (speeds.size() + 2) * LINE_HEIGHT);
      }
    }
    int width = MARGIN + COLUMNS * PANEL_WIDTH;
    return String.format(
        Locale.ROOT,
        """
        <svg xmlns="http://www.w3.org/2000/svg" width="%1$d" height="%2$d" viewBox="0 0 %1$d %2$d" role="img">
        <title>Locks a second, by workload and library</title>
        %3$s<rect class="page" x="0.5" y="0.5" width="%4$d" height="%5$d" rx="6"/>
        <text class="heading" x="%6$d" y="28">Locks a second</text>
        <text x="%6$d" y="48">Longer is better. Each workload has its own scale.</text>
        %7$s</svg>
        """,
        width,
        bottom,
        STYLE,
        width - 1,
        bottom - 1,
        MARGIN,
        panels);
  }

  private String renderPanel(Workload workload, Map<Library, Double> speeds, int left, int top) {
    double fastest = Collections.max(speeds.values());
    StringBuilder svg = new StringBuilder();
    svg.append(
        String.format(
            Locale.ROOT,
            """
            <g transform="translate(%d %d)">
            <text class="heading" y="18">%s</text>
            """,
            left,
            top,
            workload));
    int y = 6;
    for (Map.Entry<Library, Double> bar : speeds.entrySet()) {
      y += LINE_HEIGHT;
      double length = MAX_BAR_WIDTH * bar.getValue() / fastest;
      svg.append(
          String.format(
              Locale.ROOT,
              """
              <text y="%1$d">%2$s</text>
              <rect class="%3$s" x="%4$d" y="%5$d" width="%6$.1f" height="16"/>
              <text x="%7$.1f" y="%1$d">%8$s</text>
              """,
              y + 13,
              bar.getKey().title,
              suite.subjects().contains(bar.getKey()) ? "subject" : "peer",
              LABEL_WIDTH,
              y,
              length,
              LABEL_WIDTH + length + 6,
              Table.formatNumber(bar.getValue(), 0)));
    }
    return svg + "</g>\n";
  }
}
