package dev.baton.spring.internal.persistence;

import java.sql.Blob;
import java.sql.Clob;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.IntStream;
import org.hibernate.Hibernate;
import org.hibernate.bytecode.enhance.spi.LazyPropertyInitializer;
import org.hibernate.engine.spi.SessionImplementor;
import org.hibernate.property.access.internal.PropertyAccessStrategyBackRefImpl;
import org.hibernate.type.BasicType;
import org.hibernate.type.CompositeType;
import org.hibernate.type.Type;
import org.jspecify.annotations.Nullable;

/** Compares attribute values across two Hibernate sessions, and copies them into one of them. */
final class AttributeValues {
  private final SessionImplementor session;

  /** Takes the session that values are copied into. */
  AttributeValues(SessionImplementor session) {
    this.session = session;
  }

  /** Whether {@code value} stands for one that Hibernate has not read. */
  @SuppressWarnings("ReferenceEquality") // Both are markers.
  static boolean isPlaceholder(@Nullable Object value) {
    return value == LazyPropertyInitializer.UNFETCHED_PROPERTY
        || value == PropertyAccessStrategyBackRefImpl.UNKNOWN
        || value instanceof Blob
        || value instanceof Clob;
  }

  /** An association's type can be composite too, but it has no attributes of its own. */
  static @Nullable CompositeType asEmbeddable(Type type) {
    return type instanceof CompositeType composite && !type.isAssociationType() ? composite : null;
  }

  /** Returns an embeddable's attribute values, which are all null if {@code embeddable} is. */
  @Nullable Object[] getValues(CompositeType type, @Nullable Object embeddable) {
    return embeddable == null
        ? new Object[type.getSubtypes().length]
        : type.getPropertyValues(embeddable, session).clone();
  }

  /** Whether both would be stored as the same columns. Collections are not compared. */
  boolean isSame(Type type, @Nullable Object first, @Nullable Object second) {
    boolean isBasic = !type.isAssociationType() && !type.isComponentType();
    return (isBasic && first != null && second != null && type.isEqual(first, second))
        || toKey(type, first).equals(toKey(type, second));
  }

  /** Returns an object whose {@code equals} is that of the value's columns, in any session. */
  Object toKey(Type type, @Nullable Object value) {
    CompositeType embeddable = asEmbeddable(type);
    if (embeddable != null) {
      @Nullable Object[] values = getValues(embeddable, value);
      return IntStream.range(0, values.length)
          .mapToObj(index -> toKey(embeddable.getSubtypes()[index], values[index]))
          .toList();
    }
    if (value == null || type.isCollectionType()) {
      return new Key(null);
    }
    if (type instanceof BasicType<?> basic && basic.getValueConverter() != null) {
      return new Key(basic.convertToRelationalValue(value));
    }
    // The disassembled form also compares JSON values that have no equals method.
    Object stored =
        type.isAssociationType()
            ? session.getEntityManagerFactory().getPersistenceUnitUtil().getIdentifier(value)
            : type.isMutable() ? type.disassemble(value, session, null) : null;
    return new Key(stored == null ? value : stored);
  }

  /** Returns the other session's {@code value} as one that this session can own. */
  @Nullable Object copy(Type type, @Nullable Object value) {
    if (value == null || type.isCollectionType()) {
      return null;
    }
    if (type.isAssociationType()) {
      // Where the mapping is eager, the application expects an instance instead of a proxy.
      Object loaded =
          Hibernate.isInitialized(value)
              ? session.find(
                  Hibernate.getClass(value),
                  session.getEntityManagerFactory().getPersistenceUnitUtil().getIdentifier(value))
              : null;
      return loaded != null ? loaded : session.getReference(value);
    }
    return asEmbeddable(type) == null
        ? type.deepCopy(value, session.getFactory())
        : applyChange(type, null, value, null);
  }

  /**
   * Applies the difference between {@code base} and {@code latest} to {@code target}, and returns
   * the result. A mutable embeddable is changed in place, since the caller may refer to it.
   */
  @Nullable Object applyChange(
      Type type, @Nullable Object base, @Nullable Object latest, @Nullable Object target) {
    if (isSame(type, base, latest)) {
      return target;
    }
    CompositeType embeddable = asEmbeddable(type);
    if (embeddable == null || latest == null) {
      return copy(type, latest);
    }
    @Nullable Object[] baseValues = getValues(embeddable, base);
    @Nullable Object[] latestValues = getValues(embeddable, latest);
    @Nullable Object[] values = getValues(embeddable, target);
    for (int index = 0; index < values.length; index++) {
      values[index] =
          applyChange(
              embeddable.getSubtypes()[index],
              baseValues[index],
              latestValues[index],
              values[index]);
    }
    return embeddable.replacePropertyValues(
        target != null ? target : type.deepCopy(latest, session.getFactory()), values, session);
  }

  /** Compares arrays by their contents. */
  private record Key(@Nullable Object value) {
    @Override
    public boolean equals(@Nullable Object other) {
      return other instanceof Key key && Objects.deepEquals(value, key.value);
    }

    @Override
    public int hashCode() {
      return Arrays.deepHashCode(new @Nullable Object[] {value});
    }
  }
}
