package dev.baton.spring.internal.lock;

import dev.baton.spring.WithLock;
import dev.baton.spring.internal.selfcall.SelfCallValidator;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.context.expression.BeanFactoryResolver;
import org.springframework.core.MethodClassKey;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.env.Environment;
import org.springframework.expression.spel.support.StandardEvaluationContext;
import org.springframework.expression.spel.support.StandardTypeLocator;
import org.springframework.util.ClassUtils;

/**
 * Validates every bean's {@link WithLock} methods as it is created, so that errors stop start-up.
 */
public final class LockMetadataRegistry implements BeanPostProcessor {
  private final Environment environment;
  private final ConfigurableBeanFactory beans;
  private final StandardEvaluationContext spel = new StandardEvaluationContext();
  private final Map<MethodClassKey, LockMethodMetadata> metadata = new ConcurrentHashMap<>();
  private final Map<Class<?>, List<Method>> methodsByClass = new ConcurrentHashMap<>();

  public LockMetadataRegistry(Environment environment, ConfigurableBeanFactory beans) {
    this.beans = beans;
    this.environment = environment;
    spel.setBeanResolver(new BeanFactoryResolver(beans));
    spel.setTypeLocator(new StandardTypeLocator(ClassUtils.getDefaultClassLoader()));
  }

  LockMethodMetadata getMetadata(Method called, Class<?> beanClass) {
    return metadata.computeIfAbsent(
        new MethodClassKey(called, beanClass),
        _ ->
            LockMethodMetadata.of(
                AopUtils.getMostSpecificMethod(called, beanClass), beanClass, environment, spel));
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    Class<?> type = ClassUtils.getUserClass(bean);
    for (Method method : methodsByClass.computeIfAbsent(type, this::validateClass)) {
      try {
        ProxyMethodValidator.requireNoCallbackOf(beanName, beans, method);
      } catch (IllegalArgumentException e) {
        throw LockMethodMetadata.newStartupFailure(getMetadata(method, type).name(), e);
      }
    }
    return bean;
  }

  /** Returns the methods that have the annotation themselves. */
  private List<Method> validateClass(Class<?> type) {
    List<Method> methods =
        ProxyMethodValidator.findMethods(
            type, WithLock.class, method -> LockAnnotations.find(method) != null);
    methods.forEach(method -> getMetadata(method, type));
    if (!methods.isEmpty()) {
      SelfCallValidator.validate(
          type,
          WithLock.class,
          method ->
              LockAnnotations.find(method) == null
                  ? null
                  : getMetadata(method, type).toAdvisedMethod());
    }
    return methods.stream()
        .filter(method -> AnnotatedElementUtils.hasAnnotation(method, WithLock.class))
        .toList();
  }
}
