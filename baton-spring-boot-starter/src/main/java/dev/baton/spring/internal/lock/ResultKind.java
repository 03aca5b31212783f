package dev.baton.spring.internal.lock;

import dev.baton.spring.internal.persistence.OptionalLibraries;
import java.lang.reflect.Method;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Flow;
import java.util.concurrent.Future;
import java.util.stream.BaseStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.springframework.core.KotlinDetector;
import org.springframework.core.ReactiveAdapterRegistry;
import org.springframework.core.ResolvableType;
import org.springframework.http.HttpEntity;
import org.springframework.util.ClassUtils;

/** When the work of a method has ended, by its declared return type. */
enum ResultKind {
  /** When it returns. */
  VALUE,

  /** The declared type, such as {@code Object}, leaves it open, so the returned object decides. */
  UNKNOWN,

  STAGE,
  MONO,
  FLUX;

  static final String FIX =
      " Return the finished result, such as a List, or declare a CompletionStage, Mono or Flux.";

  private static final String MVC = "org.springframework.web.";
  private static final List<Class<?>> DEFERRED_TYPES =
      Stream.concat(
              Stream.<Class<?>>of(
                  Future.class,
                  CompletionStage.class,
                  Callable.class,
                  BaseStream.class,
                  Flow.Publisher.class),
              Stream.of(
                      "org.reactivestreams.Publisher",
                      MVC + "context.request.async.DeferredResult",
                      MVC + "context.request.async.WebAsyncTask",
                      MVC + "servlet.mvc.method.annotation.ResponseBodyEmitter",
                      MVC + "servlet.mvc.method.annotation.StreamingResponseBody",
                      "kotlin.sequences.Sequence")
                  .filter(name -> ClassUtils.isPresent(name, ResultKind.class.getClassLoader()))
                  .map(
                      name -> ClassUtils.resolveClassName(name, ResultKind.class.getClassLoader())))
          .toList();
  private static final ClassValue<Boolean> IS_DEFERRED =
      new ClassValue<>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
          return DEFERRED_TYPES.stream().anyMatch(deferred -> deferred.isAssignableFrom(type))
              || ReactiveAdapterRegistry.getSharedInstance().getAdapter(type) != null;
        }
      };

  /** Throws {@link IllegalArgumentException} if the lock could not last until the work's end. */
  static ResultKind of(Method method, Class<?> beanClass) {
    if (KotlinDetector.isSuspendingFunction(method)) {
      throw new IllegalArgumentException(
          "a suspending function goes on after it returns, when the lock would be released." + FIX);
    }
    ResolvableType type = ResolvableType.forMethodReturnType(method, beanClass);
    Class<?> rawType = method.getReturnType();
    ResultKind kind =
        switch (rawType.getName()) {
          case "java.util.concurrent.CompletionStage", "java.util.concurrent.CompletableFuture" ->
              STAGE;
          case "reactor.core.publisher.Mono" -> MONO;
          case "reactor.core.publisher.Flux", "org.reactivestreams.Publisher" -> FLUX;
          default -> isOpen(type) ? UNKNOWN : VALUE;
        };
    // Spring waits for the future of an @Async method, on the executor's thread.
    if (kind == STAGE
        || kind == MONO
        || kind == FLUX
        || (rawType == Future.class && ProxyMethodValidator.isAsync(method))) {
      requireFinished(type.getGeneric(0), type, new HashSet<>());
    } else {
      requireFinished(type, type, new HashSet<>());
    }
    return kind;
  }

  /**
   * Returns the object in {@code result} whose work goes on or has yet to start, if there is one.
   */
  static @Nullable Object findDeferred(@Nullable Object result) {
    if (result instanceof Optional<?> optional) {
      return findDeferred(optional.orElse(null));
    }
    if (OptionalLibraries.SPRING_WEB && result instanceof HttpEntity<?> response) {
      return findDeferred(response.getBody());
    }
    return result != null && IS_DEFERRED.get(result.getClass()) ? result : null;
  }

  private static boolean isOpen(ResolvableType type) {
    return type.toClass() == Object.class
        || (isWrapper(type.toClass()) && isOpen(type.getGeneric(0)));
  }

  private static boolean isWrapper(Class<?> type) {
    return type == Optional.class
        || (OptionalLibraries.SPRING_WEB && HttpEntity.class.isAssignableFrom(type));
  }

  private static void requireFinished(
      ResolvableType type, ResolvableType returnType, Set<ResolvableType> visited) {
    Class<?> rawType = type.toClass();
    if (IS_DEFERRED.get(rawType)) {
      throw new IllegalArgumentException(
          "it returns %s, and the work of a %s goes on after the method has returned, when the lock would be released.%s"
              .formatted(returnType, rawType.getSimpleName(), FIX));
    }
    if (type.isArray()) {
      requireFinished(type.getComponentType(), returnType, visited);
    } else if ((isWrapper(rawType)
            || Iterable.class.isAssignableFrom(rawType)
            || Map.class.isAssignableFrom(rawType))
        && visited.add(type)) {
      for (ResolvableType argument : type.getGenerics()) {
        requireFinished(argument, returnType, visited);
      }
    }
  }
}
