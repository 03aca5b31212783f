package dev.baton.spring.internal.key;

import java.lang.reflect.Method;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.springframework.core.DefaultParameterNameDiscoverer;
import org.springframework.expression.EvaluationException;
import org.springframework.expression.ParseException;
import org.springframework.expression.TypedValue;
import org.springframework.expression.spel.ExpressionState;
import org.springframework.expression.spel.SpelNode;
import org.springframework.expression.spel.ast.CompoundExpression;
import org.springframework.expression.spel.ast.Indexer;
import org.springframework.expression.spel.ast.InlineList;
import org.springframework.expression.spel.ast.InlineMap;
import org.springframework.expression.spel.ast.MethodReference;
import org.springframework.expression.spel.ast.OpPlus;
import org.springframework.expression.spel.ast.Projection;
import org.springframework.expression.spel.ast.PropertyOrFieldReference;
import org.springframework.expression.spel.ast.Selection;
import org.springframework.expression.spel.ast.StringLiteral;
import org.springframework.expression.spel.ast.Ternary;
import org.springframework.expression.spel.ast.VariableReference;
import org.springframework.expression.spel.standard.SpelExpressionParser;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ObjectUtils;

/**
 * Lock names in SpEL. Concatenated text is evaluated operand by operand, because SpEL would write
 * "null", or an identity hash that differs on every node, into the name without an error.
 */
public final class KeyExpression {
  private static final String EXAMPLE =
      " Write it like key = \"'stock:' + #sku\", with fixed text in single quotes.";
  private static final Pattern FIXED_TEXT = Pattern.compile("[^#@'\"()]+");

  private final StandardEvaluationContext sharedContext;
  private final Map<String, Integer> parameterIndexes = new LinkedHashMap<>();
  private final SpelNode root;

  /** Not null for the common form {@code 'prefix' + #parameter}, which needs no SpEL context. */
  private final @Nullable PrefixedParameter prefixedParameter;

  private record PrefixedParameter(String prefix, SpelNode variable, int index) {}

  /** Throws {@link IllegalArgumentException} if no call of {@code method} could give a name. */
  public KeyExpression(String source, Method method, StandardEvaluationContext sharedContext) {
    this.sharedContext = sharedContext;
    String[] parameterNames = new DefaultParameterNameDiscoverer().getParameterNames(method);
    for (int index = 0; index < method.getParameterCount(); index++) {
      parameterIndexes.putIfAbsent("p" + index, index);
      parameterIndexes.putIfAbsent("a" + index, index);
      if (parameterNames != null) {
        parameterIndexes.put(parameterNames[index], index);
      }
    }
    if (source.isBlank()) {
      throw new IllegalArgumentException("the key is empty." + EXAMPLE);
    }
    String fix =
        FIXED_TEXT.matcher(source).matches()
            ? " Put fixed text in single quotes: key = \"'" + source.strip() + "'\"."
            : EXAMPLE;
    try {
      root = new SpelExpressionParser().parseRaw(source).getAST();
    } catch (ParseException e) {
      throw new IllegalArgumentException("the key is not SpEL (" + e.getMessage() + ")." + fix, e);
    }
    requireKnownVariables(root, parameterNames != null);
    requireNoUnquotedText(root, fix);
    prefixedParameter = findPrefixedParameter();
  }

  private @Nullable PrefixedParameter findPrefixedParameter() {
    if (root instanceof OpPlus
        && root.getChildCount() == 2
        && root.getChild(0) instanceof StringLiteral prefix
        && root.getChild(1) instanceof VariableReference variable) {
      Integer index = parameterIndexes.get(variable.toStringAST().substring(1));
      String text = String.valueOf(prefix.getLiteralValue().getValue());
      return index == null ? null : new PrefixedParameter(text, variable, index);
    }
    return null;
  }

  public SpelNode getRoot() {
    return root;
  }

  /** Returns null if no parameter has that variable name. */
  public @Nullable Integer findParameterIndex(String variable) {
    return parameterIndexes.get(variable);
  }

  /** Adds the names for a call's {@code arguments} to {@code names}. */
  public void evaluate(Object[] arguments, List<String> names) {
    if (prefixedParameter
        instanceof PrefixedParameter(String prefix, SpelNode variable, int index)) {
      names.add(
          prefix.concat(StableText.toText(variable, requireNotNull(variable, arguments[index]))));
      return;
    }
    StandardEvaluationContext context =
        new StandardEvaluationContext() {
          @Override
          public @Nullable Object lookupVariable(String name) {
            Integer index = parameterIndexes.get(name);
            return index == null ? null : arguments[index];
          }
        };
    sharedContext.applyDelegatesTo(context);
    int firstIndex = names.size();
    collectNames(root, new ExpressionState(context), names);
    for (int index = firstIndex; index < names.size(); index++) {
      StableText.requireNoIdentityText(root, names.get(index), arguments);
    }
  }

  private static void collectNames(SpelNode node, ExpressionState state, List<String> names) {
    switch (node) {
      case Ternary _ when getValue(node.getChild(0), state) instanceof Boolean condition ->
          collectNames(node.getChild(condition ? 1 : 2), state, names);
      case InlineList _ -> {
        for (int index = 0; index < node.getChildCount(); index++) {
          collectNames(node.getChild(index), state, names);
        }
      }
      case CompoundExpression _
          when node.getChild(node.getChildCount() - 1) instanceof Projection ->
          collectProjectedNames(node, 0, state, names);
      default -> {
        for (Object item : toItems(getOperand(node, state))) {
          String name = StableText.toText(node, requireNotNull(node, item));
          if (name.isEmpty()) {
            throw new IllegalArgumentException("the key is empty.");
          }
          names.add(name);
        }
      }
    }
  }

