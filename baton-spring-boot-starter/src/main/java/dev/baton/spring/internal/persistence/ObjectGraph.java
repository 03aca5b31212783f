package dev.baton.spring.internal.persistence;

import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ReflectionUtils;

/** Reads the objects that an object refers to, without running the application's code. */
public final class ObjectGraph {
  private static final ClassValue<List<Field>> REFERENCE_FIELDS =
      new ClassValue<>() {
        @Override
        protected List<Field> computeValue(Class<?> type) {
          List<Field> fields = new ArrayList<>();
          ReflectionUtils.doWithFields(
              type,
              fields::add,
              field ->
                  !Modifier.isStatic(field.getModifiers())
                      && !field.getType().isPrimitive()
                      && field.trySetAccessible());
          return List.copyOf(fields);
        }
      };

  private ObjectGraph() {}

  static boolean isContainer(Object value) {
    return getElements(value) != null;
  }

  /** Returns the elements of a container of the JDK, or else the accessible fields' values. */
  public static Collection<? extends @Nullable Object> getChildren(Object value) {
    Collection<? extends @Nullable Object> elements = getElements(value);
    return elements != null
        ? elements
        : REFERENCE_FIELDS.get(value.getClass()).stream()
            .map(field -> ReflectionUtils.getField(field, value))
            .toList();
  }

  private static @Nullable Collection<? extends @Nullable Object> getElements(Object value) {
    return switch (value) {
      case Object[] array -> Arrays.asList(array);
      case Collection<?> collection -> collection;
      case Map<?, ?> map -> Stream.concat(map.keySet().stream(), map.values().stream()).toList();
      case Map.Entry<?, ?> entry -> Arrays.asList(entry.getKey(), entry.getValue());
      case Optional<?> optional -> optional.stream().toList();
      case AtomicReference<?> reference -> Collections.singleton(reference.get());
      default -> null;
    };
  }
}
