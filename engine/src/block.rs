//! Blocks: where they live, what they are called and how large a device makes them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The unit of all file I/O. Every disk takes direct I/O at this alignment, and a torn write of
/// one block cannot reach into its neighbour.
pub const SECTOR_BYTES: usize = 4096;

/// Relative Adabas block number, from 1.
pub type Rabn = u32;

/// ASSO holds address converters and inverted lists; DATA holds records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    Asso,
    Data,
}

/// A container and a RABN in one word. Sorting gives ASSO before DATA, each in RABN order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct BlockId(u32);

impl BlockId {
    const DATA: u32 = 1 << 31;
    pub const MAX_RABN: Rabn = Self::DATA - 1;

    pub const fn asso(rabn: Rabn) -> Self {
        Self(rabn)
    }

    pub const fn data(rabn: Rabn) -> Self {
        Self(rabn | Self::DATA)
    }

    pub fn container(self) -> Container {
        if self.0 & Self::DATA == 0 { Container::Asso } else { Container::Data }
    }

    pub fn rabn(self) -> Rabn {
        self.0 & Self::MAX_RABN
    }

    /// Whether this block comes straight after `other` on disk.
    pub fn follows(self, other: Self) -> bool {
        self.0 == other.0 + 1
    }

    /// A number that no other block has.
    pub fn ordinal(self) -> u64 {
        self.0.into()
    }
}

impl fmt::Display for BlockId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.container() {
            Container::Asso => write!(f, "ASSO RABN {}", self.rabn()),
            Container::Data => write!(f, "DATA RABN {}", self.rabn()),
        }
    }
}

/// The block sizes of a DEVICE type.
#[derive(Clone, Copy, Debug)]
pub struct Device {
    pub asso_bytes: usize,
    pub data_bytes: usize,
    /// WORK and PLOG.
    pub log_bytes: usize,
}

impl Device {
    pub fn new(device: u16) -> Result<Self> {
        let (asso_bytes, data_bytes, log_bytes) = match device {
            3380 => (2004, 4820, 5492),
            3390 => (2544, 5064, 5724),
            8390 => (3440, 6518, 10706),
            8391 => (4136, 10796, 13682),
            8392 => (4092, 12796, 18452),
            8393 => (4092, 27644, 27990),
            _ => return Err(Error::Input(format!("DEVICE={device} is not a known device type"))),
        };
        Ok(Self { asso_bytes, data_bytes, log_bytes })
    }

    pub fn block_bytes(&self, block: BlockId) -> usize {
        match block.container() {
            Container::Asso => self.asso_bytes,
            Container::Data => self.data_bytes,
        }
    }

    /// The room that a block takes on disk.
    pub fn slot_bytes(&self, block: BlockId) -> usize {
        self.block_bytes(block).next_multiple_of(SECTOR_BYTES)
    }
}
