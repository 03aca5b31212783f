package dev.baton.shop.order;

import java.util.Locale;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.web.bind.annotation.GetMapping;
import org.springframework.web.bind.annotation.PathVariable;
import org.springframework.web.bind.annotation.PostMapping;
import org.springframework.web.bind.annotation.PutMapping;
import org.springframework.web.bind.annotation.RequestBody;
import org.springframework.web.bind.annotation.RequestParam;
import org.springframework.web.bind.annotation.ResponseStatus;
import org.springframework.web.bind.annotation.RestController;
import org.springframework.web.server.ResponseStatusException;

@RestController
class OrderController {
  private final OrderService orderService;

  record OrderResponse(String id) {}

  OrderController(OrderService orderService) {
    this.orderService = orderService;
  }

  @PostMapping("/orders")
  @ResponseStatus(HttpStatus.CREATED)
  OrderResponse placeOrder(
      @RequestBody Map<String, Integer> quantities,
      @RequestParam(defaultValue = "baton") String lock) {
    Cart cart = new Cart(quantities);
    return new OrderResponse(
        switch (lock.strip().toLowerCase(Locale.ROOT)) {
          case "baton" -> orderService.placeOrder(cart);
          case "none" -> orderService.placeOrderWithoutLock(cart);
          default ->
              throw new ResponseStatusException(
                  HttpStatus.BAD_REQUEST, "lock must be none or baton, but is \"" + lock + "\".");
        });
  }

  @GetMapping("/products")
  Map<String, Integer> getStockBySku() {
    return orderService.getStockBySku();
  }

  @PutMapping("/products/{sku}")
  @ResponseStatus(HttpStatus.NO_CONTENT)
  void setStock(@PathVariable String sku, @RequestBody int stock) {
    Product.validateSku(sku);
    if (stock < 0) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST, "The stock must be at least 0, but is " + stock + ".");
    }
    orderService.setStock(sku, stock);
  }
}
