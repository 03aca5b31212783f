package dev.baton.spring.internal.selfcall;

import static dev.baton.spring.internal.selfcall.Symbol.Special.UNKNOWN;
import static java.lang.classfile.TypeKind.INT;
import static java.lang.classfile.TypeKind.REFERENCE;
import static java.util.Objects.requireNonNull;

import dev.baton.spring.internal.selfcall.Call.Dispatch;
import java.lang.classfile.CodeElement;
import java.lang.classfile.CodeModel;
import java.lang.classfile.Instruction;
import java.lang.classfile.Label;
import java.lang.classfile.Opcode;
import java.lang.classfile.TypeKind;
import java.lang.classfile.instruction.ArrayLoadInstruction;
import java.lang.classfile.instruction.ArrayStoreInstruction;
import java.lang.classfile.instruction.BranchInstruction;
import java.lang.classfile.instruction.ConstantInstruction;
import java.lang.classfile.instruction.ConvertInstruction;
import java.lang.classfile.instruction.ExceptionCatch;
import java.lang.classfile.instruction.FieldInstruction;
import java.lang.classfile.instruction.IncrementInstruction;
import java.lang.classfile.instruction.InvokeDynamicInstruction;
import java.lang.classfile.instruction.InvokeInstruction;
import java.lang.classfile.instruction.LabelTarget;
import java.lang.classfile.instruction.LoadInstruction;
import java.lang.classfile.instruction.LookupSwitchInstruction;
import java.lang.classfile.instruction.MonitorInstruction;
import java.lang.classfile.instruction.NewMultiArrayInstruction;
import java.lang.classfile.instruction.NewObjectInstruction;
import java.lang.classfile.instruction.NewPrimitiveArrayInstruction;
import java.lang.classfile.instruction.NewReferenceArrayInstruction;
import java.lang.classfile.instruction.OperatorInstruction;
import java.lang.classfile.instruction.ReturnInstruction;
import java.lang.classfile.instruction.StackInstruction;
import java.lang.classfile.instruction.StoreInstruction;
import java.lang.classfile.instruction.SwitchCase;
import java.lang.classfile.instruction.TableSwitchInstruction;
import java.lang.classfile.instruction.ThrowInstruction;
import java.lang.classfile.instruction.TypeCheckInstruction;
import java.lang.constant.ConstantDesc;
import java.lang.constant.DirectMethodHandleDesc;
import java.lang.constant.MethodTypeDesc;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiFunction;
import java.util.regex.Pattern;

/**
 * A data-flow analysis of one method: interprets its bytecode with symbols in place of values,
 * along every branch, until nothing changes. The results are by instruction, so that the last and
 * most general visit of each one counts.
 */
final class MethodAnalysis {
  /** Calls that do not change the text of a value, or the elements of a collection. */
  private static final Pattern IDENTITY_CALL =
      Pattern.compile(
          "java/lang/\\w+\\.(valueOf|(int|long|short|byte|char|boolean)Value|toString)|java/util/.*\\.(toString|requireNonNull|iterator|stream|sorted|distinct|filter|toList)|java/lang/Iterable\\.iterator");

  private static final Pattern ELEMENT_CALL =
      Pattern.compile("java/util/(Iterator\\.next|\\w*List\\.get(First|Last)?)");

  private final List<CodeElement> code;
  private final List<ExceptionCatch> handlers;
  private final BiFunction<Symbol.NestedInstance, String, Symbol> readCapturedField;
  private final Map<Label, Integer> labelIndexes = new HashMap<>();
  private final Map<Integer, Frame> framesAtLabels = new HashMap<>();
  private final Deque<Integer> pendingIndexes = new ArrayDeque<>();
  private final Map<Integer, Call> calls = new TreeMap<>();
  private final Map<Integer, Symbol.Closure> closures = new TreeMap<>();
  private final Map<String, Symbol> assignedFields = new HashMap<>();

