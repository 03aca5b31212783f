package dev.baton.spring.internal.job;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.baton.Tick;
import dev.baton.spring.RunOnce;
import dev.baton.spring.internal.lock.ProxyMethodValidator;
import dev.baton.spring.internal.selfcall.AdvisedMethod;
import dev.baton.spring.internal.selfcall.SelfCallValidator;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.springframework.aop.framework.AopInfrastructureBean;
import org.springframework.aop.framework.AopProxyUtils;
import org.springframework.aop.support.AopUtils;
import org.springframework.beans.BeansException;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.config.EmbeddedValueResolver;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.Async;
import org.springframework.util.ClassUtils;

/** Reads every bean's {@link RunOnce} methods as it is created, so that errors stop start-up. */
public final class ScheduledJobs implements BeanPostProcessor {
  private static final int MAX_NAME_BYTES = 1000;

  record Job(
      String name,
      String beanName,
      Object target,
      Method method,
      Supplier<Tick> tick,
      Supplier<TaskScheduler> scheduler) {}

  private final ConfigurableBeanFactory beans;
  private final SchedulerClocks clocks;
  private final EmbeddedValueResolver resolver;
  private final Map<String, Job> byName = new ConcurrentHashMap<>();
  private final Set<Class<?>> classesWithoutJobs = ConcurrentHashMap.newKeySet();

  public ScheduledJobs(ConfigurableBeanFactory beans, SchedulerClocks clocks) {
    this.beans = beans;
    this.clocks = clocks;
    resolver = new EmbeddedValueResolver(beans);
  }

  public Set<String> names() {
    return byName.keySet();
  }

  @SuppressWarnings("ReferenceEquality") // Two beans are two jobs even if they are equal.
  Job getJob(Object bean, Method called) {
    Object target = getTarget(bean);
    Method method = AopUtils.getMostSpecificMethod(called, getUserClass(bean));
    return byName.values().stream()
        .filter(job -> job.target() == target && job.method().getName().equals(method.getName()))
        .findFirst()
        .orElseThrow(() ->
            new IllegalStateException(
                getErrorPrefix(method) + "a newer instance of its bean has taken the job over."));
  }

  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    Class<?> type = getUserClass(bean);
    if (!(bean instanceof AopInfrastructureBean) && !classesWithoutJobs.contains(type)) {
      var methods = ProxyMethodValidator.findMethods(type, RunOnce.class, ScheduledJobs::isJob);
      if (AnnotatedElementUtils.hasAnnotation(type, RunOnce.class)) {
        throw new IllegalStateException(
            "@RunOnce on "
                + type.getName()
                + ": it has no effect on a class. Put it on each @Scheduled method.");
      }
      if (methods.isEmpty()) {
        classesWithoutJobs.add(type);
      }
      for (Method method : methods) {
        try {
          registerJob(createJob(bean, beanName, method));
        } catch (IllegalArgumentException | BeansException e) {
          throw new IllegalStateException(getErrorPrefix(method) + e.getMessage(), e);
        }
      }
      if (!methods.isEmpty()) {
        SelfCallValidator.validate(
            type, RunOnce.class, method -> isJob(method) ? AdvisedMethod.JOB : null);
      }
    }
    return bean;
  }

  /** A FactoryBean's product is scheduled too, and comes only this way. */
  @Override
  public Object postProcessAfterInitialization(Object bean, String beanName) {
    return !classesWithoutJobs.contains(getUserClass(bean))
            && beans.containsBean(BeanFactory.FACTORY_BEAN_PREFIX + beanName)
        ? postProcessBeforeInitialization(bean, beanName)
        : bean;
  }

  private static boolean isJob(Method method) {
    return AnnotatedElementUtils.hasAnnotation(method, RunOnce.class);
  }

  private Job createJob(Object bean, String beanName, Method method) {
    ProxyMethodValidator.requireInterceptable(method);
    ProxyMethodValidator.requireNoCallbackOf(beanName, beans, method);
    Class<?> type = getUserClass(bean);
    if (ProxyMethodValidator.isAsync(method)
        || AnnotatedElementUtils.hasAnnotation(type, Async.class)) {
      throw new IllegalArgumentException(
          "@Async would queue the run apart from its tick. Remove it, and give the scheduler more threads.");
    }
    if (method.getReturnType() != void.class) {
      throw new IllegalArgumentException(
          "it must return void. A skipped run has no result, and work that goes on in a Mono, Flux or future would escape the lock: wait for it in the method.");
    }
    if (method.getParameterCount() > 0) {
      throw new IllegalArgumentException("a @Scheduled method takes no arguments.");
    }
    if (beans.containsBean(beanName) && beans.isPrototype(beanName)) {
      throw new IllegalArgumentException(
          "the instances of a prototype bean would share one job. Call baton.runOnce with a name for each.");
    }
    Schedule schedule = new Schedule(method, this::resolve);
    return new Job(
        resolveName(type, beanName, method),
        beanName,
        getTarget(bean),
        method,
        () -> schedule.getCurrentTick(clocks),
        () -> schedule.getScheduler(clocks));
  }

  private String resolveName(Class<?> type, String beanName, Method method) {
    String configured =
        requireNonNull(AnnotatedElementUtils.findMergedAnnotation(method, RunOnce.class)).name();
    if (configured.isEmpty()) {
      return ClassUtils.getQualifiedMethodName(method, type);
    }
    String name = resolve(configured).strip().replace("{bean}", beanName);
    if (name.contains("${")) {
      throw new IllegalArgumentException("its name has a placeholder with no value: " + name);
    }
    if (name.isEmpty() || name.getBytes(UTF_8).length > MAX_NAME_BYTES) {
      throw new IllegalArgumentException("its name must have 1 to " + MAX_NAME_BYTES + " bytes.");
    }
    return name;
  }

  /** A bean that is made again, as in a refresh scope, takes its own jobs over. */
  private void registerJob(Job job) {
    byName.merge(
        job.name(),
        job,
        (other, added) -> {
          if (other.beanName().equals(added.beanName()) && other.method().equals(added.method())) {
            return added;
          }
          throw new IllegalArgumentException(
              "the job name %s of bean %s is taken by %s of bean %s, so only one of them would run. Give each a name; {bean} in a name stands for the bean's."
                  .formatted(
                      added.name(), added.beanName(), other.method().getName(), other.beanName()));
        });
  }

  private String resolve(String text) {
    return requireNonNullElse(resolver.resolveStringValue(text), "");
  }

  private static String getErrorPrefix(Method method) {
    return "@RunOnce on " + ClassUtils.getQualifiedMethodName(method) + ": ";
  }

  private static Class<?> getUserClass(Object bean) {
    return ClassUtils.getUserClass(AopProxyUtils.ultimateTargetClass(bean));
  }

  private static Object getTarget(Object bean) {
    Object inner = AopProxyUtils.getSingletonTarget(bean);
    return inner == null ? bean : getTarget(inner);
  }
}
