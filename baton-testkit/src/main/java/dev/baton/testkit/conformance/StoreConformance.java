package dev.baton.testkit.conformance;

import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;

/**
 * The tests of a store that need no server. Each test gets a new instance, and so a new store. The
 * tests mostly wait, so they run concurrently if JUnit's parallel execution is enabled.
 */
@Timeout(value = 3, unit = TimeUnit.MINUTES, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@Execution(ExecutionMode.CONCURRENT)
public abstract class StoreConformance
    implements AcquireContract,
        AdminContract,
        AsyncContract,
        CloseContract,
        ElectionContract,
        InterruptContract,
        JobContract,
        LeaseContract,
        NameContract,
        OrderContract,
        ReadWriteContract,
        SemaphoreContract,
        MultiLockContract {
  /** The tag of tests that need seconds of CPU time or hold a resource lock for seconds. */
  public static final String EXPENSIVE = "expensive";

  /**
   * The tag of a subclass whose store has another subclass that runs every test. Baton's default
   * build omits the tests that have both this tag and {@link #EXPENSIVE}.
   */
  public static final String VARIANT = "variant";

  private final TestContext context;

  protected StoreConformance(StoreFixture store) {
    context = new TestContext(store);
  }

  @Override
  public final TestContext context() {
    return context;
  }

  @AfterEach
  final void closeResources() {
    context.close();
  }
}
