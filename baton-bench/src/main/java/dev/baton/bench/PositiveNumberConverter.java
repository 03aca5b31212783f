package dev.baton.bench;

import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** Parses an option that must be a positive number. */
final class PositiveNumberConverter implements ITypeConverter<Double> {
  @Override
  public Double convert(String text) {
    double value = Double.parseDouble(text);
    if (!Double.isFinite(value) || value <= 0) {
      throw new TypeConversionException("'" + text + "' is not a number above 0");
    }
    return value;
  }

  static final class ForInteger implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return new PositiveNumberConverter()
          .convert(Integer.valueOf(text.strip()).toString())
          .intValue();
    }
  }
}
