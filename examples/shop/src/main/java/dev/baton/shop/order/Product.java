package dev.baton.shop.order;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** A product and its stock. It has no {@code @Version}, so only the lock prevents lost updates. */
@Entity
class Product {
  @Id private String sku = "";
  private int stock;

  protected Product() {}

  Product(String sku, int stock) {
    this.sku = sku;
    this.stock = stock;
  }

  /**
   * Allows one spelling per SKU. MySQL finds the same row for {@code Tea} and {@code tea}, but they
   * would be two different locks.
   */
  static void validateSku(String sku) {
    if (!sku.matches("[a-z0-9-]{1,40}")) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "The SKU \"%s\" must be 1 to 40 characters from a-z, 0-9 and -.".formatted(sku));
    }
  }

  String getSku() {
    return sku;
  }

  int getStock() {
    return stock;
  }

  void deductStock(int quantity) {
    if (quantity > stock) {
      throw new ResponseStatusException(
          HttpStatus.CONFLICT,
          "The cart has %s of %s, but the stock is %s.".formatted(quantity, sku, stock));
    }
    stock -= quantity;
  }
}
