package dev.baton.spring.internal.lock;

import static java.util.Objects.requireNonNull;

import dev.baton.Lease;
import dev.baton.internal.support.Durations;
import dev.baton.spring.WithLock;
import dev.baton.spring.internal.key.KeyExpression;
import dev.baton.spring.internal.selfcall.AdvisedMethod;
import dev.baton.spring.internal.transaction.DatabaseScope;
import dev.baton.spring.internal.transaction.LockInvocationContext;
import dev.baton.spring.internal.transaction.LockMode;
import dev.baton.spring.internal.transaction.LockRequest;
import dev.baton.spring.internal.transaction.TransactionalBaton;
import dev.baton.spring.internal.transaction.WaitPolicy;
import java.lang.reflect.Method;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.springframework.core.env.Environment;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.util.ClassUtils;

/**
 * What a method's {@link WithLock} says, validated.
 *
 * @param isAsync whether the method has {@code @Async}, so that the advice runs on an executor
 */
record LockMethodMetadata(
    String name,
    ResultKind resultKind,
    List<KeyExpression> keys,
    boolean read,
    WaitPolicy.Timed waitPolicy,
    boolean interruptOnLoss,
    boolean failOnLoss,
    DatabaseScope scope,
    boolean isAsync) {

  static LockMethodMetadata of(
      Method method, Class<?> beanClass, Environment environment, StandardEvaluationContext spel) {
    String name = ClassUtils.getQualifiedMethodName(method);
    WithLock lock = requireNonNull(LockAnnotations.find(method), name);
    try {
      ProxyMethodValidator.requireInterceptable(method);
      if (lock.key().length == 0) {
        throw new IllegalArgumentException("it has no key.");
      }
      return new LockMethodMetadata(
          name,
          ResultKind.of(method, beanClass),
          Stream.of(lock.key())
              .map(key ->
                  new KeyExpression(environment.resolveRequiredPlaceholders(key), method, spel))
              .toList(),
          lock.read(),
          new WaitPolicy.Timed(
              Durations.parse("waitFor", environment.resolveRequiredPlaceholders(lock.waitFor()))),
          lock.interruptOnLoss(),
          lock.failOnLoss(),
          lock.guardsDatabase() ? DatabaseScope.of(method, beanClass) : DatabaseScope.UNGUARDED,
          ProxyMethodValidator.isAsync(method));
    } catch (IllegalArgumentException e) {
      throw newStartupFailure(name, e);
    }
  }

  static IllegalStateException newStartupFailure(String name, IllegalArgumentException cause) {
    return new IllegalStateException("@WithLock on " + name + ": " + cause.getMessage(), cause);
  }

  LockRequest newRequest(TransactionalBaton baton, Object[] arguments) {
    List<String> names = new ArrayList<>(keys.size());
    try {
      for (KeyExpression key : keys) {
        key.evaluate(arguments, names);
      }
      if (names.isEmpty()) {
        throw new IllegalArgumentException("the key gives no name, so there is nothing to lock.");
      }
    } catch (IllegalArgumentException e) {
      throw new IllegalArgumentException("@WithLock on " + name + ": " + e.getMessage(), e);
    }
    LockRequest request = baton.newRequest(names, scope, name);
    return read ? request.withMode(LockMode.READ) : request;
  }

  LockInvocationContext newContext(Lease lease) {
    return new LockInvocationContext(lease, interruptOnLoss, failOnLoss);
  }

  AdvisedMethod toAdvisedMethod() {
    return new AdvisedMethod(
        keys, read, resultKind != ResultKind.VALUE && resultKind != ResultKind.UNKNOWN);
  }
}
