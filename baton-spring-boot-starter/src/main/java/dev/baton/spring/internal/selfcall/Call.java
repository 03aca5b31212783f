package dev.baton.spring.internal.selfcall;

import java.lang.constant.MethodTypeDesc;
import java.util.ArrayList;
import java.util.List;

/**
 * A call in bytecode.
 *
 * @param owner the class's internal name, with slashes
 * @param operands the receiver, unless the method is static, and then the arguments
 */
record Call(
    Dispatch dispatch, String owner, String name, MethodTypeDesc type, List<Symbol> operands) {
  enum Dispatch {
    STATIC,
    /** A constructor, or a method of {@code super}. */
    SPECIAL,
    VIRTUAL
  }

  boolean isOnBean() {
    return dispatch != Dispatch.STATIC && operands.getFirst() == Symbol.Special.THIS;
  }

  /** Whether the callee gets the bean, directly or in a closure. */
  boolean passesBean() {
    return operands.stream()
        .anyMatch(operand -> operand == Symbol.Special.THIS || operand instanceof Symbol.Closure);
  }

  List<Symbol> getArguments() {
    return dispatch == Dispatch.STATIC ? operands : operands.subList(1, operands.size());
  }

  /** Supplies the missing operands of a lambda: {@code first}, and then unknown values. */
  Call complete(Symbol first) {
    List<Symbol> all = new ArrayList<>(operands);
    while (all.size() < type.parameterCount() + (dispatch == Dispatch.STATIC ? 0 : 1)) {
      all.add(all.size() == operands.size() ? first : Symbol.Special.UNKNOWN);
    }
    return new Call(dispatch, owner, name, type, all);
  }
}
