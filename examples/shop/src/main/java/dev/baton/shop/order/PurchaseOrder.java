package dev.baton.shop.order;

import jakarta.persistence.CollectionTable;
import jakarta.persistence.Column;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Entity;
import jakarta.persistence.GeneratedValue;
import jakarta.persistence.GenerationType;
import jakarta.persistence.Id;
import jakarta.persistence.JoinColumn;
import jakarta.persistence.MapKeyColumn;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** A cart that has been sold. */
@Entity
class PurchaseOrder {
  @Id
  @GeneratedValue(strategy = GenerationType.UUID)
  private @Nullable String id;

  @ElementCollection
  @CollectionTable(name = "order_line", joinColumns = @JoinColumn(name = "order_id"))
  @MapKeyColumn(name = "sku")
  @Column(name = "quantity")
  private Map<String, Integer> quantities = new HashMap<>();

  protected PurchaseOrder() {}

  PurchaseOrder(Cart cart) {
    quantities.putAll(cart.quantities());
  }

  String getId() {
    return Objects.requireNonNull(id, "The order has no id until it is saved");
  }
}
