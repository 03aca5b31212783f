package dev.baton.spring.internal.key;

import dev.baton.spring.internal.persistence.ObjectGraph;
import java.util.ArrayList;
import java.util.Calendar;
import java.util.Collections;
import java.util.Date;
import java.util.EnumMap;
import java.util.EnumSet;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.UUID;
import org.jspecify.annotations.Nullable;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.expression.spel.SpelNode;
import org.springframework.util.ClassUtils;

/**
 * Converts a part of a key to text that is the same for equal values in every JVM, or refuses it.
 *
 * <p>A {@code toString} method cannot be inspected, but its result can: it is unstable if it
 * contains the text of an unstable object that the value refers to.
 */
final class StableText {
  /** A bound on the search, far above the size of any identifier. */
  private static final int MAX_OBJECT_COUNT = 1000;

  private static final String IDENTITY_TEXT = "text differs from one object to the next";
  private static final ClassValue<Boolean> HAS_IDENTITY_TEXT =
      isInheritedFrom("toString", Object.class);
  private static final ClassValue<Boolean> HAS_IDENTITY_HASH =
      isInheritedFrom("hashCode", Object.class, Enum.class);
  private static final ClassValue<Boolean> IS_ENTITY =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          Class<?> parent = type.getSuperclass();
          return AnnotatedElementUtils.isAnnotated(type, "jakarta.persistence.Entity")
              || (parent != null && get(parent));
        }
      };

  private StableText() {}

  /** Throws {@link IllegalArgumentException}, naming {@code node} and the unstable type. */
  static String toText(SpelNode node, Object value) {
    if (isSimple(value)) {
      return value.toString();
    }
    refuseIf(node, value, value, findInstability(value));
    String text = value.toString();
    for (Object part : findReachable(value)) {
      String instability = findInstability(part);
      if (instability != null && text.contains(part.toString())) {
        refuseIf(node, value, part, instability);
      }
      if (containsIdentityText(text, part)) {
        refuseIf(node, value, part, IDENTITY_TEXT);
      }
    }
    return text;
  }

  /** For text that a method has made of {@code arguments}, as {@code String.format} does. */
  static void requireNoIdentityText(SpelNode node, String text, Object[] arguments) {
    if (text.indexOf('@') >= 0) {
      for (Object part : findReachable(arguments)) {
        if (containsIdentityText(text, part)) {
          refuseIf(node, part, part, IDENTITY_TEXT);
        }
      }
    }
  }

  static void requireStableHash(SpelNode node, Object value) {
    for (Object part : findReachable(value)) {
      if (HAS_IDENTITY_HASH.get(part.getClass())) {
        refuseIf(node, value, part, "hash code differs from one JVM to the next");
      }
    }
  }

  private static boolean isSimple(Object value) {
    return value instanceof String
        || value instanceof Number
        || value instanceof Enum
        || value instanceof UUID
        || value instanceof Character
        || value instanceof Boolean
        || value instanceof Class;
  }

  private static @Nullable String findInstability(Object value) {
    return switch (value) {
      case Object _ when HAS_IDENTITY_TEXT.get(value.getClass()) -> IDENTITY_TEXT;
      case Object _ when IS_ENTITY.get(value.getClass()) -> "text differs with the entity's state";
      case Date _, Calendar _ -> "text differs from one time zone to the next";
      case SortedSet<?> _, SortedMap<?, ?> _, EnumSet<?> _, EnumMap<?, ?> _ -> null;
      case Set<?> set when set.size() > 1 -> "text differs with the order of its elements";
      case Map<?, ?> map when map.size() > 1 -> "text differs with the order of its entries";
      default -> null;
    };
  }

  /** Also finds it in the result of a {@code toString} that calls {@code super.toString()}. */
  private static boolean containsIdentityText(String text, Object part) {
    return text.indexOf('@') >= 0
        && !isSimple(part)
        && text.contains("@" + Integer.toHexString(System.identityHashCode(part)));
  }

  private static void refuseIf(
      SpelNode node, Object value, Object part, @Nullable String instability) {
    if (instability != null) {
      String type = value.getClass().getTypeName();
      String partType = part.getClass().getTypeName();
      throw new IllegalArgumentException(
          "%s in the key gives a %s, whose %s. Use a string, number, enum or UUID that identifies it, such as its id."
              .formatted(
                  node.toStringAST(),
                  type.equals(partType) ? type : type + " with a " + partType,
                  instability));
    }
  }

  /** Includes {@code root}. Does not look into an entity, whose associations may be lazy. */
  private static List<Object> findReachable(Object root) {
    Set<Object> visited = Collections.newSetFromMap(new IdentityHashMap<>());
    List<Object> reachable = new ArrayList<>(List.of(root));
    for (int index = 0; index < reachable.size() && reachable.size() < MAX_OBJECT_COUNT; index++) {
      Object value = reachable.get(index);
      boolean isOpaque =
          IS_ENTITY.get(value.getClass())
              || (HAS_IDENTITY_TEXT.get(value.getClass()) && !(value instanceof Object[]));
      if (!isSimple(value) && !isOpaque) {
        for (Object child : ObjectGraph.getChildren(value)) {
          if (child != null && visited.add(child)) {
            reachable.add(child);
          }
        }
      }
    }
    return reachable;
  }

  private static ClassValue<Boolean> isInheritedFrom(
      String methodName, Class<?>... declaringClasses) {
    return new ClassValue<>() {
      @Override
      protected Boolean computeValue(Class<?> type) {
        return List.of(declaringClasses)
            .contains(ClassUtils.getMethod(type, methodName).getDeclaringClass());
      }
    };
  }
}
