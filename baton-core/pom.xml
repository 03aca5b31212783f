<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.baton</groupId>
    <artifactId>baton-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>baton-core</artifactId>
  <name>baton-core</name>
  <description>Baton's API, engine and in-memory store</description>

  <properties>
    <module.name>dev.baton</module.name>
    <!-- These tests are CPU-bound, so they keep the C2 compiler. -->
    <argLine>-XX:+UseSerialGC</argLine>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-api</artifactId>
      <version>${slf4j.version}</version>
    </dependency>
    <dependency>
      <groupId>dnsjava</groupId>
      <artifactId>dnsjava</artifactId>
      <version>3.7.1</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- A private copy of dnsjava, without the service files that register it as the JVM's resolver. -->
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <goals>
              <goal>shade</goal>
            </goals>
            <configuration>
              <artifactSet>
                <includes>
                  <include>dnsjava:dnsjava</include>
                </includes>
              </artifactSet>
              <relocations>
                <relocation>
                  <pattern>org.xbill.DNS</pattern>
                  <shadedPattern>dev.baton.internal.shaded.dns</shadedPattern>
                </relocation>
              </relocations>
              <filters>
                <filter>
                  <artifact>dnsjava:dnsjava</artifact>
                  <includes>
                    <include>org/xbill/DNS/*.class</include>
                    <include>org/xbill/DNS/config/**</include>
                    <include>org/xbill/DNS/hosts/**</include>
                    <include>org/xbill/DNS/io/**</include>
                    <include>org/xbill/DNS/utils/**</include>
                  </includes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <groupId>org.moditect</groupId>
        <artifactId>moditect-maven-plugin</artifactId>
      </plugin>
    </plugins>
  </build>
</project>
