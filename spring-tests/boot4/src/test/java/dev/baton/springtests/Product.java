package dev.baton.springtests;

import jakarta.persistence.AttributeConverter;
import jakarta.persistence.CascadeType;
import jakarta.persistence.Convert;
import jakarta.persistence.ElementCollection;
import jakarta.persistence.Embeddable;
import jakarta.persistence.Embedded;
import jakarta.persistence.Entity;
import jakarta.persistence.FetchType;
import jakarta.persistence.Id;
import jakarta.persistence.IdClass;
import jakarta.persistence.ManyToMany;
import jakarta.persistence.ManyToOne;
import jakarta.persistence.OneToMany;
import jakarta.persistence.OrderBy;
import jakarta.persistence.PostLoad;
import jakarta.persistence.Transient;
import jakarta.persistence.Version;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.hibernate.annotations.Filter;
import org.hibernate.annotations.FilterDef;
import org.hibernate.annotations.ParamDef;

/** An entity with no version, as most have, and with one attribute of each kind. */
@Entity(name = "Product")
@FilterDef(name = "fromId", parameters = @ParamDef(name = "id", type = Long.class))
class Product {
  @Id public long id;
  int quantity;
  String note;
  Instant viewedAt;
  @Transient boolean soldOut;
  @Embedded Shelf shelf;

  @ManyToOne(fetch = FetchType.LAZY)
  Supplier supplier;

  @OneToMany(mappedBy = "product", cascade = CascadeType.ALL, orphanRemoval = true)
  @Filter(name = "fromId", condition = "id >= :id")
  @OrderBy("priority, id")
  List<Sale> sales = new ArrayList<>();

  @ElementCollection Set<String> tags = new HashSet<>();
  @ElementCollection Map<String, Integer> prices = new HashMap<>();

  @ManyToMany Set<Category> categories = new HashSet<>();

  @PostLoad
  void deriveSoldOut() {
    soldOut = quantity == 0;
  }

  @Override
  public String toString() {
    return "Product " + id + " with " + quantity;
  }

  @Embeddable
  static class Shelf {
    int aisle;
    int reserved;
  }

  /** A mutable, converted value that has no equals method. */
  static class Label {
    String text;

    static class Converter implements AttributeConverter<Label, String> {
      @Override
      public String convertToDatabaseColumn(Label label) {
        return label == null ? null : label.text;
      }

      @Override
      public Label convertToEntityAttribute(String text) {
        Label label = new Label();
        label.text = text;
        return label;
      }
    }
  }

  @Entity(name = "Sale")
  static class Sale {
    @Id long id;
    @ManyToOne Product product;
    Integer priority;

    @Convert(converter = Label.Converter.class)
    Label label;
  }

  /** Its hash code depends on an attribute that can change. */
  @Entity(name = "Category")
  static class Category {
    @Id long id;
    String name;

    @Override
    public boolean equals(Object other) {
      return other instanceof Category category && name.equals(category.name);
    }

    @Override
    public int hashCode() {
      return name.hashCode();
    }
  }

  @Entity(name = "Seat")
  @IdClass(Seat.Key.class)
  static class Seat {
    record Key(long hall, long position) {}

    @Id long hall;
    @Id long position;
    int price;
  }

  @Entity(name = "Supplier")
  static class Supplier {
    @Id long id;
    @Version long version;
    int balance;
    String note;

    int getBalance() {
      return balance;
    }
  }
}
