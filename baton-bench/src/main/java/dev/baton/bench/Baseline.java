package dev.baton.bench;

import static java.util.stream.Collectors.joining;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** The library jars of another checkout, which {@link Library#BATON_BASELINE} runs on. */
public record Baseline(Path checkout, List<Path> jars) {
  static final List<String> MODULES =
      List.of("baton-core", "baton-redis", "baton-jdbc", "baton-zookeeper");

  /** Finds the jars of a checkout in which {@code mvn package} has run. */
  public static Baseline find(Path checkout) {
    Path root = checkout.toAbsolutePath().normalize();
    return new Baseline(root, MODULES.stream().map(module -> findJar(root, module)).toList());
  }

  /**
   * Returns {@code classPath} with the baseline's jars in place of this checkout's. The benchmark's
   * code and the unshaded dependencies stay, so that only Baton differs.
   */
  String replaceModulesIn(String classPath) {
    Stream<Path> otherEntries =
        Stream.of(classPath.split(File.pathSeparator))
            .map(Path::of)
            .filter(entry -> !isModuleOutput(entry));
    return Stream.concat(jars.stream(), otherEntries)
        .map(Path::toString)
        .collect(joining(File.pathSeparator));
  }

  /** Returns the options that make a child JVM run on the baseline's jars. */
  public List<String> createJvmOptions() {
    return List.of("-cp", replaceModulesIn(System.getProperty("java.class.path")));
  }

  private static boolean isModuleOutput(Path entry) {
    Path directory = entry.resolveSibling("");
    return MODULES.stream().anyMatch(module -> directory.endsWith(Path.of(module, "target")));
  }

  private static Path findJar(Path checkout, String module) {
    Path target = checkout.resolve(module).resolve("target");
    try (Stream<Path> files = Files.isDirectory(target) ? Files.list(target) : Stream.empty()) {
      List<Path> jars = files.filter(file -> isMainJar(file, module)).toList();
      if (jars.size() != 1) {
        throw new IllegalArgumentException(
            ("--baseline must be a built checkout with one %s jar in %s, but there are %d."
                    + " Run there: mvn clean package -DskipTests -pl %s -am")
                .formatted(module, target, jars.size(), String.join(",", MODULES)));
      }
      return jars.getFirst();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isMainJar(Path file, String module) {
    return file.getFileName().toString().matches(module + "-.*(?<!-sources|-javadoc|-tests)\\.jar");
  }
}
