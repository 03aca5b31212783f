package dev.baton.shop;

import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;
import org.springframework.scheduling.annotation.EnableScheduling;

/** One node of the shop. All nodes share one Redis, one database and one directory. */
@SpringBootApplication(proxyBeanMethods = false)
@EnableScheduling
public class ShopApplication {

  public static void main(String[] args) {
    // With AUTO_SERVER, H2 would otherwise listen on every network interface.
    System.setProperty("h2.bindAddress", "127.0.0.1");
    SpringApplication.run(ShopApplication.class, args);
  }
}
