package dev.baton.simulation;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.spi.ToolProvider;
import java.util.stream.Stream;

/**
 * The program of {@code scripts/check-guards}. For each {@link Guard}, it compiles a copy of the
 * source without that guard, and searches for a seed that violates the guard's promise.
 */
final class GuardRemovalCheck {
  private static final int SEED_COUNT = 10_000;
  private static final Path SOURCE_DIRECTORY = Path.of("baton-core/src");
  private static final String CLASS_PATH = System.getProperty("java.class.path");

  private GuardRemovalCheck() {}

  /** The arguments are an empty directory, and a regular expression that selects guards by name. */
  public static void main(String[] args) throws Exception {
    Pattern filter = Pattern.compile(args[1]);
    List<Guard> guards =
        Guard.ALL.stream().filter(guard -> filter.matcher(guard.name()).find()).toList();
    int detectedCount = 0;
    for (Guard guard : guards) {
      Path mutantDirectory = Files.createTempDirectory(Path.of(args[0]), "mutant");
      compileMutant(guard, mutantDirectory);
      long seed = searchMutant(guard, mutantDirectory);
      detectedCount += seed < 0 ? 0 : 1;
      System.out.printf(
          "%-46s %s violates %s%n",
          guard.name(), seed < 0 ? "NO SEED" : "seed " + seed, guard.promise());
    }
    System.out.printf("Detected %d of %d removed guards.%n", detectedCount, guards.size());
    System.exit(detectedCount > 0 && detectedCount == guards.size() ? 0 : 1);
  }

  /** Returns the first seed that violates the promise, or -1. Runs in a mutant's class loader. */
  static long findViolatingSeed(String promiseName) {
    for (long seed = 0; seed < SEED_COUNT; seed++) {
      if (new Simulation(seed, null).runCatching() instanceof Violation violation
          && violation.promise == Promise.valueOf(promiseName)) {
        return seed;
      }
    }
    return -1;
  }

  private static void compileMutant(Guard guard, Path directory) throws IOException {
    List<String> arguments =
        new ArrayList<>(List.of("-proc:none", "-cp", CLASS_PATH, "-d", directory.toString()));
    for (Guard.Edit edit : guard.edits()) {
      Path original = findSourceFile(edit.sourceFile());
      Path copy = directory.resolve(original.getFileName());
      String source = Files.readString(Files.exists(copy) ? copy : original);
      Files.writeString(copy, applyEdit(edit, source));
      arguments.add(copy.toString());
    }
    ToolProvider javac = ToolProvider.findFirst("javac").orElseThrow();
    if (javac.run(System.out, System.err, arguments.toArray(String[]::new)) != 0) {
      throw new IllegalStateException("The edits do not compile: " + guard);
    }
  }

  private static Path findSourceFile(String name) throws IOException {
    try (Stream<Path> paths = Files.walk(SOURCE_DIRECTORY)) {
      return paths
          .filter(path -> path.endsWith(name + ".java"))
          .findFirst()
          .orElseThrow(() -> new IllegalStateException("No source file is named " + name));
    }
  }

  private static String applyEdit(Guard.Edit edit, String source) {
    String regex =
        Arrays.stream(edit.oldText().split(" ")).map(Pattern::quote).collect(joining("\\s+"));
    Matcher matcher = Pattern.compile(regex).matcher(source);
    long matchCount = matcher.results().count();
    if (matchCount != 1) {
      throw new IllegalStateException(
          edit + " must match once, but has " + matchCount + " matches");
    }
    return matcher.replaceFirst(Matcher.quoteReplacement(edit.newText()));
  }

  private static long searchMutant(Guard guard, Path directory) throws Exception {
    List<URL> urls = new ArrayList<>(List.of(directory.toUri().toURL()));
    for (String entry : CLASS_PATH.split(File.pathSeparator, -1)) {
      urls.add(Path.of(entry).toUri().toURL());
    }
    try (URLClassLoader loader =
        new URLClassLoader(urls.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Method search =
          loader
              .loadClass(GuardRemovalCheck.class.getName())
              .getDeclaredMethod("findViolatingSeed", String.class);
      search.setAccessible(true);
      return (long) search.invoke(null, guard.promise().name());
    }
  }
}
