package dev.baton.spring.internal.selfcall;

import static dev.baton.spring.internal.selfcall.Symbol.Special.THIS;
import static dev.baton.spring.internal.selfcall.Symbol.Special.UNKNOWN;

import dev.baton.Baton;
import dev.baton.spring.internal.selfcall.Call.Dispatch;
import java.lang.annotation.Annotation;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.CodeModel;
import java.lang.classfile.MethodModel;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import org.springframework.util.ClassUtils;

/**
 * Refuses a bean that calls one of its advised methods on {@code this}, unless the caller provably
 * holds the same lock. It starts from each method that can be called from outside, and follows
 * private methods, lambdas and nested classes.
 */
public final class SelfCallValidator {
  /** Bounds recursion, in which every level has new symbols. */
  private static final int MAX_CALL_DEPTH = 10;

  /** The types that may run a closure after the call that passes it has returned. */
  private static final Pattern ASYNC_CONSUMER =
      Pattern.compile(
          "java/util/concurrent/(?!Concurrent|CopyOnWrite|atomic/|Callable).*|java/lang/Thread.*|java/util/Timer|(reactor|io/reactivex)/.*|.*(Executor|Scheduler)\\w*");

  /** The calls that put a closure into a collection, from where any thread may run it. */
  private static final Pattern STORING_CALL =
      Pattern.compile("java/util/.*\\.(add\\w*|put\\w*|offer\\w*|push|set|of)");

  private record HeldLock(Symbol name, boolean read, boolean outlivesCall) {}

  private record Visit(Call call, Set<HeldLock> held) {}

  private final String annotation;
  private final Function<Method, @Nullable AdvisedMethod> findAdvice;
  private final BeanClassFiles classFiles;
  private final Set<Visit> visited = new HashSet<>();

  /** The methods that lead to the current one, from the one that was called from outside. */
  private final Deque<Call> callStack = new ArrayDeque<>();

  private boolean isEntryPointAdvised;

  private SelfCallValidator(
      Class<?> beanClass,
      Class<? extends Annotation> annotation,
      Function<Method, @Nullable AdvisedMethod> findAdvice) {
    this.annotation = "@" + annotation.getSimpleName();
    this.findAdvice = findAdvice;
    this.classFiles = new BeanClassFiles(beanClass);
  }

  /** Throws {@link IllegalStateException}, naming the caller and the called method. */
  public static void validate(
      Class<?> beanClass,
      Class<? extends Annotation> annotation,
      Function<Method, @Nullable AdvisedMethod> findAdvice) {
    SelfCallValidator validator = new SelfCallValidator(beanClass, annotation, findAdvice);
    for (Class<?> type : validator.classFiles.getSupertypes()) {
      String owner = BeanClassFiles.getInternalName(type);
      validator
          .classFiles
          .getMethods(owner)
          .forEach(method -> validator.visitEntryPoint(type, owner, method));
    }
  }

  private void visitEntryPoint(Class<?> type, String owner, MethodModel model) {
    int flags = model.flags().flagsMask();
    // Spring calls private methods too, if they have an annotation such as @PostConstruct.
    boolean isUnreachable =
        Modifier.isPrivate(flags)
            && model.findAttribute(Attributes.runtimeVisibleAnnotations()).isEmpty();
    if (isUnreachable || (flags & (ClassFile.ACC_STATIC | ClassFile.ACC_SYNTHETIC)) != 0) {
      return;
    }
    List<Symbol> operands = new ArrayList<>(List.of(THIS));
    IntStream.range(0, model.methodTypeSymbol().parameterCount())
        .forEach(index -> operands.add(new Symbol.Parameter(index)));
    Call call =
        new Call(
            Dispatch.VIRTUAL,
            owner,
            model.methodName().stringValue(),
            model.methodTypeSymbol(),
            operands);
    Method method = classFiles.resolve(call);
    if (method != null && method.getDeclaringClass() != type) {
      // It is overridden, so only a call on super leads there.
      return;
    }
    AdvisedMethod advice = method == null ? null : findAdvice.apply(method);
    isEntryPointAdvised = advice != null;
    Set<HeldLock> held = new HashSet<>();
    if (advice != null) {
      for (Symbol name : advice.getNames(call.getArguments())) {
        // A key that gives a collection locks each element.
        held.add(new HeldLock(name, advice.read(), advice.outlivesCall()));
        held.add(new HeldLock(Symbol.elementOf(name), advice.read(), advice.outlivesCall()));
      }
    }
    visitBody(owner, call, held);
  }

