package dev.baton.bench;

import java.util.List;
import java.util.Locale;
import picocli.CommandLine.TypeConversionException;

/** The spelling of enum constants in options and tables: FAR_HOT is far-hot. */
public final class EnumNames {
  private EnumNames() {}

  public static String of(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  static <E extends Enum<E>> E parse(Class<E> type, String text) {
    List<E> all = List.of(type.getEnumConstants());
    return all.stream()
        .filter(constant -> of(constant).equalsIgnoreCase(text.strip()))
        .findFirst()
        .orElseThrow(() -> new TypeConversionException("'" + text + "' is not one of " + all));
  }
}
