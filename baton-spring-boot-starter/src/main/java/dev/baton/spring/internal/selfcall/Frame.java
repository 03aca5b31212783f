package dev.baton.spring.internal.selfcall;

import static dev.baton.spring.internal.selfcall.Symbol.Special.UNKNOWN;

import java.lang.classfile.TypeKind;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** The local variables and the operand stack of the JVM, slot by slot. */
final class Frame {
  private final Map<Integer, Symbol> locals;
  private final List<Symbol> stack;

  Frame() {
    this(new HashMap<>(), new ArrayList<>());
  }

  private Frame(Map<Integer, Symbol> locals, List<Symbol> stack) {
    this.locals = locals;
    this.stack = stack;
  }

  Frame copy() {
    return new Frame(new HashMap<>(locals), new ArrayList<>(stack));
  }

  Frame copyForExceptionHandler() {
    return new Frame(new HashMap<>(locals), new ArrayList<>(List.of(UNKNOWN)));
  }

  /** Generalizes this frame to cover {@code other} too. Returns whether it has changed. */
  boolean merge(Frame other) {
    Frame previous = copy();
    other.locals.keySet().forEach(slot -> locals.putIfAbsent(slot, UNKNOWN));
    locals.replaceAll((slot, value) -> Symbol.merge(value, other.getLocal(slot)));
    for (int index = 0; index < stack.size(); index++) {
      stack.set(index, Symbol.merge(stack.get(index), other.stack.get(index)));
    }
    return !locals.equals(previous.locals) || !stack.equals(previous.stack);
  }

  Symbol getLocal(int slot) {
    return locals.getOrDefault(slot, UNKNOWN);
  }

  void setLocal(int slot, Symbol value) {
    locals.put(slot, value);
  }

  void push(TypeKind kind, Symbol value) {
    stack.addAll(Collections.nCopies(kind.slotSize(), value));
  }

  Symbol pop(TypeKind kind) {
    Symbol value = stack.getLast();
    popSlots(kind.slotSize());
    return value;
  }

  void popSlots(int slotCount) {
    stack.subList(stack.size() - slotCount, stack.size()).clear();
  }

  /** Returns them in the order of the parameters. */
  List<Symbol> popArguments(MethodTypeDesc type) {
    List<Symbol> arguments = new ArrayList<>();
    type.parameterList()
        .reversed()
        .forEach(parameter -> arguments.addFirst(pop(TypeKind.from(parameter))));
    return arguments;
  }

  /** Copies the top {@code slotCount} slots to below the {@code skippedCount} slots under them. */
  void duplicate(int slotCount, int skippedCount) {
    stack.addAll(
        stack.size() - slotCount - skippedCount,
        List.copyOf(stack.subList(stack.size() - slotCount, stack.size())));
  }

  void replaceOnStack(Symbol previous, Symbol value) {
    Collections.replaceAll(stack, previous, value);
  }
}
