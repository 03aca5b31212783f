package dev.baton.spring.internal.job;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.BeanFactory;
import org.springframework.scheduling.TaskScheduler;
import org.springframework.scheduling.annotation.SchedulingConfigurer;
import org.springframework.scheduling.config.ScheduledTaskRegistrar;
import org.springframework.scheduling.config.TaskSchedulerRouter;

/** Finds the scheduler of a {@code @Scheduled} method, whose clock gives its time and its zone. */
public final class SchedulerClocks implements SchedulingConfigurer {
  private final Router router = new Router();
  private final Map<String, TaskScheduler> schedulersByQualifier = new ConcurrentHashMap<>();
  private volatile @Nullable ScheduledTaskRegistrar registrar;

  public SchedulerClocks(BeanFactory beans) {
    router.setBeanFactory(beans);
  }

  @Override
  public void configureTasks(ScheduledTaskRegistrar tasks) {
    registrar = tasks;
  }

  /** The qualifier is {@code @Scheduled}'s {@code scheduler}, and may be empty. */
  TaskScheduler getScheduler(String qualifier) {
    ScheduledTaskRegistrar tasks = registrar;
    TaskScheduler scheduler = tasks == null ? null : tasks.getScheduler();
    if (scheduler == null || scheduler instanceof TaskSchedulerRouter) {
      scheduler = schedulersByQualifier.computeIfAbsent(qualifier, router::findScheduler);
    }
    return scheduler;
  }

  /** Spring's router returns the system clock, not that of the scheduler which it selects. */
  private static final class Router extends TaskSchedulerRouter {
    TaskScheduler findScheduler(String qualifier) {
      return qualifier.isEmpty()
          ? determineDefaultScheduler()
          : determineQualifiedScheduler(qualifier);
    }
  }
}