  /**
   * @param call gives the values of the method's receiver and parameters
   * @param readCapturedField gives the value of a nested instance's field
   */
  MethodAnalysis(
      CodeModel body,
      Call call,
      BiFunction<Symbol.NestedInstance, String, Symbol> readCapturedField) {
    this.code = body.elementList();
    this.handlers = body.exceptionHandlers();
    this.readCapturedField = readCapturedField;
    for (int index = 0; index < code.size(); index++) {
      if (code.get(index) instanceof LabelTarget target) {
        labelIndexes.put(target.label(), index);
      }
    }
    Frame frame = new Frame();
    int slot = 0;
    if (call.dispatch() != Dispatch.STATIC) {
      frame.setLocal(slot++, call.operands().getFirst());
    }
    for (int index = 0; index < call.type().parameterCount(); index++) {
      frame.setLocal(slot, call.getArguments().get(index));
      slot += TypeKind.from(call.type().parameterType(index)).slotSize();
    }
    interpretBlock(0, frame);
    while (!pendingIndexes.isEmpty()) {
      int index = pendingIndexes.pop();
      interpretBlock(index + 1, requireNonNull(framesAtLabels.get(index)).copy());
    }
  }

  Collection<Call> getCalls() {
    return calls.values();
  }

  /** The closures that the method creates and that refer to the bean. */
  Collection<Symbol.Closure> getClosures() {
    return closures.values();
  }

  Symbol getAssignedField(String name) {
    return assignedFields.getOrDefault(name, UNKNOWN);
  }

  private void interpretBlock(int startIndex, Frame frame) {
    for (int index = startIndex; index < code.size(); index++) {
      if (code.get(index) instanceof LabelTarget target) {
        jumpTo(target.label(), frame);
        return;
      }
      if (code.get(index) instanceof Instruction instruction) {
        for (ExceptionCatch handler : handlers) {
          if (getIndex(handler.tryStart()) < index
              && index < labelIndexes.getOrDefault(handler.tryEnd(), code.size())) {
            jumpTo(handler.handler(), frame.copyForExceptionHandler());
          }
        }
        if (!interpretControlFlow(instruction, frame, index)) {
          return;
        }
      }
    }
  }

  private int getIndex(Label label) {
    return requireNonNull(labelIndexes.get(label));
  }

  private void jumpTo(Label label, Frame frame) {
    Frame known = framesAtLabels.putIfAbsent(getIndex(label), frame.copy());
    if (known == null || known.merge(frame)) {
      pendingIndexes.push(getIndex(label));
    }
  }

  /** Returns whether the next instruction can follow. */
  private boolean interpretControlFlow(Instruction instruction, Frame frame, int index) {
    switch (instruction) {
      case BranchInstruction branch -> {
        String opcode = branch.opcode().name();
        frame.popSlots(opcode.startsWith("IF_") ? 2 : opcode.startsWith("IF") ? 1 : 0);
        jumpTo(branch.target(), frame);
        return opcode.startsWith("IF");
      }
      case LookupSwitchInstruction table ->
          jumpToCases(table.cases(), table.defaultTarget(), frame);
      case TableSwitchInstruction table -> jumpToCases(table.cases(), table.defaultTarget(), frame);
      case ReturnInstruction _, ThrowInstruction _ -> {}
      default -> {
        interpret(instruction, frame, index);
        return true;
      }
    }
    return false;
  }

  private void jumpToCases(List<SwitchCase> cases, Label defaultTarget, Frame frame) {
    frame.pop(INT);
    cases.forEach(each -> jumpTo(each.target(), frame));
    jumpTo(defaultTarget, frame);
  }

