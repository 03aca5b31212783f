package dev.baton.spring;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Runs a {@code @Scheduled} method on one node for each tick, through {@link
 * dev.baton.Baton#runOnce}.
 *
 * <pre>
 * &#64;RunOnce
 * &#64;Scheduled(cron = "0 0 3 * * *", zone = "UTC")
 * public void sendInvoices() { … }
 * </pre>
 *
 * <p>A run is never overlapped, and is interrupted if its lease is lost. Its transaction commits
 * only under a valid lease, and before the run is recorded as ended. The method returns {@code
 * void} and does its work on the calling thread.
 */
@Documented
@Retention(RetentionPolicy.RUNTIME)
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
public @interface RunOnce {

  /**
   * The job's name on all nodes. By default it is the bean's class and the method, as in {@code
   * com.shop.Billing.sendInvoices}. It takes <code>${…}</code> placeholders, and <code>{bean}
   * </code> for the bean's name. Two jobs of one application may not have the same name.
   */
  String name() default "";
}
