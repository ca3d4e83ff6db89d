//! Files and their fields.

use serde::{Deserialize, Serialize};

use crate::block::Rabn;
use crate::error::{Error, Result};

/// A file's position in the catalog, from 0.
pub type FileNo = u8;
/// A field's position in its file, from 0.
pub type FieldNo = u8;

pub const MAX_FILES: usize = 255;
const MAX_FIELDS: usize = 255;
/// The fixed part of each field in a record.
pub(super) const CELL_BYTES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Int,
    Float,
    Str,
    Bytes,
}

/// Whether a field has an inverted list, which makes it a descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Index {
    None,
    Descriptor,
    Unique,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub kind: Kind,
    pub index: Index,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Definition {
    pub name: String,
    pub fields: Vec<Field>,
}

impl Definition {
    pub fn new(name: &str, fields: &[(&str, Kind, Index)]) -> Self {
        let field = |&(name, kind, index): &(&str, _, _)| Field { name: name.into(), kind, index };
        Self { name: name.into(), fields: fields.iter().map(field).collect() }
    }

    /// The fields that have an inverted list.
    pub fn descriptors(&self) -> impl Iterator<Item = (FieldNo, &Field)> {
        (0..).zip(&self.fields).filter(|(_, field)| field.index != Index::None)
    }

    pub fn check(&self, record_limit_bytes: usize) -> Result<()> {
        let most = MAX_FIELDS.min(record_limit_bytes / CELL_BYTES);
        if (1..=most).contains(&self.fields.len()) {
            return Ok(());
        }
        let (name, count) = (&self.name, self.fields.len());
        Err(Error::Input(format!("file {name:?} has {count} fields; give it 1 to {most}")))
    }
}

/// A file in the catalog.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct File {
    pub number: FileNo,
    pub definition: Definition,
    /// Fixed for the file's life. Their meaning belongs to the [`super::Data`] that made them.
    pub roots: Vec<Rabn>,
}

impl File {
    pub fn kind(&self, field: FieldNo) -> Kind {
        self.definition.fields[usize::from(field)].kind
    }
}