  private void interpret(Instruction instruction, Frame frame, int index) {
    switch (instruction) {
      case LoadInstruction load -> frame.push(load.typeKind(), frame.getLocal(load.slot()));
      case StoreInstruction store -> frame.setLocal(store.slot(), frame.pop(store.typeKind()));
      case IncrementInstruction increment -> frame.setLocal(increment.slot(), UNKNOWN);
      case ConstantInstruction constant ->
          frame.push(constant.typeKind(), new Symbol.Text(constant.constantValue().toString()));
      case ConvertInstruction convert ->
          frame.push(convert.toType(), frame.pop(convert.fromType()));
      case FieldInstruction field -> interpretField(field, frame);
      case InvokeInstruction invoke -> interpretCall(invoke, frame, index);
      case InvokeDynamicInstruction invoke -> interpretDynamicCall(invoke, frame, index);
      case OperatorInstruction operator -> interpretOperator(operator, frame);
      case StackInstruction _ -> interpretStack(instruction.opcode(), frame);
      case NewObjectInstruction _ -> frame.push(REFERENCE, new Symbol.Uninitialized(index));
      case ArrayLoadInstruction load -> {
        frame.pop(INT);
        frame.push(load.typeKind(), Symbol.elementOf(frame.pop(REFERENCE)));
      }
      case ArrayStoreInstruction store -> frame.popSlots(2 + store.typeKind().slotSize());
      case MonitorInstruction _ -> frame.popSlots(1);
      case NewMultiArrayInstruction array ->
          replaceWithUnknown(frame, array.dimensions(), REFERENCE);
      case NewPrimitiveArrayInstruction _, NewReferenceArrayInstruction _ ->
          replaceWithUnknown(frame, 1, REFERENCE);
      case TypeCheckInstruction _ when instruction.opcode() == Opcode.INSTANCEOF ->
          replaceWithUnknown(frame, 1, INT);
      default -> {}
    }
  }

  private static void replaceWithUnknown(Frame frame, int slotCount, TypeKind result) {
    frame.popSlots(slotCount);
    frame.push(result, UNKNOWN);
  }

  private static void interpretOperator(OperatorInstruction operator, Frame frame) {
    int size = operator.typeKind().slotSize();
    switch (operator.opcode()) {
      case ARRAYLENGTH, INEG, LNEG, FNEG, DNEG ->
          replaceWithUnknown(frame, size, operator.typeKind());
      case LSHL, LSHR, LUSHR -> replaceWithUnknown(frame, size + 1, operator.typeKind());
      case LCMP, FCMPL, FCMPG, DCMPL, DCMPG -> replaceWithUnknown(frame, 2 * size, INT);
      default -> replaceWithUnknown(frame, 2 * size, operator.typeKind());
    }
  }

  private static void interpretStack(Opcode opcode, Frame frame) {
    switch (opcode) {
      case POP -> frame.popSlots(1);
      case POP2 -> frame.popSlots(2);
      case DUP -> frame.duplicate(1, 0);
      case DUP_X1 -> frame.duplicate(1, 1);
      case DUP_X2 -> frame.duplicate(1, 2);
      case DUP2 -> frame.duplicate(2, 0);
      case DUP2_X1 -> frame.duplicate(2, 1);
      case DUP2_X2 -> frame.duplicate(2, 2);
      case SWAP -> {
        frame.duplicate(1, 1);
        frame.popSlots(1);
      }
      default -> throw new AssertionError(opcode);
    }
  }

  private void interpretField(FieldInstruction field, Frame frame) {
    TypeKind kind = TypeKind.from(field.typeSymbol());
    String name = field.name().stringValue();
    switch (field.opcode()) {
      case GETSTATIC ->
          frame.push(
              kind, new Symbol.Derived(field.owner().asInternalName() + "." + name, List.of()));
      case PUTSTATIC -> frame.pop(kind);
      case GETFIELD -> {
        Symbol owner = frame.pop(REFERENCE);
        frame.push(
            kind,
            owner instanceof Symbol.NestedInstance nested
                ? readCapturedField.apply(nested, name)
                : Symbol.propertyOf(owner, name));
      }
      default -> {
        assignedFields.put(name, frame.pop(kind));
        frame.pop(REFERENCE);
      }
    }
  }

