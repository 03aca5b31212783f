package dev.baton.shop.order;

import static java.util.stream.Collectors.toMap;

import dev.baton.spring.WithLock;
import java.util.Map;
import org.springframework.http.HttpStatus;
import org.springframework.stereotype.Service;
import org.springframework.transaction.annotation.Transactional;
import org.springframework.web.server.ResponseStatusException;

/** Sells carts. Every write to a product holds the lock {@code product:<sku>}. */
@Service
class OrderService {
  private final ProductRepository products;
  private final OrderRepository orders;

  OrderService(ProductRepository products, OrderRepository orders) {
    this.products = products;
    this.orders = orders;
  }

  /**
   * Sells the whole cart or nothing, and returns the order's id.
   *
   * <p>Baton acquires all the locks before the transaction begins, and releases them after it ends,
   * so the reads see the previous holder's commit at any isolation level. It acquires them in
   * sorted order, so overlapping carts cannot deadlock.
   */
  @WithLock(key = "#cart.skus.!['product:' + #this]")
  @Transactional
  public String placeOrder(Cart cart) {
    return createOrder(cart);
  }

  /** For comparison only: concurrent transactions overwrite each other's stock, and oversell. */
  @Transactional
  public String placeOrderWithoutLock(Cart cart) {
    return createOrder(cart);
  }

  /** Creates the product if it does not exist. */
  @WithLock(key = "'product:' + #sku")
  @Transactional
  public void setStock(String sku, int stock) {
    products.save(new Product(sku, stock));
  }

  public Map<String, Integer> getStockBySku() {
    return products.findAll().stream().collect(toMap(Product::getSku, Product::getStock));
  }

  private String createOrder(Cart cart) {
    cart.quantities().forEach((sku, quantity) -> getProduct(sku).deductStock(quantity));
    return orders.save(new PurchaseOrder(cart)).getId();
  }

  private Product getProduct(String sku) {
    return products
        .findById(sku)
        .orElseThrow(() ->
            new ResponseStatusException(
                HttpStatus.NOT_FOUND, "No product has the SKU " + sku + "."));
  }
}
