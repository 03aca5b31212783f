package dev.baton.shop.order;

import java.util.Map;
import java.util.Set;
import org.springframework.http.HttpStatus;
import org.springframework.web.server.ResponseStatusException;

/** The quantity to buy of each SKU. */
public record Cart(Map<String, Integer> quantities) {
  private static final int MAX_SKUS = 100;

  public Cart {
    if (quantities.isEmpty() || quantities.size() > MAX_SKUS) {
      throw new ResponseStatusException(
          HttpStatus.BAD_REQUEST,
          "A cart must have 1 to %s SKUs, but has %s.".formatted(MAX_SKUS, quantities.size()));
    }
    quantities.forEach((sku, quantity) -> {
      Product.validateSku(sku);
      if (quantity == null || quantity < 1) {
        throw new ResponseStatusException(
            HttpStatus.BAD_REQUEST,
            "The quantity of %s must be at least 1, but is %s.".formatted(sku, quantity));
      }
    });
    quantities = Map.copyOf(quantities);
  }

  public Set<String> getSkus() {
    return quantities.keySet();
  }
}
