create table if not exists product (
  sku varchar(40) primary key,
  stock integer not null
);

create table if not exists purchase_order (
  id varchar(36) primary key
);

create table if not exists order_line (
  order_id varchar(36) not null references purchase_order (id),
  sku varchar(40) not null,
  quantity integer not null,
  primary key (order_id, sku)
);
