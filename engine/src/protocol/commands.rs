//! The commands that an application gives a database.

use crate::data::{Cursor, FieldNo, FileNo, Isn, Record, Value};
use crate::response::Reply;

/// One user's session. The order-entry application runs on anything that implements it.
#[allow(async_fn_in_trait)]
pub trait Commands {
    /// The record that the last read returned.
    fn record(&self) -> &Record;

    /// L1, or L4 with `hold`.
    async fn read(&mut self, file: FileNo, isn: Isn, hold: bool) -> Reply<()>;

    /// L3, or L6 with `hold`: the next record in a descriptor's order. None is response 3.
    async fn next(&mut self, cursor: &mut Cursor, hold: bool) -> Reply<Option<Isn>>;

    /// L9: moves the cursor past the next value, and returns how many records have it.
    async fn next_value(&mut self, cursor: &mut Cursor) -> Reply<Option<u64>>;

    /// N1. The new record is held.
    async fn insert(&mut self, file: FileNo, values: &[Value]) -> Reply<Isn>;

    /// A1, of a record in hold.
    async fn update(&mut self, file: FileNo, isn: Isn, edits: &[(FieldNo, Value)]) -> Reply<()>;

    /// E1, which takes the hold itself.
    async fn delete(&mut self, file: FileNo, isn: Isn) -> Reply<()>;

    /// ET.
    async fn commit(&mut self) -> Reply<()>;

    /// BT.
    async fn backout(&mut self) -> Reply<()>;

    /// Says which of the application's transactions the commands that follow belong to, by its
    /// position in the list of their names.
    fn begin_transaction(&mut self, number: usize);

    /// Marks the commands that follow as housekeeping, which ETR leaves out.
    fn set_housekeeping(&mut self, housekeeping: bool);
}
