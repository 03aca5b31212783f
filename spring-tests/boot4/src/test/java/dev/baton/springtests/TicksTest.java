package dev.baton.springtests;

import static org.assertj.core.api.Assertions.assertThat;

import dev.baton.Baton;
import dev.baton.JobRun;
import dev.baton.Tick;
import dev.baton.spring.RunOnce;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.reflect.Proxy;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.scheduling.annotation.Scheduled;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.scheduling.support.CronExpression;

/** The name and the tick that reach runOnce. Scheduling is off, and the tests set the clock. */
@Timeout(60)
class TicksTest {
  private static final ZoneId BERLIN = ZoneId.of("Europe/Berlin");

  @AutoClose
  private static final ConfigurableApplicationContext CONTEXT =
      new TestApplication(Beans.class, Jobs.class)
          .starterAlone()
          .set("shop.cron", "@daily")
          .set("shop.zone", "Asia/Tokyo")
          .set("shop.rate", "90s")
          .start();

  private static Object name;
  private static Object tick;

  private final Jobs jobs = CONTEXT.getBean(Jobs.class);

  static class Beans {
    @Bean
    Baton recordingBaton() {
      Baton real = Baton.connect("memory:ticks");
      return (Baton)
          Proxy.newProxyInstance(
              Baton.class.getClassLoader(),
              new Class<?>[] {Baton.class},
              (proxy, method, arguments) -> {
                if (!method.getName().equals("runOnce")) {
                  return method.invoke(real, arguments);
                }
                name = arguments[0];
                tick = arguments[1];
                return JobRun.Outcome.SKIPPED;
              });
    }

    @Bean
    ThreadPoolTaskScheduler taskScheduler() {
      return new ThreadPoolTaskScheduler();
    }

    @Bean
    ThreadPoolTaskScheduler otherScheduler() {
      var scheduler = new ThreadPoolTaskScheduler();
      scheduler.setClock(Clock.fixed(Instant.parse("2001-01-01T00:00:00Z"), ZoneId.of("UTC")));
      return scheduler;
    }

    @Bean
    Sync north() {
      return new RegionalSync();
    }

    @Bean
    Sync south() {
      return new RegionalSync();
    }
  }

  interface Sync {
    @RunOnce(name = " ${shop.zone}:{bean} ")
    void run();
  }

  static class RegionalSync implements Sync {
    @Override
    @Scheduled(fixedRate = 1000)
    public void run() {}
  }

  @Retention(RetentionPolicy.RUNTIME)
  @RunOnce
  @Scheduled(fixedDelay = 2, timeUnit = TimeUnit.HOURS)
  @interface EveryTwoHours {}

  static class Base {
    @EveryTwoHours
    public void inherited() {}
  }

  static class Jobs extends Base {
    @RunOnce
    @Scheduled(cron = "${shop.cron}", zone = "${shop.zone}")
    public void daily() {}

    @RunOnce
    @Scheduled(cron = "#{'* * * ' + '* * *'}")
    public void eachSecond() {}

    @RunOnce
    @Scheduled(cron = "0 0 0 29 2 *", zone = "UTC")
    public void leapDay() {}

    @RunOnce
    @Scheduled(cron = "0 30 2 * * *")
    public void atNight() {}

    @RunOnce
    @Scheduled(cron = "0 0/20 * * * *")
    public void thriceAnHour() {}

    @RunOnce
    @Scheduled(cron = "@yearly", scheduler = "otherScheduler")
    public void elsewhere() {}

    @RunOnce
    @Scheduled(cron = "0 0 9 * * *", zone = "UTC")
    @Scheduled(cron = "10 0 9 * * *", zone = "UTC")
    @Scheduled(cron = "-")
    public void twice() {}

    @RunOnce
    @Scheduled(fixedRateString = "${shop.rate}")
    public void rate() {}

    @RunOnce
    @Scheduled(fixedRateString = "5", timeUnit = TimeUnit.MINUTES)
    public void rateInUnits() {}

    @RunOnce
    @Scheduled(cron = "${shop.none:}", fixedDelayString = "PT3S")
    public void delay() {}
  }

  @Test
  void cronTickIsLastOrImminentFireTime() {
    Tick first = createTick("2030-05-01T15:00:00Z", "2030-05-02T15:00:00Z");
    assertThat(getTickAt("2030-05-01T14:59:00Z", jobs::daily)).isEqualTo(first);
    assertThat(getTickAt("2030-05-01T15:00:00Z", jobs::daily)).isEqualTo(first);
    assertThat(getTickAt("2030-05-02T14:58:59Z", jobs::daily)).isEqualTo(first);
  }