  /**
   * Follows a path such as {@code #order.lines.![…]}, and evaluates the projection for each item.
   */
  private static void collectProjectedNames(
      SpelNode path, int stepIndex, ExpressionState state, List<String> names) {
    Object value =
        requireNotNull(path.getChild(stepIndex), getValue(path.getChild(stepIndex), state));
    if (stepIndex < path.getChildCount() - 2) {
      state.pushActiveContextObject(new TypedValue(value));
      collectProjectedNames(path, stepIndex + 1, state, names);
      state.popActiveContextObject();
      return;
    }
    for (Object item : value instanceof Map<?, ?> map ? map.entrySet() : toItems(value)) {
      state.pushActiveContextObject(new TypedValue(item));
      state.enterScope();
      collectNames(path.getChild(stepIndex + 1).getChild(0), state, names);
      state.exitScope();
      state.popActiveContextObject();
    }
  }

  /** An array of bytes or characters is one value, not a name for each element. */
  private static Collection<?> toItems(Object value) {
    if (value instanceof Collection<?> items) {
      return items;
    }
    return ObjectUtils.isArray(value) && !(value instanceof byte[] || value instanceof char[])
        ? Arrays.asList(ObjectUtils.toObjectArray(value))
        : List.of(value);
  }

  private static Object getOperand(SpelNode node, ExpressionState state) {
    if (node instanceof OpPlus && node.getChildCount() == 2) {
      Object left = getOperand(node.getChild(0), state);
      Object right = getOperand(node.getChild(1), state);
      if (!(left instanceof Number && right instanceof Number)) {
        return StableText.toText(node.getChild(0), left)
            + StableText.toText(node.getChild(1), right);
      }
    } else if (node instanceof Ternary
        && getValue(node.getChild(0), state) instanceof Boolean condition) {
      return getOperand(node.getChild(condition ? 1 : 2), state);
    }
    return requireNotNull(
        node,
        node instanceof CompoundExpression ? getPathValue(node, state) : getValue(node, state));
  }

  /** Evaluates {@code a.b.c()}, and checks each value whose text or hash code the path takes. */
  private static @Nullable Object getPathValue(SpelNode path, ExpressionState state) {
    for (int index = 1; index < path.getChildCount(); index++) {
      if (path.getChild(index) instanceof MethodReference call
          && call.getChildCount() == 0
          && (call.getName().equals("toString") || call.getName().equals("hashCode"))) {
        Object receiver = getPrefixValue(path, index, state);
        if (receiver != null && call.getName().equals("toString")) {
          StableText.toText(path, receiver);
        } else if (receiver != null) {
          StableText.requireStableHash(path, receiver);
        }
      }
    }
    return getValue(path, state);
  }

  private static @Nullable Object getPrefixValue(
      SpelNode path, int stepCount, ExpressionState state) {
    Object value = getValue(path.getChild(0), state);
    for (int index = 1; index < stepCount && value != null; index++) {
      state.pushActiveContextObject(new TypedValue(value));
      value = getValue(path.getChild(index), state);
      state.popActiveContextObject();
    }
    return value;
  }

  private static Object requireNotNull(SpelNode node, @Nullable Object value) {
    if (value == null) {
      throw new IllegalArgumentException(node.toStringAST() + " in the key is null.");
    }
    return value;
  }

  private static @Nullable Object getValue(SpelNode node, ExpressionState state) {
    try {
      return node.getValue(state);
    } catch (EvaluationException e) {
      throw new IllegalArgumentException(
          node.toStringAST() + " in the key failed: " + e.getMessage(), e);
    }
  }

  /** The expression has no root object, so a word that starts a path can only be unquoted text. */
  private static void requireNoUnquotedText(SpelNode node, String fix) {
    if (node instanceof PropertyOrFieldReference word) {
      throw new IllegalArgumentException(
          "the key has the unquoted word " + word.getName() + "." + fix);
    }
    if (node instanceof Projection
        || node instanceof Selection
        || node instanceof Indexer
        || node instanceof InlineMap) {
      return;
    }
    for (int index = 0; index < node.getChildCount(); index++) {
      SpelNode child = node.getChild(index);
      boolean isPropertyOfPath =
          node instanceof CompoundExpression
              && index > 0
              && child instanceof PropertyOrFieldReference;
      if (!isPropertyOfPath) {
        requireNoUnquotedText(child, fix);
      }
    }
  }

  private void requireKnownVariables(SpelNode node, boolean hasParameterNames) {
    if (node instanceof VariableReference) {
      String name = node.toStringAST().substring(1);
      if (!name.equals("this") && !parameterIndexes.containsKey(name)) {
        throw new IllegalArgumentException(
            "the key names #%s, but the method's variables are %s.%s"
                .formatted(
                    name,
                    parameterIndexes.keySet(),
                    hasParameterNames
                        ? ""
                        : " Compile with -parameters to use the names of arguments."));
      }
    }
    for (int index = 0; index < node.getChildCount(); index++) {
      requireKnownVariables(node.getChild(index), hasParameterNames);
    }
  }
}
