//! Block shapes: which blocks a command touches, and nothing of what is in them.
//!
//! A record's key is its ISN, and its blocks follow from that by arithmetic. A scale shrinks the
//! number of blocks but not of records, so users meet in the hold queue as often as at full size.

mod profile;

use fastrand::Rng;
pub use profile::{Profile, Verb};

use super::{
    Change, Cursor, Data, Definition, Entry, File, FileNo, Index, Isn, Key, Kind, Record, Value,
};
use crate::block::{BlockId, Device, Rabn};
use crate::error::{Error, Result};
use crate::pool::{Step, View};
use profile::FileSize;
pub use profile::Script;

const GB: f64 = (1u64 << 30) as f64;
/// New records fill blocks of their own, which are used again after so many.
const GROWTH_BLOCKS: u64 = 4096;

/// Blocks in a row, over which a file's records are spread evenly.
struct BlockRange {
    first: Rabn,
    blocks_a_record: f64,
}

impl BlockRange {
    #[inline]
    fn rabn(&self, isn: Isn) -> Rabn {
        self.first + ((isn - 1) as f64 * self.blocks_a_record) as Rabn
    }
}

pub struct Shape {
    name: String,
    pub records: u64,
    pub skew: f64,
    index: BlockRange,
    /// The inverted lists of the descriptors that no transaction searches by.
    other_indexes: BlockRange,
    data: BlockRange,
    growth: Rabn,
    new_records_a_block: u64,
}

impl Shape {
    #[inline]
    fn data_block(&self, isn: Isn) -> BlockId {
        BlockId::data(match isn.checked_sub(self.records + 1) {
            None => self.data.rabn(isn),
            Some(new) => self.growth + (new / self.new_records_a_block % GROWTH_BLOCKS) as Rabn,
        })
    }
}

pub struct Shapes {
    device: Device,
    /// The volumes and the bytes of ASSO, and of DATA.
    pub containers: [(usize, u64); 2],
    upper_index_levels: u64,
    /// How many blocks of its file's other inverted lists a change alters, on average.
    index_changes: f64,
    /// Stands for a record's contents in WORK and PLOG.
    image: Vec<u8>,
    pub shapes: Vec<Shape>,
    pub scripts: Vec<Script>,
}

impl Shapes {
    pub fn new(profile: &Profile, device: Device, scale: f64) -> Result<Self> {
        profile.check()?;
        let layout = profile.layout;
        let other_indexes = f64::from(*layout.index_changes > 0.0);
        let mut next = [1.0; 2];
        let mut allot = |container: usize, blocks: f64| {
            let first = next[container];
            next[container] += blocks.ceil();
            first as Rabn
        };
        let shapes = profile.files.iter().map(|(name, size)| {
            let records = size.records.get();
            let index_blocks = *size.index_gb * GB / device.asso_bytes as f64;
            let data_blocks = *size.data_gb * GB / device.data_bytes as f64;
            let mut extent = |container, blocks: f64| BlockRange {
                first: allot(container, blocks * scale),
                blocks_a_record: blocks * scale / records as f64,
            };
            Shape {
                name: name.clone(),
                records,
                skew: *size.skew,
                index: extent(0, index_blocks),
                other_indexes: extent(0, index_blocks * other_indexes),
                data: extent(1, data_blocks),
                growth: allot(1, GROWTH_BLOCKS as f64),
                new_records_a_block: (records as f64 / data_blocks).ceil() as u64,
            }
        });
        let shapes = shapes.collect();
        if next.iter().any(|&rabn| rabn > BlockId::MAX_RABN.into()) {
            let text = "the database has more blocks than a RABN can number; lower machine.scale";
            return Err(Error::Input(text.into()));
        }
        let bytes = |gb: fn(&FileSize) -> f64| {
            (profile.files.values().map(gb).sum::<f64>() * GB * scale) as u64
        };
        let asso_bytes = bytes(|size| *size.index_gb) * (1 + other_indexes as u64);
        let model = Self {
            device,
            containers: [
                (layout.asso_volumes.get().into(), asso_bytes),
                (layout.data_volumes.get().into(), bytes(|size| *size.data_gb)),
            ],
            upper_index_levels: layout.upper_index_levels.into(),
            index_changes: *layout.index_changes,
            image: vec![0; layout.image_bytes.into()],
            shapes,
            scripts: profile
                .transactions
                .iter()
                .map(|(name, it)| Script::new(name, it, profile))
                .collect(),
        };
        if Record::new(&model.values(0)).bytes().len() > model.record_limit_bytes() {
            return Err(Error::Input(format!(
                "layout.image_bytes: a record of {} bytes does not fit in a DATA block of {}; \
                 choose a DEVICE with larger blocks",
                layout.image_bytes, device.data_bytes
            )));
        }
        Ok(model)
    }

