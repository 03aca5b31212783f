package dev.baton.spring.internal.transaction;

import org.jspecify.annotations.Nullable;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.transaction.ConfigurableTransactionManager;
import org.springframework.transaction.PlatformTransactionManager;
import org.springframework.transaction.TransactionExecution;
import org.springframework.transaction.TransactionExecutionListener;

/**
 * Makes a transaction that begins under an annotated method commit only while its lease is valid.
 */
public final class TransactionLeaseBinder implements BeanPostProcessor {

  @Override
  public Object postProcessBeforeInitialization(Object bean, String beanName) {
    if (bean instanceof PlatformTransactionManager
        && bean instanceof ConfigurableTransactionManager manager) {
      manager.addListener(new Listener());
    }
    return bean;
  }

  private static final class Listener implements TransactionExecutionListener {
    @Override
    public void afterBegin(TransactionExecution transaction, @Nullable Throwable failure) {
      if (failure == null) {
        LockInvocationContext.bindAllToCurrentTransaction();
      }
    }

    /** Validates again, because the application's before-commit callbacks may run after Baton's. */
    @Override
    public void beforeCommit(TransactionExecution transaction) {
      if (transaction.isNewTransaction() && TransactionLocks.isTransactionActive()) {
        TransactionLocks.validateCurrent();
      }
    }
  }
}
