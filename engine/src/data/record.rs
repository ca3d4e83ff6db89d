//! Records, their values, and positions in an inverted list.

use serde::{Deserialize, Serialize};

use super::schema::{CELL_BYTES, Definition, FieldNo, FileNo, Kind};
use crate::block::Rabn;

/// Internal sequence number: a record's name within its file, from 1.
pub type Isn = u64;

const SIGN: u64 = 1 << 63;

/// The value of a field. `Bytes` serves `str` too, as UTF-8.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Int(i64),
    Float(f64),
    Bytes(&'a [u8]),
}

/// One cell a field, holding a number or the place of its bytes, and then those bytes.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record(#[serde(with = "serde_bytes")] Vec<u8>);

impl Record {
    pub fn new(values: &[Value]) -> Self {
        let cells = values.len() * CELL_BYTES;
        let extra = |value: &Value| if let Value::Bytes(bytes) = value { bytes.len() } else { 0 };
        let mut out = Vec::with_capacity(cells + values.iter().map(extra).sum::<usize>());
        out.resize(cells, 0);
        for (field, value) in values.iter().enumerate() {
            let cell = match *value {
                Value::Int(number) => number.cast_unsigned(),
                Value::Float(number) => number.to_bits(),
                Value::Bytes(bytes) => {
                    out.extend_from_slice(bytes);
                    ((out.len() - bytes.len()) as u64) << 32 | bytes.len() as u64
                }
            };
            out[field * CELL_BYTES..][..CELL_BYTES].copy_from_slice(&cell.to_le_bytes());
        }
        Self(out)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Takes on the stored form of another record, keeping this one's allocation.
    #[inline]
    pub fn load(&mut self, bytes: &[u8]) {
        self.0.clear();
        self.0.extend_from_slice(bytes);
    }

    #[inline]
    pub fn int(&self, field: FieldNo) -> i64 {
        self.cell(field).cast_signed()
    }

    #[inline]
    pub fn value(&self, field: FieldNo, kind: Kind) -> Value<'_> {
        let cell = self.cell(field);
        match kind {
            Kind::Int => Value::Int(cell.cast_signed()),
            Kind::Float => Value::Float(f64::from_bits(cell)),
            Kind::Str | Kind::Bytes => {
                Value::Bytes(&self.0[(cell >> 32) as usize..][..cell as u32 as usize])
            }
        }
    }

    pub fn values(&self, definition: &Definition) -> Vec<Value<'_>> {
        (0..)
            .zip(&definition.fields)
            .map(|(number, field)| self.value(number, field.kind))
            .collect()
    }

    #[inline]
    pub fn key(&self, field: FieldNo, kind: Kind) -> Key {
        self.value(field, kind).into()
    }

    /// This record with some fields replaced.
    pub fn edited(&self, definition: &Definition, edits: &[(FieldNo, Value)]) -> Self {
        let mut record = self.clone();
        for &(field, value) in edits {
            let cell = match value {
                Value::Int(number) => number.to_le_bytes(),
                Value::Float(number) => number.to_le_bytes(),
                Value::Bytes(_) => return self.rebuilt(definition, edits),
            };
            record.0[usize::from(field) * CELL_BYTES..][..CELL_BYTES].copy_from_slice(&cell);
        }
        record
    }

    /// The same when the bytes of a field change, which moves those of the others.
    fn rebuilt(&self, definition: &Definition, edits: &[(FieldNo, Value)]) -> Self {
        let mut values = self.values(definition);
        for &(field, value) in edits {
            values[usize::from(field)] = value;
        }
        Self::new(&values)
    }

    #[inline]
    fn cell(&self, field: FieldNo) -> u64 {
        let cell = self.0[usize::from(field) * CELL_BYTES..].first_chunk();
        u64::from_le_bytes(*cell.expect("a record has a cell for every field"))
    }
}

/// A descriptor value in the form that sorts. The default sorts before every other.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key {
    /// A whole number, or the first eight bytes of a text. Most comparisons need no more.
    pub head: u64,
    /// The whole of a text, unless it is empty. Numbers compare without a look at memory.
    text: Option<Box<[u8]>>,
}

impl Key {
    pub const MAX_TEXT_BYTES: usize = 253;

    #[inline]
    pub(super) fn from_parts(head: u64, text: &[u8]) -> Self {
        Self { head, text: (!text.is_empty()).then(|| text.into()) }
    }

    #[inline]
    pub fn text(&self) -> &[u8] {
        self.text.as_deref().unwrap_or_default()
    }