    /// The catalog: each file, and its highest ISN.
    pub fn files(&self) -> impl Iterator<Item = (File, Isn)> {
        let fields = [("key", Kind::Int, Index::Descriptor), ("rest", Kind::Bytes, Index::None)];
        (0..).zip(&self.shapes).map(move |(number, shape)| {
            let definition = Definition::new(&shape.name, &fields);
            (File { number, definition, roots: Vec::new() }, shape.records)
        })
    }

    #[inline]
    pub fn shape(&self, file: FileNo) -> &Shape {
        &self.shapes[usize::from(file)]
    }

    /// Goes through the address converter, which stays in the pool, to a record's block.
    #[inline]
    fn visit(&self, view: &mut View<()>, file: &File, isn: Isn) -> Step<()> {
        view.read_resident(1);
        view.read(self.shape(file.number).data_block(isn)).map(drop)
    }

    pub fn values(&self, key: u64) -> [Value<'_>; 2] {
        [Value::Int(key.cast_signed()), Value::Bytes(&self.image)]
    }

    /// Changes the blocks that hold a record's other descriptor values, which are unrelated to its
    /// key. They follow from the ISN, so that every attempt at a command asks for the same blocks.
    fn change_other_indexes(&self, view: &mut View<()>, shape: &Shape, isn: Isn) -> Step<()> {
        let mut rng = Rng::with_seed(isn);
        for _ in 0..(self.index_changes + rng.f64()) as u64 {
            view.read_resident(self.upper_index_levels);
            view.change(BlockId::asso(shape.other_indexes.rabn(rng.u64(1..=shape.records))))?;
        }
        Ok(())
    }
}

impl Data for Shapes {
    type Image = ();

    const HAS_BYTES: bool = false;

    fn device(&self) -> Device {
        self.device
    }

    fn record_limit_bytes(&self) -> usize {
        self.device.data_bytes
    }

    fn encode(&self, _: BlockId, (): &(), _: &mut [u8]) -> u64 {
        0
    }

    fn decode(&self, _: BlockId, _: &[u8]) -> Option<((), u64)> {
        Some(((), 0))
    }

    fn format(&self, _: &mut View<()>) -> Step<()> {
        Ok(())
    }

    fn create_file(&self, _: &mut View<()>, _: FileNo, _: &Definition) -> Step<Vec<Rabn>> {
        Ok(Vec::new())
    }

    /// Only the records that the profile counts can be read. A new one is written and forgotten.
    fn read(&self, view: &mut View<()>, file: &File, isn: Isn, record: &mut Record) -> Step<bool> {
        if isn > self.shape(file.number).records {
            return Ok(false);
        }
        self.visit(view, file, isn)?;
        *record = Record::new(&self.values(isn));
        Ok(true)
    }

    #[inline]
    fn read_entry(
        &self,
        view: &mut View<()>,
        file: &File,
        entry: &Entry,
        _: &mut Record,
    ) -> Step<bool> {
        self.visit(view, file, entry.isn).map(|()| true)
    }

    #[inline]
    fn next(&self, view: &mut View<()>, file: &File, cursor: &Cursor) -> Step<Option<Entry>> {
        let shape = self.shape(file.number);
        let isn = cursor.at.key.int().cast_unsigned() + u64::from(cursor.at.isn != 0);
        view.read_resident(self.upper_index_levels);
        view.read(BlockId::asso(shape.index.rabn(isn.min(shape.records))))?;
        let entry = || Entry { key: Key::from(isn.cast_signed()), isn, ..Entry::default() };
        Ok((isn <= shape.records).then(entry))
    }

    fn write(&self, view: &mut View<()>, file: &File, change: &Change) -> Step<()> {
        let shape = self.shape(file.number);
        match (&change.before, &change.after) {
            (Some(record), None) | (None, Some(record)) => {
                view.read_resident(self.upper_index_levels + 1);
                view.change(BlockId::asso(shape.index.rabn(record.int(0).cast_unsigned())))?;
                view.create(shape.data_block(change.isn), ());
            }
            _ => drop(view.change(shape.data_block(change.isn))?),
        }
        self.change_other_indexes(view, shape, change.isn)
    }
}
