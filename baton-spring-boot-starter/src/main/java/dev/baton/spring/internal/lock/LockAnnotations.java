package dev.baton.spring.internal.lock;

import dev.baton.spring.WithLock;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import org.jspecify.annotations.Nullable;
import org.springframework.aop.Pointcut;
import org.springframework.aop.support.AopUtils;
import org.springframework.aop.support.StaticMethodMatcherPointcut;
import org.springframework.core.annotation.AnnotatedElementUtils;
import org.springframework.core.annotation.AnnotationUtils;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Finds the {@link WithLock} that applies to a method: its own, or else that of its class. */
public final class LockAnnotations {
  /** Matches the methods that have one. */
  public static final Pointcut POINTCUT =
      new StaticMethodMatcherPointcut() {
        @Override
        public boolean matches(Method method, Class<?> targetClass) {
          return AnnotationUtils.isCandidateClass(targetClass, WithLock.class)
              && find(AopUtils.getMostSpecificMethod(method, targetClass)) != null;
        }
      };

  private LockAnnotations() {}

  static @Nullable WithLock find(Method method) {
    WithLock own = AnnotatedElementUtils.findMergedAnnotation(method, WithLock.class);
    if (own != null) {
      return own;
    }
    WithLock ofClass =
        AnnotatedElementUtils.findMergedAnnotation(method.getDeclaringClass(), WithLock.class);
    return ofClass != null && isCalledThroughProxy(method) ? ofClass : null;
  }

  /** Leaves out Object's methods, and those that Spring calls on the bean as it sets it up. */
  private static boolean isCalledThroughProxy(Method method) {
    return Modifier.isPublic(method.getModifiers())
        && !Modifier.isStatic(method.getModifiers())
        && ClassUtils.isUserLevelMethod(method)
        && !ReflectionUtils.isObjectMethod(method)
        && !ProxyMethodValidator.isLifecycleCallback(method)
        && !ProxyMethodValidator.isInjectionPoint(method)
        && ClassUtils.getAllInterfacesForClassAsSet(method.getDeclaringClass()).stream()
            .filter(type ->
                type.getName().startsWith("org.springframework.aop.")
                    || type.getName().equals("org.springframework.core.DecoratingProxy"))
            .noneMatch(type -> ClassUtils.hasMethod(type, method));
  }
}
