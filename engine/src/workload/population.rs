//! The records of a new database, made to look as they would after long use so that the command
//! mix is steady from the first second.

use fastrand::Rng;

use super::schema::*;
use crate::data::Value::Int;
use crate::data::{FileNo, Record, Value};

/// The chance that a district has one more open order: new orders over deliveries.
const BACKLOG: f64 = 5.0 / 7.0;

pub fn records(warehouses: u32, seed: u64) -> impl Iterator<Item = (FileNo, Record)> {
    let mut rng = Rng::with_seed(seed);
    let price = |key| (item::FILE, Record::new(&[Int(key), Int(100 + key * 37 % 9900), text(56)]));
    let warehouses = (1..=warehouses.into()).flat_map(move |key| Loader::warehouse(key, &mut rng));
    (0..ITEMS).map(price).chain(warehouses)
}

struct Loader<'a> {
    rng: &'a mut Rng,
    records: Vec<(FileNo, Record)>,
    /// How many order lines each item has had.
    sold: [i64; ITEMS as usize],
}

impl Loader<'_> {
    fn warehouse(key: i64, rng: &mut Rng) -> Vec<(FileNo, Record)> {
        let mut loader = Loader { rng, records: Vec::new(), sold: [0; _] };
        let paid = (0..DISTRICTS).map(|number| loader.district(DISTRICT.key(key, number))).sum();
        loader.add(warehouse::FILE, &[Int(key), Int(paid), text(80)]);
        for (item, lines) in (0..).zip(loader.sold) {
            let quantity = loader.rng.i64(10..=100);
            loader.add(
                stock::FILE,
                &[Int(STOCK.key(key, item)), Int(quantity), Int(lines), text(64)],
            );
        }
        loader.records
    }

    /// Returns what its customers have paid.
    fn district(&mut self, key: i64) -> i64 {
        let (mut paid, mut delivered) = ([0; CUSTOMERS as usize], [0; CUSTOMERS as usize]);
        let payments = PAYMENTS_KEPT + self.rng.i64(0..16);
        for number in 1..=payments {
            let (payer, amount) = (self.rng.i64(0..CUSTOMERS), self.rng.i64(100..=500_000));
            paid[payer as usize] += amount;
            let values =
                [Int(SERIAL.key(key, number)), Int(PERSON.key(key, payer)), Int(amount), text(24)];
            self.add(history::FILE, &values);
        }
        let done = ORDERS_KEPT + self.rng.i64(0..8);
        let orders = done + (0..).take_while(|_| self.rng.f64() < BACKLOG).count() as i64;
        let mut all_lines = 0;
        for number in 1..=orders {
            let (buyer, carrier) = (self.rng.i64(0..CUSTOMERS), i64::from(number <= done));
            let (lines, amount) = self.order(key, number, PERSON.key(key, buyer), carrier);
            delivered[buyer as usize] += amount * carrier;
            all_lines += lines;
        }
        for (number, (paid, delivered)) in (0..).zip(paid.into_iter().zip(delivered)) {
            let (customer, surname) = (PERSON.key(key, number), PERSON.key(key, number % SURNAMES));
            let values = [
                Int(customer),
                Int(surname),
                Int(paid),
                Int(delivered - paid),
                Int(delivered),
                text(152),
            ];
            self.add(customer::FILE, &values);
        }
        let paid = paid.iter().sum();
        self.add(
            district::FILE,
            &[Int(key), Int(paid), Int(payments), Int(orders), Int(all_lines), text(80)],
        );
        paid
    }

    /// Returns its number of lines, and its amount.
    fn order(&mut self, district: i64, number: i64, buyer: i64, carrier: i64) -> (i64, i64) {
        let (key, lines) = (SERIAL.key(district, number), self.rng.i64(FEWEST_LINES..=MOST_LINES));
        self.add(
            orders::FILE,
            &[Int(key), Int(customer_order(buyer, number)), Int(lines), Int(carrier)],
        );
        if carrier == 0 {
            self.add(new_order::FILE, &[Int(key)]);
        }
        let mut total = 0;
        for line in 0..lines {
            let (item, amount) = (self.rng.i64(0..ITEMS), self.rng.i64(100..100_000));
            self.sold[item as usize] += 1;
            total += amount;
            self.add(
                order_line::FILE,
                &[Int(LINE.key(key, line)), Int(item), Int(amount), Int(carrier), text(24)],
            );
        }
        (lines, total)
    }

    fn add(&mut self, file: FileNo, values: &[Value]) {
        self.records.push((file, Record::new(values)));
    }
}