  @Test
  void frequentCronToleratesCallEarlyByQuarterOfInterval() {
    assertThat(getTickAt("2030-05-01T00:00:00.749Z", jobs::eachSecond))
        .isEqualTo(createTick("2030-05-01T00:00:00Z", "2030-05-01T00:00:01Z"));
    assertThat(getTickAt("2030-05-01T00:00:00.750Z", jobs::eachSecond))
        .isEqualTo(createTick("2030-05-01T00:00:01Z", "2030-05-01T00:00:02Z"));
  }

  @Test
  void infrequentCronFindsFireTimeYearsEarlier() {
    assertThat(getTickAt("2031-05-01T00:00:00Z", jobs::leapDay))
        .isEqualTo(createTick("2028-02-29T00:00:00Z", "2032-02-29T00:00:00Z"));
  }

  @Test
  void severalCronExpressionsFormOneSchedule() {
    assertThat(getTickAt("2030-05-01T08:59:59.999Z", jobs::twice))
        .isEqualTo(createTick("2030-05-01T09:00:00Z", "2030-05-01T09:00:10Z"));
    assertThat(getTickAt("2030-05-01T09:00:10Z", jobs::twice))
        .isEqualTo(createTick("2030-05-01T09:00:10Z", "2030-05-02T09:00:00Z"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"2030-03-30T00:00:00Z", "2030-10-26T00:00:00Z"})
  void ticksMatchSpringFireTimesAcrossDaylightSavingChange(String from) {
    assertTicksMatchSpring(from, "0 30 2 * * *", 4, jobs::atNight);
    assertTicksMatchSpring(from, "0 0/20 * * * *", 100, jobs::thriceAnHour);
  }

  @Test
  void tickUsesClockOfNamedScheduler() {
    assertThat(getTickAt("2030-05-01T00:00:00Z", jobs::elsewhere))
        .isEqualTo(createTick("2001-01-01T00:00:00Z", "2002-01-01T00:00:00Z"));
  }

  @Test
  void intervalsAreParsedWithSpringRules() {
    assertThat(getTick(jobs::rate)).isEqualTo(Tick.fixedRate(Duration.ofSeconds(90)));
    assertThat(getTick(jobs::rateInUnits)).isEqualTo(Tick.fixedRate(Duration.ofMinutes(5)));
    assertThat(getTick(jobs::delay)).isEqualTo(Tick.fixedDelay(Duration.ofSeconds(3)));
    assertThat(getTick(jobs::inherited)).isEqualTo(Tick.fixedDelay(Duration.ofHours(2)));
  }

  @Test
  void jobNameComesFromAnnotationOrBeanClass() {
    jobs.inherited();
    assertThat(name).isEqualTo("dev.baton.springtests.TicksTest$Jobs.inherited");
    CONTEXT.getBean("north", Sync.class).run();
    assertThat(name).isEqualTo("Asia/Tokyo:north");
    CONTEXT.getBean("south", Sync.class).run();
    assertThat(name).isEqualTo("Asia/Tokyo:south");
  }

  private static void assertTicksMatchSpring(String from, String cron, int times, Runnable job) {
    CronExpression expression = CronExpression.parse(cron);
    ZonedDateTime fire = expression.next(Instant.parse(from).atZone(BERLIN));
    for (int i = 0; i < times; i++) {
      ZonedDateTime next = expression.next(fire);
      for (int secondsLate : new int[] {-2, 0, 2, 1000}) {
        assertThat(getTickAt(fire.toInstant().plusSeconds(secondsLate).toString(), job))
            .as("%s, %d s late", fire, secondsLate)
            .isEqualTo(Tick.at(fire.toInstant(), next.toInstant()));
      }
      fire = next;
    }
  }

  private static Object getTickAt(String now, Runnable job) {
    CONTEXT
        .getBean("taskScheduler", ThreadPoolTaskScheduler.class)
        .setClock(Clock.fixed(Instant.parse(now), BERLIN));
    return getTick(job);
  }

  private static Object getTick(Runnable job) {
    tick = null;
    job.run();
    return tick;
  }

  private static Tick createTick(String scheduled, String next) {
    return Tick.at(Instant.parse(scheduled), Instant.parse(next));
  }
}
