<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.baton</groupId>
    <artifactId>spring-tests</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>spring-tests-boot3</artifactId>
  <name>spring-tests-boot3</name>

  <properties>
    <!-- Connections, the actuator and the annotation. scripts/test-more boot3 runs every test. -->
    <surefire.includes>**/ActuatorTest,**/ConnectionFactoryTest,**/ConnectionTest,**/TransactionTest,**/WithLockTest</surefire.includes>
    <mybatis-spring.version>3.0.6</mybatis-spring.version>
    <spring-boot.version>3.5.16</spring-boot.version>
  </properties>

  <build>
    <testSourceDirectory>../boot4/src/test/java</testSourceDirectory>
  </build>
</project>
