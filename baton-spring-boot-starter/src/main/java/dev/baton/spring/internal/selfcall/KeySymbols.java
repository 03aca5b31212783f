package dev.baton.spring.internal.selfcall;

import dev.baton.spring.internal.key.KeyExpression;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.Literal;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.VariableReference;

/** Evaluates a key with symbols for its arguments, as {@link MethodAnalysis} does bytecode. */
record KeySymbols(KeyExpression key, List<Symbol> arguments) {

  /** Returns a symbol for each name, or for any one of the names that a projection gives. */
  List<Symbol> getNames() {
    SpelNode root = key.getRoot();
    return (root instanceof InlineList ? getChildren(root) : List.of(root))
        .stream().map(node -> evaluate(node, Symbol.Special.UNKNOWN)).toList();
  }

  /** Takes the object that a property refers to, and that {@code #this} stands for. */
  private Symbol evaluate(SpelNode node, Symbol current) {
    return switch (node) {
      case Literal literal -> new Symbol.Text(String.valueOf(literal.getLiteralValue().getValue()));
      case OpPlus _ -> Symbol.concat(evaluateChildren(node, current));
      case PropertyOrFieldReference property -> Symbol.propertyOf(current, property.getName());
      case MethodReference call when call.getChildCount() == 0 ->
          call.getName().equals("toString") ? current : Symbol.propertyOf(current, call.getName());
      case Projection _ -> evaluate(node.getChild(0), Symbol.elementOf(current));
      case VariableReference _ -> {
        Integer index = key.findParameterIndex(node.toStringAST().substring(1));
        yield index == null ? current : arguments.get(index);
      }
      case CompoundExpression _ -> {
        Symbol value = current;
        for (SpelNode step : getChildren(node)) {
          value = evaluate(step, value);
        }
        yield value;
      }
      default -> {
        List<Symbol> operands = new ArrayList<>(evaluateChildren(node, current));
        if (node instanceof MethodReference
            || node instanceof Indexer
            || node instanceof Selection) {
          operands.add(current);
        }
        yield Symbol.derive(node.toStringAST().replaceAll("#\\w+", "#"), operands);
      }
    };
  }

  private List<Symbol> evaluateChildren(SpelNode node, Symbol current) {
    return getChildren(node).stream().map(child -> evaluate(child, current)).toList();
  }

  private static List<SpelNode> getChildren(SpelNode node) {
    return IntStream.range(0, node.getChildCount()).mapToObj(node::getChild).toList();
  }
}
