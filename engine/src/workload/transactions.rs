//! The transactions, and the housekeeping that keeps the database from growing.
//!
//! Records are taken into hold in one order (warehouse, district, order, customer, stock by item),
//! so the application does not deadlock.

use fastrand::Rng;

use super::schema::*;
use crate::data::Value::Int;
use crate::data::{FieldNo, FileNo, Isn, Value};
use crate::protocol::commands::Commands;
use crate::response::{Reply, Response};

/// How many of a district's latest orders the stock level looks at.
const RECENT_ORDERS: i64 = 5;
const LOW_STOCK: i64 = 20;
/// Housekeeping runs after every so many deliveries, or payments, of a district.
const ORDER_PURGE_GAP: i64 = 8;
const PAYMENT_PURGE_GAP: i64 = 16;

/// A user at work in one district.
pub struct Clerk<'a, S> {
    pub session: &'a mut S,
    pub rng: &'a mut Rng,
    pub warehouse: i64,
    pub district: i64,
    /// Without it the same records are read, but none is held or changed.
    pub updates: bool,
}

impl<S: Commands> Clerk<'_, S> {
    pub async fn new_order(&mut self) -> Reply<()> {
        // One item from each of several aisles, so they are distinct and in order.
        const AISLE: i64 = ITEMS / MOST_LINES;
        let mut items: Vec<_> =
            (0..MOST_LINES).map(|aisle| aisle * AISLE + self.rng.i64(0..AISLE)).collect();
        for _ in 0..self.rng.i64(0..=MOST_LINES - FEWEST_LINES) {
            items.remove(self.rng.usize(..items.len()));
        }
        let (lines, buyer) = (items.len() as i64, self.any_customer());
        self.get(warehouse::FILE, self.warehouse, false).await?;
        self.get(customer::FILE, buyer, false).await?;
        let isn = self.get(district::FILE, self.district, true).await?;
        let (number, all_lines) =
            (self.int(district::ORDERS) + 1, self.int(district::LINES) + lines);
        self.update(
            district::FILE,
            isn,
            &[(district::ORDERS, Int(number)), (district::LINES, Int(all_lines))],
        )
        .await?;
        let order = SERIAL.key(self.district, number);
        self.insert(
            orders::FILE,
            &[Int(order), Int(customer_order(buyer, number)), Int(lines), Int(0)],
        )
        .await?;
        self.insert(new_order::FILE, &[Int(order)]).await?;
        for (line, item) in (0..).zip(items) {
            let quantity = self.rng.i64(1..=10);
            self.get(item::FILE, item, false).await?;
            let amount = quantity * self.int(item::PRICE);
            let isn = self.get(stock::FILE, STOCK.key(self.warehouse, item), true).await?;
            let left = self.int(stock::QUANTITY) - quantity;
            let (left, lines) =
                (if left < 10 { left + 91 } else { left }, self.int(stock::LINES) + 1);
            self.update(
                stock::FILE,
                isn,
                &[(stock::QUANTITY, Int(left)), (stock::LINES, Int(lines))],
            )
            .await?;
            let values = [Int(LINE.key(order, line)), Int(item), Int(amount), Int(0), text(24)];
            self.insert(order_line::FILE, &values).await?;
        }
        if self.updates && self.rng.u32(0..100) == 0 {
            return self.session.backout().await;
        }
        self.commit().await
    }

    pub async fn payment(&mut self) -> Reply<()> {
        let (amount, (payer, isn)) = (self.rng.i64(100..=500_000), self.customer().await?);
        self.post(amount, payer, Some(isn)).await
    }

    /// Debit-credit: a warehouse is the branch, a district the teller and a customer the account.
    pub async fn card(&mut self) -> Reply<()> {
        let (amount, account) = (self.rng.i64(-500_000..=500_000), self.any_customer());
        self.post(amount, account, None).await
    }

    /// Books an amount to a customer, whose ISN may be known, and to the totals above it.
    async fn post(&mut self, amount: i64, payer: i64, payer_isn: Option<Isn>) -> Reply<()> {
        let isn = self.get(warehouse::FILE, self.warehouse, true).await?;
        self.update(
            warehouse::FILE,
            isn,
            &[(warehouse::PAID, Int(self.int(warehouse::PAID) + amount))],
        )
        .await?;
        let isn = self.get(district::FILE, self.district, true).await?;
        let (paid, number) = (self.int(district::PAID) + amount, self.int(district::PAYMENTS) + 1);
        self.update(
            district::FILE,
            isn,
            &[(district::PAID, Int(paid)), (district::PAYMENTS, Int(number))],
        )
        .await?;
        let isn = match payer_isn {
            Some(isn) => {
                self.session.read(customer::FILE, isn, self.updates).await.map(|()| isn)?
            }
            None => self.get(customer::FILE, payer, true).await?,
        };
        let (paid, balance) =
            (self.int(customer::PAID) + amount, self.int(customer::BALANCE) - amount);
        self.update(
            customer::FILE,
            isn,
            &[(customer::PAID, Int(paid)), (customer::BALANCE, Int(balance))],
        )
        .await?;
        let values = [Int(SERIAL.key(self.district, number)), Int(payer), Int(amount), text(24)];
        self.insert(history::FILE, &values).await?;
        self.commit().await?;
        if self.updates && number % PAYMENT_PURGE_GAP == 0 {
            Box::pin(self.purge_history(number - PAYMENTS_KEPT)).await?;
        }
        Ok(())
    }

    /// Delivers the district's oldest open order, if it has one.
    pub async fn delivery(&mut self) -> Reply<()> {
        let mut open = SERIAL.all(new_order::FILE, KEY, self.district);
        let Some(isn) = self.session.next(&mut open, self.updates).await? else {
            return self.commit().await;
        };
        let (order, carrier) = (self.int(KEY), Int(self.rng.i64(1..=10)));
        if self.updates {
            self.session.delete(new_order::FILE, isn).await?;
        }
        let isn = self.get(orders::FILE, order, true).await?;
        let (buyer, lines) = (SERIAL.owner(self.int(orders::CUSTOMER)), self.int(orders::LINES));
        self.update(orders::FILE, isn, &[(orders::CARRIER, carrier)]).await?;
        let (mut cursor, mut total) = (LINE.all(order_line::FILE, KEY, order), 0);
        for _ in 0..lines {
            let isn = self
                .session
                .next(&mut cursor, self.updates)
                .await?
                .ok_or(Response::NoSuchRecord)?;
            total += self.int(order_line::AMOUNT);
            self.update(order_line::FILE, isn, &[(order_line::CARRIER, carrier)]).await?;
        }
        let isn = self.get(customer::FILE, buyer, true).await?;
        let (balance, delivered) =
            (self.int(customer::BALANCE) + total, self.int(customer::DELIVERED) + total);
        let edits = [(customer::BALANCE, Int(balance)), (customer::DELIVERED, Int(delivered))];
        self.update(customer::FILE, isn, &edits).await?;
        self.commit().await?;
        let number = SERIAL.number(order);
        if self.updates && number % ORDER_PURGE_GAP == 0 {
            Box::pin(self.purge_orders(number - ORDERS_KEPT)).await?;
        }
        Ok(())
    }

    /// Shows a customer's latest order.
    pub async fn order_status(&mut self) -> Reply<()> {
        let (buyer, _) = self.customer().await?;
        let mut latest = SERIAL.all(orders::FILE, orders::CUSTOMER, buyer);
        if self.session.next(&mut latest, false).await?.is_some() {
            let mut lines = LINE.all(order_line::FILE, KEY, self.int(KEY));
            while self.session.next(&mut lines, false).await?.is_some() {
                std::hint::black_box(self.int(order_line::AMOUNT));
            }
        }
        self.commit().await
    }

    /// Counts the items of the district's latest orders that are running out.
    pub async fn stock_level(&mut self) -> Reply<()> {
        self.get(district::FILE, self.district, false).await?;
        let last = SERIAL.key(self.district, self.int(district::ORDERS));
        let (first, last) = (LINE.key(last - RECENT_ORDERS + 1, 0), LINE.key(last, LINE.last()));
        let (mut lines, mut low) = (range(order_line::FILE, KEY, first, last), 0);
        while self.session.next(&mut lines, false).await?.is_some() {
            self.get(stock::FILE, STOCK.key(self.warehouse, self.int(order_line::ITEM)), false)
                .await?;
            low += u32::from(self.int(stock::QUANTITY) < LOW_STOCK);
        }
        std::hint::black_box(low);
        self.commit().await
    }

    /// Deletes the district's oldest orders up to a number, as far as they are delivered.
    async fn purge_orders(&mut self, last: i64) -> Reply<()> {
        let key = |number| SERIAL.key(self.district, number);
        let mut old = range(orders::FILE, KEY, key(0), key(last.max(0)));
        self.session.set_housekeeping(true);
        for _ in 0..2 * ORDER_PURGE_GAP {
            let Some(isn) = self.session.next(&mut old, true).await? else { break };
            if self.int(orders::CARRIER) == 0 {
                break;
            }
            let mut lines = LINE.all(order_line::FILE, KEY, self.int(KEY));
            self.session.delete(orders::FILE, isn).await?;
            while let Some(isn) = self.session.next(&mut lines, true).await? {
                self.session.delete(order_line::FILE, isn).await?;
            }
        }
        self.end_housekeeping().await
    }

    async fn purge_history(&mut self, last: i64) -> Reply<()> {
        let key = |number| SERIAL.key(self.district, number);
        let mut old = range(history::FILE, KEY, key(0), key(last.max(0)));
        self.session.set_housekeeping(true);
        for _ in 0..2 * PAYMENT_PURGE_GAP {
            let Some(isn) = self.session.next(&mut old, true).await? else { break };
            self.session.delete(history::FILE, isn).await?;
        }
        self.end_housekeeping().await
    }

    async fn end_housekeeping(&mut self) -> Reply<()> {
        self.session.commit().await?;
        self.session.set_housekeeping(false);
        Ok(())
    }

    fn any_customer(&mut self) -> i64 {
        PERSON.key(self.district, self.rng.i64(0..CUSTOMERS))
    }

    /// Reads a customer: three times in five the middle one of those with a surname, and otherwise
    /// by number. Returns the key and the ISN.
    async fn customer(&mut self) -> Reply<(i64, Isn)> {
        if self.rng.u32(0..5) >= 3 {
            let key = self.any_customer();
            return Ok((key, self.get(customer::FILE, key, false).await?));
        }
        let surname = PERSON.key(self.district, self.rng.i64(0..SURNAMES));
        let mut namesakes = range(customer::FILE, customer::SURNAME, surname, surname);
        let count = self.session.next_value(&mut namesakes.clone()).await?.unwrap_or(0);
        let mut isn = None;
        for _ in 0..count.div_ceil(2) {
            isn = self.session.next(&mut namesakes, false).await?;
        }
        let isn = isn.ok_or(Response::NoSuchRecord)?;
        Ok((self.int(KEY), isn))
    }

    /// Reads a record by its key, and if it is `to_change`, holds it.
    #[inline]
    async fn get(&mut self, file: FileNo, key: i64, to_change: bool) -> Reply<Isn> {
        let mut cursor = range(file, KEY, key, key);
        self.session
            .next(&mut cursor, to_change && self.updates)
            .await?
            .ok_or(Response::NoSuchRecord)
    }

    #[inline]
    fn int(&self, field: FieldNo) -> i64 {
        self.session.record().int(field)
    }

    async fn update(
        &mut self,
        file: FileNo,
        isn: Isn,
        edits: &[(FieldNo, Value<'_>)],
    ) -> Reply<()> {
        if self.updates { self.session.update(file, isn, edits).await } else { Ok(()) }
    }

    async fn insert(&mut self, file: FileNo, values: &[Value<'_>]) -> Reply<()> {
        if self.updates { self.session.insert(file, values).await.map(drop) } else { Ok(()) }
    }

    #[inline]
    async fn commit(&mut self) -> Reply<()> {
        if self.updates { self.session.commit().await } else { Ok(()) }
    }
}
