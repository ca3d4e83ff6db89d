//! The nine files of the order-entry application.
//!
//! Field 0 of each is its unique key, which packs the numbers that identify a record the way a
//! superdescriptor would. Records that belong together are therefore neighbours in key order.

use crate::data::Index::{Descriptor, None, Unique};
use crate::data::Kind::{Int, Str};
use crate::data::{Cursor, Definition, FieldNo, FileNo};

pub const KEY: FieldNo = 0;

pub const DISTRICTS: i64 = 10;
/// In each district.
pub const CUSTOMERS: i64 = 40;
pub const SURNAMES: i64 = 16;
pub const ITEMS: i64 = 1000;
pub const FEWEST_LINES: i64 = 4;
pub const MOST_LINES: i64 = 7;
/// Housekeeping leaves each district at least this many of its latest orders and payments.
pub const ORDERS_KEPT: i64 = 48;
pub const PAYMENTS_KEPT: i64 = 24;

macro_rules! files {
    ($($file:ident = $number:literal { $($field:ident = $position:literal: $kind:ident $index:ident,)* })*) => {
        $(pub mod $file {
            pub const FILE: super::FileNo = $number;
            $(pub const $field: super::FieldNo = $position;)*
        })*

        pub fn definitions() -> Vec<Definition> {
            vec![$(Definition::new(stringify!($file), &[
                ("key", Int, Unique),
                $((&stringify!($field).to_lowercase(), $kind, $index),)*
            ])),*]
        }
    };
}

files! {
    warehouse = 0 {
        PAID = 1: Int None,
        ADDRESS = 2: Str None,
    }
    district = 1 {
        PAID = 1: Int None,
        PAYMENTS = 2: Int None,
        ORDERS = 3: Int None,
        LINES = 4: Int None,
        ADDRESS = 5: Str None,
    }
    customer = 2 {
        SURNAME = 1: Int Descriptor,
        PAID = 2: Int None,
        BALANCE = 3: Int None,
        DELIVERED = 4: Int None,
        NOTES = 5: Str None,
    }
    history = 3 {
        CUSTOMER = 1: Int None,
        AMOUNT = 2: Int None,
        NOTES = 3: Str None,
    }
    orders = 4 {
        CUSTOMER = 1: Int Descriptor,
        LINES = 2: Int None,
        CARRIER = 3: Int None,
    }
    new_order = 5 {}
    order_line = 6 {
        ITEM = 1: Int None,
        AMOUNT = 2: Int None,
        CARRIER = 3: Int None,
        NOTES = 4: Str None,
    }
    item = 7 {
        PRICE = 1: Int None,
        NAME = 2: Str None,
    }
    stock = 8 {
        QUANTITY = 1: Int None,
        LINES = 2: Int None,
        NOTES = 3: Str None,
    }
}

/// A key made of an owner's key and a number of so many bits.
#[derive(Clone, Copy)]
pub struct Part(u32);

impl Part {
    pub fn key(self, owner: i64, number: i64) -> i64 {
        owner << self.0 | number
    }

    pub fn owner(self, key: i64) -> i64 {
        key >> self.0
    }

    pub fn number(self, key: i64) -> i64 {
        key & self.last()
    }

    pub fn last(self) -> i64 {
        (1 << self.0) - 1
    }

    /// A cursor over all the keys of one owner.
    pub fn all(self, file: FileNo, field: FieldNo, owner: i64) -> Cursor {
        range(file, field, self.key(owner, 0), self.key(owner, self.last()))
    }
}

/// Of a warehouse.
pub const DISTRICT: Part = Part(4);
pub const STOCK: Part = Part(10);
/// A customer or a surname, of a district.
pub const PERSON: Part = Part(6);
/// An order or a payment, of a district. Under a customer, orders count down: the latest is first.
pub const SERIAL: Part = Part(36);
/// Of an order.
pub const LINE: Part = Part(3);

#[inline]
pub fn range(file: FileNo, field: FieldNo, first: i64, last: i64) -> Cursor {
    Cursor::range(file, field, first.into(), Some(last.into()))
}

/// The key under which an order is found from its customer.
pub fn customer_order(customer: i64, order_number: i64) -> i64 {
    SERIAL.key(customer, SERIAL.last() - order_number)
}

/// Filler for the text fields, which give records a lifelike size.
pub fn text(bytes: usize) -> crate::data::Value<'static> {
    const TEXT: &[u8] = b"Deliver to the side gate on weekdays, and ring twice. Invoices go to the \
        accounts office by the end of the month, with the order number and the cost centre on each.";
    crate::data::Value::Bytes(&TEXT[..bytes])
}
