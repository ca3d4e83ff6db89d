//! The [`Data`] trait, which says what a command does to blocks, and its two implementations.

mod record;
pub mod records;
mod schema;
pub mod shapes;

pub use record::{Change, Cursor, Entry, Hint, Isn, Key, Record, Search, Value};
pub use schema::{Definition, Field, FieldNo, File, FileNo, Index, Kind, MAX_FILES};

use crate::block::{BlockId, Device, Rabn};
use crate::pool::{Pool, Step, View};

/// A way of keeping records in blocks. Nothing here waits, locks or logs; the nucleus does that.
pub trait Data: Send + Sync + 'static {
    /// A block in memory. Cloning it must be cheap, and changing a clone must leave the original.
    type Image: Clone + Send + Sync + 'static;

    /// False for a model, whose blocks have no contents. There is then nothing to recover, so the
    /// engine writes only what Adabas would: a record in WORK for every ET, and no JOURNAL
    /// or checkpoint.
    const HAS_BYTES: bool = true;

    fn device(&self) -> Device;

    /// The longest record that fits in a block.
    fn record_limit_bytes(&self) -> usize;

    /// Writes a block into its zeroed slot, and returns its checksum.
    fn encode(&self, block: BlockId, image: &Self::Image, slot: &mut [u8]) -> u64;

    /// The block in a slot and its checksum, or None if it is damaged.
    fn decode(&self, block: BlockId, slot: &[u8]) -> Option<(Self::Image, u64)>;

    /// Lays out an empty database.
    fn format(&self, view: &mut View<Self::Image>) -> Step<()>;

    /// Lays out an empty file, and returns the RABNs from which all its blocks are found.
    fn create_file(
        &self,
        view: &mut View<Self::Image>,
        number: FileNo,
        definition: &Definition,
    ) -> Step<Vec<Rabn>>;

    /// Copies a record into `record`. False if there is none with that ISN.
    fn read(
        &self,
        view: &mut View<Self::Image>,
        file: &File,
        isn: Isn,
        record: &mut Record,
    ) -> Step<bool>;

    /// The same for the record of an entry that [`Data::next`] returned.
    fn read_entry(
        &self,
        view: &mut View<Self::Image>,
        file: &File,
        entry: &Entry,
        record: &mut Record,
    ) -> Step<bool>;

    /// The first entry of an inverted list that lies past the cursor, whatever the cursor's end.
    fn next(
        &self,
        view: &mut View<Self::Image>,
        file: &File,
        cursor: &Cursor,
    ) -> Step<Option<Entry>>;

    /// The search from the root that [`Data::next`] would have to make, if any.
    #[inline]
    fn search(&self, _: &File, _: &Cursor) -> Option<Search> {
        None
    }

    /// Brings what these searches need into the processor's cache, and gives each a hint.
    fn look_ahead(&self, _: &Pool<Self::Image>, _: &mut [Search]) {}

    /// Inserts, updates or deletes a record and its index entries. `before` is what is there now.
    fn write(&self, view: &mut View<Self::Image>, file: &File, change: &Change) -> Step<()>;

    /// The change that makes a record `after`, whatever it is now.
    fn change_to(
        &self,
        view: &mut View<Self::Image>,
        file: &File,
        isn: Isn,
        after: Option<Record>,
    ) -> Step<Change> {
        let mut before = Record::default();
        let before = self.read(view, file, isn, &mut before)?.then_some(before);
        Ok(Change { file: file.number, isn, before, after })
    }
}
