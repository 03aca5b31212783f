package dev.baton.spring.internal.config;

import org.springframework.context.annotation.ImportSelector;
import org.springframework.core.type.AnnotationMetadata;

/**
 * Lets the starter's module read the optional libraries, before any configuration class uses them.
 * {@code requires static} would not do: build tools put a library on the class path unless a module
 * requires it, and a descriptor cannot require the class path.
 */
public final class OptionalModuleReads implements ImportSelector {
  @Override
  public String[] selectImports(AnnotationMetadata importingClass) {
    Module starter = OptionalModuleReads.class.getModule();
    if (starter.isNamed()) {
      starter.getLayer().modules().forEach(starter::addReads);
      starter.addReads(starter.getClassLoader().getUnnamedModule());
    }
    return new String[0];
  }
}
