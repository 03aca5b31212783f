/**
 * Baton for Spring Boot. It is open because Spring creates its beans by reflection.
 * OptionalModuleReads adds the optional libraries at run time.
 */
open module dev.baton.spring {
  requires transitive dev.baton;
  requires transitive dev.baton.redis;
  requires context.propagation;
  requires java.sql;
  requires org.slf4j;
  requires spring.aop;
  requires spring.beans;
  requires spring.boot;
  requires spring.boot.autoconfigure;
  requires spring.context;
  requires spring.core;
  requires spring.expression;

  exports dev.baton.spring;

  uses dev.baton.spi.StoreProvider;
}
