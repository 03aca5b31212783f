package dev.baton.boundaries;

import static com.tngtech.archunit.base.DescribedPredicate.alwaysTrue;
import static com.tngtech.archunit.base.DescribedPredicate.not;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.target;
import static com.tngtech.archunit.core.domain.JavaAccess.Predicates.targetOwner;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.belongTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.equivalentTo;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideInAnyPackage;
import static com.tngtech.archunit.core.domain.JavaClass.Predicates.resideOutsideOfPackage;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.name;
import static com.tngtech.archunit.core.domain.properties.HasName.Predicates.nameMatching;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.base.DescribedPredicate;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import dev.baton.TestStore;
import dev.baton.internal.support.Ticker;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A rule that matches no class fails, so a renamed package cannot escape these checks. */
class BoundariesTest {
  private static final JavaClasses BATON =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("/shaded/"))
          .importPackages("dev.baton");

  /** The API's classes that create or expose an implementation, and so depend on its package. */
  private static final DescribedPredicate<JavaClass> ENTRY_POINTS =
      belongTo(
          nameMatching(
              "dev\\.baton\\.(BatonBuilder|TestStore|spring\\.(BatonAutoConfiguration|CurrentLease|NonTransactionalBaton))"));

  @ParameterizedTest
  @ValueSource(strings = {"redis", "jdbc", "zookeeper", "spring", "cli", "testkit"})
  void moduleUsesOnlyItsOwnInternalsAndSupport(String module) {
    String modulePackages = "dev.baton." + module + "..";
    noClasses()
        .that()
        .resideInAPackage(modulePackages)
        .should()
        .dependOnClassesThat(
            resideInAPackage("dev.baton..internal..")
                .and(resideOutsideOfPackage(modulePackages))
                .and(resideOutsideOfPackage("dev.baton.internal.support")))
        .check(BATON);
  }

  /** {@code DnsClient} uses dnsjava, which has its original package names until it is shaded. */
  @Test
  void coreUsesOnlyTheJdkSlf4jAndAnnotations() {
    classes()
        .that()
        .resideInAnyPackage("dev.baton", "dev.baton.spi..", "dev.baton.internal..")
        .and()
        .haveNameNotMatching("dev\\.baton\\.internal\\.support\\.DnsClient(\\$.*)?")
        .should()
        .onlyDependOnClassesThat()
        .resideInAnyPackage(
            "dev.baton",
            "dev.baton.spi..",
            "dev.baton.internal..",
            "java..",
            "javax.net.ssl",
            "com.google.errorprone.annotations..",
            "org.jspecify..",
            "org.slf4j..")
        .check(BATON);
  }

  /** The rule above keeps out the stores of other modules. This one is in the core itself. */
  @ParameterizedTest
  @ValueSource(strings = {"dev.baton", "dev.baton.spi..", "dev.baton.internal.engine.."})
  void onlyTestStoreUsesTheMemoryStore(String packagePattern) {
    noClasses()
        .that()
        .resideInAPackage(packagePattern)
        .and()
        .doNotBelongToAnyOf(TestStore.class)
        .should()
        .dependOnClassesThat()
        .resideInAPackage("dev.baton.internal.memory..")
        .check(BATON);
  }

  @Test
  void packagesHaveNoCycles() {
    slices()
        .matching("dev.(**)")
        .should()
        .beFreeOfCycles()
        .ignoreDependency(ENTRY_POINTS, alwaysTrue())
        .check(BATON);
  }

  @Test
  void onlyEntryPointsOfTheApiUseOtherPackages() {
    noClasses()
        .that(resideInAnyPackage("dev.baton", "dev.baton.spring").and(not(ENTRY_POINTS)))
        .should()
        .dependOnClassesThat(
            resideInAnyPackage("dev.baton..internal..", "dev.baton.spi..")
                .and(resideOutsideOfPackage("dev.baton.internal.support")))
        .check(BATON);
  }

  /** Each row lists packages from the lowest layer to the highest, relative to its prefix. */
  @ParameterizedTest
  @CsvSource({
    "dev.baton., internal.support spi spi.session spi.rounds jdbc..",
    "dev.baton., spi.rounds zookeeper..",
    "dev.baton., spi.session redis..",
    "dev.baton., spi internal.engine.dispatch internal.engine.queue internal.recipe internal.engine",
    "dev.baton., spi internal.memory",
    "dev.baton., spi internal.migration internal.engine",
    "dev.baton.redis.internal., config connection script transport store quorum",
    "dev.baton.redis.internal., connection discovery store",
    "dev.baton.jdbc., internal.connection internal.table internal",
    "dev.baton.spring.internal., persistence key selfcall transaction lock job metrics config"
  })
  void lowerLayersDoNotUseHigherOnes(String prefix, String layerNames) {
    List<String> layers = Stream.of(layerNames.split(" ")).map(prefix::concat).toList();
    for (int index = 0; index < layers.size(); index++) {
      noClasses()
          .that()
          .resideInAPackage(layers.get(index))
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(layers.subList(index + 1, layers.size()).toArray(String[]::new))
          .check(BATON);
    }
  }

  /** Before the package phase, Jedis still has its original package names. */
  @Test
  void onlyTheConnectionPackageUsesJedis() {
    noClasses()
        .that(
            resideInAPackage("dev.baton.redis..")
                .and(resideOutsideOfPackage("dev.baton.redis.internal.connection")))
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("redis.clients..", "dev.baton.redis.internal.shaded..")
        .check(BATON);
  }

  /** Covers method references as well as calls. */
  @Test
  void onlyTickerReadsTheMonotonicClock() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.baton.testkit..", "dev.baton.cli..", "dev.baton.boundaries..")
        .and()
        .doNotBelongToAnyOf(Ticker.class)
        .should()
        .accessTargetWhere(target(name("nanoTime")).and(targetOwner(equivalentTo(System.class))))
        .check(BATON);
  }
}
