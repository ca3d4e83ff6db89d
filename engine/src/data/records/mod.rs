//! Real records: bytes in DATA, found through address converters and inverted lists in ASSO.

mod converter;
pub(crate) mod data_blocks;
mod index;
mod look_ahead;
pub(crate) mod node;
pub(crate) mod page;
pub(crate) mod space;

use converter::Converter;
use data_blocks::{Address, DataBlocks};
use page::Role;

pub use page::Page;

use super::{
    Change, Cursor, Data, Definition, Entry, FieldNo, File, FileNo, Hint, Index, Isn, Record,
    Search,
};
use crate::block::{BlockId, Device, Rabn};
use crate::pool::{Pool, Step, View};

// A file's roots: its control block, its address converter, then one for each field.
pub(crate) const CONTROL: usize = 0;
pub(crate) const CONVERTER: usize = 1;
const INDEXES: usize = 2;

pub struct Records {
    device: Device,
    pub(crate) converter: Converter,
}

impl Records {
    pub fn new(device: Device) -> Self {
        Self { device, converter: Converter::new(device.asso_bytes) }
    }
}

pub(crate) fn index_root(file: &File, field: FieldNo) -> Rabn {
    file.roots[INDEXES + usize::from(field)]
}

pub(crate) fn owner(file: FileNo, field: FieldNo) -> u16 {
    u16::from_le_bytes([file, field])
}

impl Data for Records {
    type Image = Page;

    fn device(&self) -> Device {
        self.device
    }

    fn record_limit_bytes(&self) -> usize {
        data_blocks::record_limit_bytes(self.device.data_bytes)
    }

    fn encode(&self, block: BlockId, page: &Page, slot: &mut [u8]) -> u64 {
        page.encode(block, slot)
    }

    fn decode(&self, block: BlockId, slot: &[u8]) -> Option<(Page, u64)> {
        Page::decode(block, slot, self.device.block_bytes(block))
    }

    fn format(&self, view: &mut View<Page>) -> Step<()> {
        space::format(view, self.device.asso_bytes);
        Ok(())
    }

    fn create_file(
        &self,
        view: &mut View<Page>,
        number: FileNo,
        definition: &Definition,
    ) -> Step<Vec<Rabn>> {
        let mut add = |role, field| {
            space::add_asso(view, Page::new(self.device.asso_bytes, role, owner(number, field), 0))
        };
        let mut roots = vec![add(Role::Control, 0)?, add(Role::Converter, 0)?];
        for (number, field) in (0..).zip(&definition.fields) {
            roots.push(if field.index == Index::None { 0 } else { add(Role::Index, number)? });
        }
        Ok(roots)
    }

    #[inline]
    fn read(
        &self,
        view: &mut View<Page>,
        file: &File,
        isn: Isn,
        record: &mut Record,
    ) -> Step<bool> {
        let Some(at) = self.converter.get(view, file.roots[CONVERTER], isn)? else {
            return Ok(false);
        };
        let found = data_blocks::load(view, at, isn, record)?;
        assert!(found, "{} lacks ISN {isn} of file {:?}", at.block(), file.definition.name);
        Ok(true)
    }

    /// Records seldom move, so the address in the index saves a walk through the converter.
    #[inline(always)]
    fn read_entry(
        &self,
        view: &mut View<Page>,
        file: &File,
        entry: &Entry,
        record: &mut Record,
    ) -> Step<bool> {
        let guess = Address::unpack(entry.hint.record);
        Ok(data_blocks::load(view, guess, entry.isn, record)?
            || self.read(view, file, entry.isn, record)?)
    }

    #[inline(always)]
    fn next(&self, view: &mut View<Page>, file: &File, cursor: &Cursor) -> Step<Option<Entry>> {
        let root = index_root(file, cursor.field);
        index::next(view, root, owner(file.number, cursor.field), cursor)
    }

    #[inline]
    fn search(&self, file: &File, cursor: &Cursor) -> Option<Search> {
        (cursor.at.hint.leaf == 0).then(|| Search {
            root: index_root(file, cursor.field),
            first: cursor.at.key.head,
            last: cursor.last_head(),
            hint: Hint::default(),
        })
    }

    fn look_ahead(&self, pool: &Pool<Page>, searches: &mut [Search]) {
        look_ahead::run(pool, searches);
    }

    fn write(&self, view: &mut View<Page>, file: &File, change: &Change) -> Step<()> {
        let (isn, converter) = (change.isn, file.roots[CONVERTER]);
        let storage = DataBlocks {
            control: BlockId::asso(file.roots[CONTROL]),
            owner: owner(file.number, 0),
            data_bytes: self.device.data_bytes,
        };
        let old = match change.before {
            Some(_) => self.converter.get(view, converter, isn)?,
            None => None,
        };
        let new = match (old, &change.after) {
            (None, None) => None,
            (None, Some(record)) => Some(storage.insert(view, isn, record.bytes())?),
            (Some(at), Some(record)) => Some(storage.update(view, at, isn, record.bytes())?),
            (Some(at), None) => storage.delete(view, at).map(|()| None)?,
        };
        if new != old {
            self.converter.set(view, converter, isn, new)?;
        }
        for (number, field) in file.definition.descriptors() {
            let (lost, gained) = change.keys(number, field.kind);
            if let Some(key) = lost {
                index::remove(view, index_root(file, number), &key, isn)?;
            }
            if let (Some(key), Some(target)) = (gained, new) {
                index::insert(
                    view,
                    index_root(file, number),
                    node::NodeEntry { key, isn, target },
                )?;
            }
        }
        Ok(())
    }
}
