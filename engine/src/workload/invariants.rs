//! What must be true of the order-entry files between transactions. A lost update or half of a
//! transaction breaks at least one rule.

use std::collections::BTreeMap;

use super::schema::*;
use crate::data::{FileNo, Record};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rule {
    WarehousePaid,
    WarehouseLines,
    DistrictPaid,
    LastOrder,
    LastPayment,
    Balance,
    OrderLines,
    OpenOrder,
    OpenLines,
}

impl Rule {
    /// Whom the rule is about, and the two figures that it wants equal.
    fn words(self) -> [&'static str; 3] {
        match self {
            Self::WarehousePaid => ["warehouse", "its payments", "its districts'"],
            Self::WarehouseLines => {
                ["warehouse", "the lines taken from stock", "those its districts sold"]
            }
            Self::DistrictPaid => ["district", "its payments", "its customers'"],
            Self::LastOrder => ["district", "its order count", "its last order's number"],
            Self::LastPayment => ["district", "its payment count", "its last history number"],
            Self::Balance => ["customer", "the balance", "deliveries less payments"],
            Self::OrderLines => ["order", "its line count", "the lines on file"],
            Self::OpenOrder => ["order", "being undelivered", "being in new_order"],
            Self::OpenLines => ["order", "the lines still to deliver", "those with no carrier"],
        }
    }
}

/// Takes every record once, in any order.
#[derive(Default)]
pub struct Invariants(BTreeMap<(Rule, i64), [i64; 2]>);

impl Invariants {
    pub fn add(&mut self, file: FileNo, record: &Record) {
        let (key, int) = (record.int(KEY), |field| record.int(field));
        match file {
            warehouse::FILE => self.figures(Rule::WarehousePaid, key)[0] += int(warehouse::PAID),
            district::FILE => {
                self.figures(Rule::WarehousePaid, DISTRICT.owner(key))[1] += int(district::PAID);
                self.figures(Rule::WarehouseLines, DISTRICT.owner(key))[1] += int(district::LINES);
                self.figures(Rule::DistrictPaid, key)[0] += int(district::PAID);
                self.figures(Rule::LastOrder, key)[0] += int(district::ORDERS);
                self.figures(Rule::LastPayment, key)[0] += int(district::PAYMENTS);
            }
            customer::FILE => {
                self.figures(Rule::DistrictPaid, PERSON.owner(key))[1] += int(customer::PAID);
                let owed = int(customer::DELIVERED) - int(customer::PAID);
                *self.figures(Rule::Balance, key) = [int(customer::BALANCE), owed];
            }
            history::FILE => self.note_serial(Rule::LastPayment, key),
            orders::FILE => {
                let open = i64::from(int(orders::CARRIER) == 0);
                self.note_serial(Rule::LastOrder, key);
                self.figures(Rule::OrderLines, key)[0] += int(orders::LINES);
                self.figures(Rule::OpenOrder, key)[0] += open;
                self.figures(Rule::OpenLines, key)[0] += open * int(orders::LINES);
            }
            new_order::FILE => self.figures(Rule::OpenOrder, key)[1] += 1,
            order_line::FILE => {
                self.figures(Rule::OrderLines, LINE.owner(key))[1] += 1;
                self.figures(Rule::OpenLines, LINE.owner(key))[1] +=
                    i64::from(int(order_line::CARRIER) == 0);
            }
            stock::FILE => {
                self.figures(Rule::WarehouseLines, STOCK.owner(key))[0] += int(stock::LINES)
            }
            _ => {}
        }
    }

    pub fn problems(&self) -> impl Iterator<Item = String> {
        self.0.iter().filter(|(_, [left, right])| left != right).map(|((rule, key), [left, right])| {
            let [subject, first, second] = rule.words();
            format!("order entry: {subject} with key {key}: {first} ({left}) should equal {second} ({right})")
        })
    }

    fn figures(&mut self, rule: Rule, key: i64) -> &mut [i64; 2] {
        self.0.entry((rule, key)).or_default()
    }

    fn note_serial(&mut self, rule: Rule, key: i64) {
        let last = &mut self.figures(rule, SERIAL.owner(key))[1];
        *last = SERIAL.number(key).max(*last);
    }
}
