package dev.baton.spring.internal.selfcall;

import dev.baton.spring.internal.key.KeyExpression;
import java.util.List;

/**
 * The lock that a method gets when it is called through the proxy.
 *
 * @param keys empty for a job, whose lock no other method has
 * @param outlivesCall whether the lock lasts until the method's asynchronous result ends
 */
public record AdvisedMethod(List<KeyExpression> keys, boolean read, boolean outlivesCall) {
  public static final AdvisedMethod JOB = new AdvisedMethod(List.of(), false, false);

  List<Symbol> getNames(List<Symbol> arguments) {
    return keys.stream()
        .flatMap(key -> new KeySymbols(key, arguments).getNames().stream())
        .toList();
  }
}