  private void interpretCall(InvokeInstruction invoke, Frame frame, int index) {
    Dispatch dispatch =
        switch (invoke.opcode()) {
          case INVOKESTATIC -> Dispatch.STATIC;
          case INVOKESPECIAL -> Dispatch.SPECIAL;
          default -> Dispatch.VIRTUAL;
        };
    List<Symbol> operands = frame.popArguments(invoke.typeSymbol());
    if (dispatch != Dispatch.STATIC) {
      operands.addFirst(frame.pop(REFERENCE));
    }
    Call call =
        new Call(
            dispatch,
            invoke.owner().asInternalName(),
            invoke.name().stringValue(),
            invoke.typeSymbol(),
            operands);
    if (dispatch == Dispatch.SPECIAL
        && operands.getFirst() instanceof Symbol.Uninitialized created) {
      boolean isClosure = call.owner().contains("$") && call.passesBean();
      frame.replaceOnStack(
          created, isClosure ? addClosure(index, new Symbol.NestedInstance(call)) : UNKNOWN);
    }
    calls.put(index, call);
    frame.push(TypeKind.from(call.type().returnType()), getResult(call));
  }

  private static Symbol getResult(Call call) {
    String method = call.owner() + "." + call.name();
    if (call.operands().isEmpty()) {
      return UNKNOWN;
    }
    Symbol first = call.operands().getFirst();
    if (IDENTITY_CALL.matcher(method).matches()) {
      return first;
    }
    if (ELEMENT_CALL.matcher(method).matches()) {
      return Symbol.elementOf(first);
    }
    return call.dispatch() == Dispatch.VIRTUAL && call.operands().size() == 1
        ? Symbol.propertyOf(first, call.name())
        : UNKNOWN;
  }

  private void interpretDynamicCall(InvokeDynamicInstruction invoke, Frame frame, int index) {
    List<Symbol> operands = frame.popArguments(invoke.typeSymbol());
    List<ConstantDesc> constants = invoke.bootstrapArgs();
    Symbol result = UNKNOWN;
    if (invoke.bootstrapMethod().methodName().equals("makeConcatWithConstants")) {
      result = concat(constants.getFirst().toString(), operands);
    } else if (invoke.bootstrapMethod().owner().displayName().equals("LambdaMetafactory")
        && constants.get(1) instanceof DirectMethodHandleDesc target) {
      Dispatch dispatch =
          switch (target.kind()) {
            case STATIC, INTERFACE_STATIC, CONSTRUCTOR -> Dispatch.STATIC;
            case SPECIAL, INTERFACE_SPECIAL -> Dispatch.SPECIAL;
            default -> Dispatch.VIRTUAL;
          };
      String owner = target.owner().descriptorString();
      Call call =
          new Call(
              dispatch,
              owner.substring(1, owner.length() - 1),
              target.methodName(),
              MethodTypeDesc.ofDescriptor(target.lookupDescriptor()),
              operands);
      result = call.passesBean() ? addClosure(index, new Symbol.Lambda(call)) : UNKNOWN;
    }
    frame.push(TypeKind.from(invoke.typeSymbol().returnType()), result);
  }

  /** In the recipe of a string concatenation, the character U+0001 stands for the next operand. */
  private static Symbol concat(String recipe, List<Symbol> operands) {
    String[] texts = recipe.split("\u0001", -1);
    List<Symbol> parts = new ArrayList<>(List.of(new Symbol.Text(texts[0])));
    for (int index = 0; index < operands.size(); index++) {
      parts.add(operands.get(index));
      parts.add(new Symbol.Text(texts[index + 1]));
    }
    return Symbol.concat(parts);
  }

  private Symbol addClosure(int index, Symbol.Closure closure) {
    closures.put(index, closure);
    return closure;
  }
}
