package dev.baton.spring;

import dev.baton.BatonBuilder;

/** A bean that adjusts the starter's {@link dev.baton.Baton}, after the properties are applied. */
@FunctionalInterface
public interface BatonCustomizer {
  void customize(BatonBuilder builder);
}
