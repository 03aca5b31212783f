<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>dev.baton</groupId>
  <artifactId>baton-parent</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>

  <name>Baton</name>
  <description>A distributed lock for Java and Spring Boot</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <modules>
    <module>baton-bom</module>
    <module>baton-core</module>
    <module>baton-testkit</module>
    <module>baton-redis</module>
    <module>baton-jdbc</module>
    <module>baton-zookeeper</module>
    <module>baton-spring-boot-starter</module>
    <module>examples/shop</module>
    <module>examples/demo</module>
    <module>baton-cli</module>
    <module>spring-tests/boot3</module>
    <module>boundary-tests</module>
    <module>baton-bench</module>
    <!-- Last, so that a parallel build runs these long tests at the same time as the demo's. -->
    <module>spring-tests/boot4</module>
  </modules>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <maven.compiler.parameters>true</maven.compiler.parameters>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <!-- As ChildJvm.LIGHTWEIGHT_OPTIONS. Test JVMs spend most of their CPU time loading classes. -->
    <test.jvm.options>-XX:TieredStopAtLevel=1 -XX:CompileThresholdScaling=5 -XX:+UseSerialGC -XX:MetaspaceSize=256m -XX:+UnlockDiagnosticVMOptions -XX:-BytecodeVerificationRemote</test.jvm.options>
    <argLine>${test.jvm.options}</argLine>
    <!-- JUnit tags of the tests that only scripts/test-more runs. -->
    <excludedGroups>slow | (expensive &amp; variant)</excludedGroups>
    <!-- Failsafe itself ignores -DskipTests. -->
    <skipTests>false</skipTests>
    <skipITs>${skipTests}</skipITs>

    <!-- A published module has a name. Every other one skips the install, and with it the rest. -->
    <module.name/>
    <maven.install.skip>false</maven.install.skip>
    <maven.deploy.skip>${maven.install.skip}</maven.deploy.skip>
    <maven.javadoc.skip>${maven.install.skip}</maven.javadoc.skip>
    <maven.source.skip>${maven.install.skip}</maven.source.skip>

    <assertj.version>3.27.7</assertj.version>
    <awaitility.version>4.4.1</awaitility.version>
    <curator.version>5.9.0</curator.version>
    <error-prone.version>2.54.0</error-prone.version>
    <jedis.version>8.0.2</jedis.version>
    <jspecify.version>1.0.1</jspecify.version>
    <junit.version>6.1.3</junit.version>
    <mariadb.version>4.0.0</mariadb.version>
    <mybatis.version>3.6.0</mybatis.version>
    <mysql.version>26.10.0</mysql.version>
    <postgresql.version>42.7.15</postgresql.version>
    <redisson.version>4.9.0</redisson.version>
    <slf4j.version>2.0.20</slf4j.version>
    <spring-boot.version>4.2.1</spring-boot.version>
    <spring-boot-oldest.version>3.5.16</spring-boot-oldest.version>
    <zookeeper.version>3.10.0</zookeeper.version>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>${jspecify.version}</version>
    </dependency>
    <dependency>
      <groupId>com.google.errorprone</groupId>
      <artifactId>error_prone_annotations</artifactId>
      <version>${error-prone.version}</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.assertj</groupId>
      <artifactId>assertj-core</artifactId>
      <version>${assertj.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-dependency-plugin</artifactId>
          <version>3.11.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <configuration>
            <!-- Or a second build would shade the shaded jar, and find a descriptor in it. -->
            <forceCreation>true</forceCreation>
            <archive>
              <manifestEntries>
                <Automatic-Module-Name>${module.name}</Automatic-Module-Name>
              </manifestEntries>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-shade-plugin</artifactId>
          <version>3.6.2</version>
        </plugin>
        <!-- Adds the descriptor to the finished jar, because shading would drop it.
             A module lists this plugin after maven-shade-plugin. -->
        <plugin>
          <groupId>org.moditect</groupId>
          <artifactId>moditect-maven-plugin</artifactId>
          <version>1.3.0.Final</version>
          <executions>
            <execution>
              <phase>package</phase>
              <goals>
                <goal>add-module-info</goal>
              </goals>
              <configuration>
                <module>
                  <moduleInfoFile>${project.basedir}/src/main/module/module-info.java</moduleInfoFile>
                </module>
                <overwriteExistingFiles>true</overwriteExistingFiles>
              </configuration>
            </execution>
          </executions>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.7.0</version>
          <configuration>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-failsafe-plugin</artifactId>
          <version>3.7.0</version>
          <configuration>
            <!-- These tests pass their class path to child JVMs. -->
            <useModulePath>false</useModulePath>
            <redirectTestOutputToFile>true</redirectTestOutputToFile>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.12.0</version>
          <configuration>
            <java>
              <googleJavaFormat>
                <version>2.0.0</version>
              </googleJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>

    <plugins>
      <plugin>
        <artifactId>maven-enforcer-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <goals>
              <goal>enforce</goal>
            </goals>
            <configuration>
              <rules>
                <requireJavaVersion>
                  <version>[25,)</version>
                  <message>Baton requires JDK 25 or later. Set JAVA_HOME to one.</message>
                </requireJavaVersion>
                <requireMavenVersion>
                  <version>[3.10,)</version>
                  <message>Baton requires Maven 3.10 or later.</message>
                </requireMavenVersion>
              </rules>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- Sources and Javadoc wait for the install phase, so that no test run pays for them. -->
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.4.0</version>
        <executions>
          <execution>
            <phase>install</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <configuration>
          <excludePackageNames>*.internal:*.internal.*</excludePackageNames>
          <doclint>all,-missing</doclint>
          <detectOfflineLinks>false</detectOfflineLinks>
          <legacyMode>true</legacyMode>
          <quiet>true</quiet>
        </configuration>
        <executions>
          <execution>
            <phase>install</phase>
            <goals>
              <goal>jar</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <executions>
          <!-- It would run first in its phase, before those two jars exist. -->
          <execution>
            <id>default-install</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>install-all-jars</id>
            <goals>
              <goal>install</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- A profile, because these tools reach into javac and so lag behind new JDKs. -->
    <profile>
      <id>lint</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <failOnWarning>true</failOnWarning>
              <compilerArgs>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>--should-stop=ifError=FLOW</arg>
                <arg>-Xplugin:ErrorProne -Xep:NullAway:OFF -XepOpt:NullAway:OnlyNullMarked=true</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>${error-prone.version}</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs>
                    <arg>-XDcompilePolicy=simple</arg>
                    <arg>--should-stop=ifError=FLOW</arg>
                    <arg>-Xplugin:ErrorProne -Xep:NullAway:ERROR -Xep:RequireExplicitNullMarking:ERROR -XepOpt:NullAway:OnlyNullMarked=true</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