  private void visitBody(String owner, Call call, Set<HeldLock> held) {
    CodeModel body = classFiles.findCode(owner, call).orElse(null);
    if (body == null || callStack.size() >= MAX_CALL_DEPTH || !visited.add(new Visit(call, held))) {
      return;
    }
    callStack.addLast(call);
    MethodAnalysis analysis = new MethodAnalysis(body, call, this::readCapturedField);
    Set<Symbol.Closure> escaping = new LinkedHashSet<>(analysis.getClosures());
    for (Call nested : analysis.getCalls()) {
      visitCall(nested, held);
      for (Symbol operand : nested.operands()) {
        if (operand instanceof Symbol.Closure closure) {
          escaping.remove(closure);
          visitClosure(
              closure,
              Symbol.elementOf(nested.operands().getFirst()),
              getLocksDuring(nested, held));
        }
      }
    }
    escaping.forEach(closure -> visitClosure(closure, UNKNOWN, Set.of()));
    callStack.removeLast();
  }

  /** Returns the locks that are held while {@code consumer} runs a closure. */
  private static Set<HeldLock> getLocksDuring(Call consumer, Set<HeldLock> held) {
    Set<HeldLock> during = new HashSet<>(held);
    if (consumer.owner().equals(BeanClassFiles.getInternalName(Baton.class))
        && consumer.name().equals("withLock")) {
      during.add(new HeldLock(consumer.getArguments().getFirst(), false, false));
    } else if (ASYNC_CONSUMER.matcher(consumer.owner()).matches()
        || STORING_CALL.matcher(consumer.owner() + "." + consumer.name()).matches()) {
      during.removeIf(lock -> !lock.outlivesCall());
    }
    return during;
  }

  /** Takes the argument that the closure gets if its consumer is an operation on a collection. */
  private void visitClosure(Symbol.Closure closure, Symbol firstArgument, Set<HeldLock> held) {
    switch (closure) {
      case Symbol.Lambda(Call call) -> visitCall(call.complete(firstArgument), held);
      case Symbol.NestedInstance(Call constructor) -> {
        for (MethodModel method : classFiles.getMethods(constructor.owner())) {
          if ((method.flags().flagsMask() & (ClassFile.ACC_STATIC | ClassFile.ACC_SYNTHETIC)) == 0
              && !method.methodName().equalsString("<init>")) {
            Call call =
                new Call(
                    Dispatch.VIRTUAL,
                    constructor.owner(),
                    method.methodName().stringValue(),
                    method.methodTypeSymbol(),
                    List.of(closure));
            visitBody(constructor.owner(), call.complete(UNKNOWN), held);
          }
        }
      }
    }
  }

  private Symbol readCapturedField(Symbol.NestedInstance instance, String fieldName) {
    Call constructor = instance.constructor();
    return classFiles
        .findCode(constructor.owner(), constructor)
        .map(body ->
            new MethodAnalysis(body, constructor, this::readCapturedField)
                .getAssignedField(fieldName))
        .orElse(UNKNOWN);
  }

  private void visitCall(Call call, Set<HeldLock> held) {
    if (!call.passesBean()) {
      return;
    }
    Method method = call.isOnBean() ? classFiles.resolve(call) : null;
    AdvisedMethod advice = method == null ? null : findAdvice.apply(method);
    // An override has its own annotation, or inherits that of the method on super.
    Call entryPoint = callStack.getFirst();
    boolean continuesOverride =
        call.dispatch() == Dispatch.SPECIAL
            && isEntryPointAdvised
            && call.name().equals(entryPoint.name())
            && call.type().parameterCount() == entryPoint.type().parameterCount();
    if (method != null && advice != null && !continuesOverride && !isCovered(advice, call, held)) {
      throw newRefusal(method);
    }
    if (method == null) {
      visitBody(call.owner(), call, held);
    } else if (call.dispatch() == Dispatch.SPECIAL
        || Modifier.isPrivate(method.getModifiers())
        || method.isSynthetic()) {
      // Any other method of the bean is an entry point, where it is validated with fewer locks.
      visitBody(BeanClassFiles.getInternalName(method.getDeclaringClass()), call, held);
    }
  }

  private static boolean isCovered(AdvisedMethod advice, Call call, Set<HeldLock> held) {
    List<Symbol> names = advice.getNames(call.getArguments());
    return !names.isEmpty()
        && names.stream()
            .allMatch(name ->
                name != UNKNOWN
                    && held.stream()
                        .anyMatch(
                            lock -> lock.name().equals(name) && (advice.read() || !lock.read())));
  }

  private IllegalStateException newRefusal(Method called) {
    Call caller = callStack.getFirst();
    return new IllegalStateException(
        "%s on %s: %s.%s calls it on this, which bypasses Spring's proxy, so it would run unlocked. Call it through an injected proxy (a @Lazy field of the bean's own type), or move it to another bean."
            .formatted(
                annotation,
                ClassUtils.getQualifiedMethodName(called),
                caller.owner().replace('/', '.'),
                caller.name()));
  }
}
