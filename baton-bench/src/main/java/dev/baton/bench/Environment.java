package dev.baton.bench;

import dev.baton.Baton;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import oshi.SystemInfo;

/** Describes the hardware and the software versions of a measurement. */
final class Environment {
  private Environment() {}

  static String describe(Deployment store) {
    return describe(store.describe(), store.getLibraryClasses());
  }

  /** Each class in {@code libraries} identifies the jar that contains it. */
  static String describe(String store, List<Class<?>> libraries) {
    var hardware = new SystemInfo().getHardware();
    return String.format(
        Locale.ROOT,
        "- Machine: %s, %d cores, %.0f GiB, %s on %s%n- Java: %s %s%n- Store: %s%n- Libraries: %s%n",
        hardware.getProcessor().getProcessorIdentifier().getName().strip(),
        Runtime.getRuntime().availableProcessors(),
        hardware.getMemory().getTotal() / (double) (1 << 30),
        System.getProperty("os.name"),
        System.getProperty("os.arch"),
        System.getProperty("java.vm.name"),
        System.getProperty("java.version"),
        store,
        Stream.concat(Stream.of(Baton.class), libraries.stream())
            .map(Environment::getJarName)
            .collect(Collectors.joining(", ")));
  }

  private static String getJarName(Class<?> type) {
    String path = type.getProtectionDomain().getCodeSource().getLocation().getPath();
    return path.substring(path.lastIndexOf('/') + 1).replace(".jar", "");
  }
}
