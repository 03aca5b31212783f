package dev.baton.spring.internal.lock;

import java.lang.annotation.Annotation;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.springframework.beans.factory.Aware;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.beans.factory.annotation.Autowired;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.AbstractBeanDefinition;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;
import org.springframework.util.ObjectUtils;
import org.springframework.util.ReflectionUtils;

/** Finds a bean's annotated methods, and checks that Spring's proxy can intercept them. */
public final class ProxyMethodValidator {
  private static final String CALLBACK_REFUSAL =
      "Spring calls init and destroy methods without its proxy, so it would run unlocked. Use @EventListener with ApplicationReadyEvent or ContextClosedEvent, or call baton.withLock.";

  private ProxyMethodValidator() {}

  public static List<Method> findMethods(
      Class<?> type, Class<? extends Annotation> annotation, Predicate<Method> isAnnotated) {
    if (!AnnotationUtils.isCandidateClass(type, annotation)) {
      return List.of();
    }
    return Stream.of(
            ReflectionUtils.getUniqueDeclaredMethods(type, ReflectionUtils.USER_DECLARED_METHODS))
        .filter(isAnnotated)
        .toList();
  }

  public static void requireInterceptable(Method method) {
    int modifiers = method.getModifiers() & (Modifier.PRIVATE | Modifier.STATIC | Modifier.FINAL);
    if (modifiers != 0) {
      throw new IllegalArgumentException(
          "Spring cannot intercept a %s method, so it would run unlocked. Remove that modifier, and call the method from another bean."
              .formatted(Modifier.toString(modifiers)));
    }
    if (isLifecycleCallback(method)) {
      throw new IllegalArgumentException(CALLBACK_REFUSAL);
    }
  }

  /**
   * Refuses the callbacks that only a bean's definition names, as {@code @Bean(initMethod = …)}
   * does.
   */
  public static void requireNoCallbackOf(
      String beanName, ConfigurableBeanFactory beans, Method method) {
    if (method.getParameterCount() == 0
        && beans instanceof BeanDefinitionRegistry registry
        && registry.containsBeanDefinition(beanName)
        && beans.getMergedBeanDefinition(beanName) instanceof AbstractBeanDefinition definition
        && (ObjectUtils.containsElement(definition.getInitMethodNames(), method.getName())
            || ObjectUtils.containsElement(definition.getDestroyMethodNames(), method.getName()))) {
      throw new IllegalArgumentException(CALLBACK_REFUSAL);
    }
  }

  public static boolean isAsync(Method method) {
    return AnnotatedElementUtils.hasAnnotation(method, Async.class)
        || AnnotatedElementUtils.hasAnnotation(method.getDeclaringClass(), Async.class);
  }

  static boolean isLifecycleCallback(Method method) {
    return hasAnyAnnotation(
            method, "jakarta.annotation.PostConstruct", "jakarta.annotation.PreDestroy")
        || implementsAny(
            method, type -> type == InitializingBean.class || type == DisposableBean.class);
  }

  static boolean isInjectionPoint(Method method) {
    return hasAnyAnnotation(
            method,
            Autowired.class.getName(),
            "org.springframework.beans.factory.annotation.Value",
            "jakarta.annotation.Resource",
            "jakarta.inject.Inject")
        || implementsAny(method, Aware.class::isAssignableFrom);
  }

  private static boolean hasAnyAnnotation(Method method, String... annotationNames) {
    return Stream.of(annotationNames)
        .anyMatch(name -> AnnotatedElementUtils.isAnnotated(method, name));
  }

  private static boolean implementsAny(Method method, Predicate<Class<?>> isCallbackInterface) {
    return Stream.concat(
            Stream.of(InitializingBean.class, DisposableBean.class),
            ClassUtils.getAllInterfacesForClassAsSet(method.getDeclaringClass()).stream())
        .filter(type ->
            type.getName().startsWith("org.springframework.")
                && type.isAssignableFrom(method.getDeclaringClass()))
        .anyMatch(type -> isCallbackInterface.test(type) && ClassUtils.hasMethod(type, method));
  }
}
