package dev.baton.springtests;

import java.util.function.BooleanSupplier;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.RestController;

/** Runs a test's purchase in a request, and so with Boot's default of open-in-view. */
@RestController
class PurchaseController {
  volatile BooleanSupplier purchase;

  @PostMapping("/purchase")
  String runPurchase() {
    try {
      return purchase.getAsBoolean() ? "sold" : "sold out";
    } catch (IllegalStateException refusal) {
      return refusal.getMessage();
    }
  }
}
