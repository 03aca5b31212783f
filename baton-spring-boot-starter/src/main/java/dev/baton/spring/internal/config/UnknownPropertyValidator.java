package dev.baton.spring.internal.config;

import static java.util.stream.Collectors.joining;

import dev.baton.spring.BatonProperties;
import org.springframework.boot.context.properties.bind.BindException;
import org.springframework.boot.context.properties.bind.BindHandler;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.boot.context.properties.bind.UnboundConfigurationPropertiesException;
import org.springframework.boot.context.properties.bind.handler.NoUnboundElementsBindHandler;
import org.springframework.boot.context.properties.source.UnboundElementsSourceFilter;
import org.springframework.core.env.Environment;

/** Rejects unknown keys by name. Boot's own report would log their values, passwords included. */
final class UnknownPropertyValidator {
  UnknownPropertyValidator(Environment environment) {
    BindHandler strict =
        new NoUnboundElementsBindHandler(BindHandler.DEFAULT, new UnboundElementsSourceFilter());
    try {
      Binder.get(environment).bind("baton", Bindable.of(BatonProperties.class), strict);
    } catch (BindException e) {
      if (e.getCause() instanceof UnboundConfigurationPropertiesException unknown) {
        throw new IllegalStateException(
            unknown.getUnboundProperties().stream()
                .map(property -> property.getName().toString())
                .collect(joining(", ", "Baton has no setting ", ". Correct or remove it.")));
      }
      throw e;
    }
  }
}
