package dev.baton.spring.internal.selfcall;

import java.util.ArrayList;
import java.util.List;
import org.springframework.util.StringUtils;

/** What is known about a value without running the code. Equal symbols stand for equal values. */
sealed interface Symbol {

  enum Special implements Symbol {
    /** The bean, without its proxy. */
    THIS,
    /** One of the bean's fields, or else the bean, as in {@code self != null ? self : this}. */
    FIELD_OR_THIS,
    UNKNOWN
  }

  /** A parameter of the method that was called through the proxy. */
  record Parameter(int index) implements Symbol {}

  /** A constant, as the text that it adds to a lock name. */
  record Text(String text) implements Symbol {}

  /**
   * A function of other values: a concatenation, a property, an element or a piece of SpEL.
   *
   * @param operands none is unknown
   */
  record Derived(String operation, List<Symbol> operands) implements Symbol {}

  /** An object between its {@code new} instruction and its constructor. */
  record Uninitialized(int instructionIndex) implements Symbol {}

  /** Code that can run later, with values that it has captured. */
  sealed interface Closure extends Symbol {}

  /** A lambda or a method reference: a call whose last operands are still missing. */
  record Lambda(Call call) implements Closure {}

  /** An instance of a nested class that was given the bean. */
  record NestedInstance(Call constructor) implements Closure {}

  static Symbol derive(String operation, List<Symbol> operands) {
    return operands.contains(Special.UNKNOWN) || operands.contains(Special.FIELD_OR_THIS)
        ? Special.UNKNOWN
        : new Derived(operation, operands);
  }

  /** Returns the value where two branches meet. One that may be the bean counts as the bean. */
  static Symbol merge(Symbol first, Symbol second) {
    if (first.equals(second)) {
      return first;
    }
    if (first == Special.FIELD_OR_THIS || second == Special.FIELD_OR_THIS) {
      return Special.FIELD_OR_THIS;
    }
    if (first != Special.THIS && second != Special.THIS) {
      return Special.UNKNOWN;
    }
    return (first == Special.THIS ? second : first) instanceof Derived field
            && field.operands().equals(List.of(Special.THIS))
        ? Special.FIELD_OR_THIS
        : Special.THIS;
  }

  /** Any one element of a collection, array, stream or iterator. */
  static Symbol elementOf(Symbol items) {
    return derive("[]", List.of(items));
  }

  /** A field and its getter give the same symbol. */
  static Symbol propertyOf(Symbol owner, String memberName) {
    return derive(
        "." + StringUtils.uncapitalize(memberName.replaceFirst("^(get|is)(?=\\p{Lu})", "")),
        List.of(owner));
  }

  /** Gives the same symbol however the operands are grouped. */
  static Symbol concat(List<Symbol> operands) {
    List<Symbol> parts = new ArrayList<>();
    for (Symbol operand : operands) {
      for (Symbol part :
          operand instanceof Derived(String operation, List<Symbol> nested) && operation.equals("+")
              ? nested
              : List.of(operand)) {
        if (part instanceof Text(String text)
            && !parts.isEmpty()
            && parts.getLast() instanceof Text(String previous)) {
          parts.set(parts.size() - 1, new Text(previous + text));
        } else if (!part.equals(new Text(""))) {
          parts.add(part);
        }
      }
    }
    return parts.size() == 1 ? parts.getFirst() : derive("+", parts);
  }
}
