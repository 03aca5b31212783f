package dev.baton.spring.internal.config;

import dev.baton.Baton;
import dev.baton.spring.RunOnce;
import dev.baton.spring.WithLock;
import dev.baton.spring.internal.job.JobInterceptor;
import dev.baton.spring.internal.job.ScheduledJobs;
import dev.baton.spring.internal.job.SchedulerClocks;
import dev.baton.spring.internal.lock.LockAnnotations;
import dev.baton.spring.internal.lock.LockInterceptor;
import dev.baton.spring.internal.lock.LockMetadataRegistry;
import dev.baton.spring.internal.transaction.TransactionLeaseBinder;
import dev.baton.spring.internal.transaction.TransactionalBaton;
import java.util.function.Supplier;
import org.aopalliance.aop.Advice;
import org.springframework.aop.Advisor;
import org.springframework.aop.Pointcut;
import org.springframework.aop.config.AopConfigUtils;
import org.springframework.aop.support.DefaultPointcutAdvisor;
import org.springframework.aop.support.annotation.AnnotationMatchingPointcut;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanDefinition;
import org.springframework.beans.factory.config.ConfigurableBeanFactory;
import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.ImportBeanDefinitionRegistrar;
import org.springframework.context.annotation.Role;
import org.springframework.core.Ordered;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotationMetadata;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.util.function.SingletonSupplier;

/** Makes {@link WithLock} and {@link RunOnce} work, with or without AspectJ. */
@Configuration(proxyBeanMethods = false)
@Role(BeanDefinition.ROLE_INFRASTRUCTURE)
@Import(AdviceConfiguration.Proxies.class)
public class AdviceConfiguration {
  /** Outside transactions and caches, which come last by default, and inside method security. */
  private static final int ORDER = Ordered.LOWEST_PRECEDENCE - 1000;

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static LockMetadataRegistry batonLockedMethods(
      Environment environment, ConfigurableBeanFactory beans) {
    return new LockMetadataRegistry(environment, beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  Advisor batonAdvisor(LockMetadataRegistry methods, ObjectProvider<Baton> baton) {
    return newAdvisor(
        LockAnnotations.POINTCUT, new LockInterceptor(methods, getLazily(baton)), ORDER);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static SchedulerClocks batonSchedulerClocks(ConfigurableBeanFactory beans) {
    return new SchedulerClocks(beans);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static ScheduledJobs batonScheduledJobs(ConfigurableBeanFactory beans, SchedulerClocks clocks) {
    return new ScheduledJobs(beans, clocks);
  }

  /** Outermost of the two, so that a node which skips a tick waits for no other lock. */
  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  Advisor batonJobAdvisor(ScheduledJobs jobs, ObjectProvider<Baton> baton) {
    return newAdvisor(
        new AnnotationMatchingPointcut(null, RunOnce.class, true),
        new JobInterceptor(jobs, getLazily(baton)),
        ORDER - 1);
  }

  @Bean
  @Role(BeanDefinition.ROLE_INFRASTRUCTURE)
  static TransactionalBaton.PostProcessor batonPostProcessor() {
    return new TransactionalBaton.PostProcessor();
  }

  private static Supplier<TransactionalBaton> getLazily(ObjectProvider<Baton> baton) {
    return SingletonSupplier.of(() -> TransactionalBaton.of(baton.getObject()))::obtain;
  }

  private static Advisor newAdvisor(Pointcut pointcut, Advice advice, int order) {
    DefaultPointcutAdvisor advisor = new DefaultPointcutAdvisor(pointcut, advice);
    advisor.setOrder(order);
    return advisor;
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(PlatformTransactionManager.class)
  static class WithTransactions {

    @Bean
    static TransactionLeaseBinder batonTransactions() {
      return new TransactionLeaseBinder();
    }
  }

  /** Even with spring.aop.auto=false, since the alternative is to run methods unlocked. */
  static class Proxies implements ImportBeanDefinitionRegistrar {
    @Override
    public void registerBeanDefinitions(AnnotationMetadata source, BeanDefinitionRegistry beans) {
      AopConfigUtils.registerAutoProxyCreatorIfNecessary(beans);
    }
  }
}