    #[inline]
    pub fn int(&self) -> i64 {
        (self.head ^ SIGN).cast_signed()
    }

    pub fn value(&self, kind: Kind) -> Value<'_> {
        match kind {
            Kind::Int => Value::Int(self.int()),
            Kind::Float if self.head & SIGN == 0 => Value::Float(f64::from_bits(!self.head)),
            Kind::Float => Value::Float(f64::from_bits(self.head ^ SIGN)),
            Kind::Str | Kind::Bytes => Value::Bytes(self.text()),
        }
    }
}

impl From<Value<'_>> for Key {
    #[inline]
    fn from(value: Value) -> Self {
        let number = |head| Self { head, text: None };
        match value {
            Value::Int(int) => number(int.cast_unsigned() ^ SIGN),
            Value::Float(float) => {
                // Equal floats get equal keys: -0.0 becomes 0.0, and every NaN the same one.
                let bits = if float.is_nan() { f64::NAN } else { float + 0.0 }.to_bits();
                number(if bits & SIGN == 0 { bits | SIGN } else { !bits })
            }
            Value::Bytes(text) => {
                let mut head = [0; 8];
                let shared = text.len().min(8);
                head[..shared].copy_from_slice(&text[..shared]);
                Self::from_parts(u64::from_be_bytes(head), text)
            }
        }
    }
}

impl From<i64> for Key {
    #[inline]
    fn from(int: i64) -> Self {
        Value::Int(int).into()
    }
}

/// A value and a record that has it: one line of an inverted list.
#[derive(Clone, Debug, Default)]
pub struct Entry {
    pub key: Key,
    pub isn: Isn,
    pub hint: Hint,
}

/// Where an entry and its record were last seen. For a value that is no entry, it is the place of
/// the entry before. It saves looking, and may be out of date.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    /// 0 if the entry was not seen anywhere.
    pub leaf: Rabn,
    pub slot: u16,
    /// How many blocks above the leaf were read to find it, and have yet to be counted.
    pub branches: u8,
    /// How many of the following entries have had their records prefetched.
    pub ahead: u8,
    pub record: u64,
}

/// What a command is about to look for in an inverted list.
#[derive(Clone, Copy, Debug)]
pub struct Search {
    pub root: Rabn,
    /// The heads of the first and the last value wanted.
    pub first: u64,
    pub last: u64,
    /// The result.
    pub hint: Hint,
}

/// A place in a sequential read of a descriptor.
#[derive(Clone, Debug)]
pub struct Cursor {
    pub file: FileNo,
    pub field: FieldNo,
    /// The entry last returned. ISN 0 stands before every entry with its key.
    pub at: Entry,
    /// The last value wanted.
    pub end: Option<Key>,
}

impl Cursor {
    /// Before the entries whose values lie from `start` to `end`, both included.
    #[inline]
    pub fn range(file: FileNo, field: FieldNo, start: Key, end: Option<Key>) -> Self {
        Self { file, field, at: Entry { key: start, isn: 0, hint: Hint::default() }, end }
    }

    /// Before the entries with one value.
    #[inline]
    pub fn equal(file: FileNo, field: FieldNo, key: Key) -> Self {
        Self::range(file, field, key.clone(), Some(key))
    }

    /// No value that is wanted has a greater head.
    #[inline]
    pub fn last_head(&self) -> u64 {
        self.end.as_ref().map_or(u64::MAX, |end| end.head)
    }

    #[inline]
    pub fn covers(&self, entry: &Entry) -> bool {
        self.end.as_ref().is_none_or(|end| entry.key <= *end)
    }
}

/// A record before and after one update. None is no record.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    pub file: FileNo,
    pub isn: Isn,
    pub before: Option<Record>,
    pub after: Option<Record>,
}

impl Change {
    pub fn inverse(self) -> Self {
        Self { before: self.after, after: self.before, ..self }
    }

    pub fn size_bytes(&self) -> usize {
        self.before.iter().chain(&self.after).map(|record| record.bytes().len()).sum()
    }

    /// The value that a descriptor loses and the one that it gains; neither if it stays the same.
    pub fn keys(&self, field: FieldNo, kind: Kind) -> (Option<Key>, Option<Key>) {
        let key = |record: &Option<Record>| record.as_ref().map(|record| record.key(field, kind));
        let (lost, gained) = (key(&self.before), key(&self.after));
        if lost == gained { (None, None) } else { (lost, gained) }
    }
}
