//! Checkpoints: how a flush replaces blocks in place and yet survives being cut short.
//!
//! 1. The blocks go to JOURNAL, which is synced.
//! 2. The record that lists them goes to CHECKPOINT.1, which is synced. This is the commit.
//! 3. The blocks are written in place. If that is interrupted, JOURNAL repairs them.
//! 4. ASSO and DATA are synced and the record is copied to CHECKPOINT.2, so that the next flush
//!    may overwrite JOURNAL and CHECKPOINT.1.

use futures_util::future::try_join;
use serde::{Deserialize, Serialize};

use super::disks::{DataSet, Disks, pack};
use super::frame::Frame;
use crate::block::BlockId;
use crate::data::{Change, Data, File, Isn};
use crate::error::{Error, Result};
use crate::machine::Machine;

/// JOURNAL is written and read in pieces of this many blocks.
const JOURNAL_BLOCKS: usize = 256;

/// The whole database at one instant, with the transactions that were open then.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    /// Transactions that committed in this epoch or later are in WORK only.
    pub epoch: u64,
    /// The engine ended here, so there is nothing to recover.
    pub closed: bool,
    pub files: Vec<File>,
    pub top_isns: Vec<Isn>,
    pub open: Vec<Vec<Change>>,
    /// How many nuclei have WORK files.
    pub work_files: u64,
    /// What is in JOURNAL, in order, with checksums.
    pub blocks: Vec<(BlockId, u64)>,
}

impl Checkpoint {
    /// Steps 1 and 2.
    pub async fn commit<M: Machine, D: Data>(
        &mut self,
        disks: &Disks<M>,
        data: &D,
        blocks: &[(BlockId, D::Image)],
    ) -> Result<()> {
        self.blocks.clear();
        let mut offset = 0;
        for piece in blocks.chunks(JOURNAL_BLOCKS) {
            let bytes = pack(data, piece, |listed| self.blocks.push(listed));
            let (length, last) = (bytes.len() as u64, self.blocks.len() == blocks.len());
            disks.journal.write(vec![(offset, bytes)], last).await?;
            offset += length;
        }
        self.write(&disks.checkpoints[0]).await
    }

    /// Step 4.
    pub async fn complete<M: Machine>(&self, disks: &Disks<M>) -> Result<()> {
        let copy = self.write(&disks.checkpoints[1]);
        try_join(disks.sync_blocks(), copy).await.map(drop)
    }

    /// Follows a completed checkpoint with one that says that the engine has ended.
    pub async fn close<M: Machine>(&mut self, disks: &Disks<M>) -> Result<()> {
        self.epoch += 1;
        self.closed = true;
        self.blocks.clear();
        self.write(&disks.checkpoints[0]).await?;
        self.write(&disks.checkpoints[1]).await
    }

    pub async fn write<M: Machine>(&self, copy: &DataSet<M>) -> Result<()> {
        let payload = postcard::to_stdvec(self).expect("a checkpoint can be serialised");
        copy.write(vec![(0, Frame { epoch: self.epoch, payload: &payload }.encode(0))], true).await
    }

    /// The later of the two copies, and the index of the other if it is older or unreadable.
    pub async fn read<M: Machine>(disks: &Disks<M>) -> Result<(Self, Option<usize>)> {
        let read = async |copy: &DataSet<M>| {
            let bytes = copy.read_all().await?;
            let frame = Frame::decode(&bytes, 0);
            Ok::<_, Error>(
                frame.and_then(|(frame, _)| postcard::from_bytes::<Self>(frame.payload).ok()),
            )
        };
        match (read(&disks.checkpoints[0]).await?, read(&disks.checkpoints[1]).await?) {
            (Some(first), second) => {
                let same = second.is_some_and(|second| second.epoch == first.epoch);
                Ok((first, (!same).then_some(1)))
            }
            (None, Some(second)) => Ok((second, Some(0))),
            (None, None) => Err(Error::Failure(
                "CHECKPOINT.1 and CHECKPOINT.2 are both damaged; restore the database from a copy"
                    .into(),
            )),
        }
    }

    /// The listed blocks that JOURNAL still has. It loses one only to the next flush, which does
    /// not begin until that block is safe in its place.
    pub async fn journaled<M: Machine, D: Data>(
        &self,
        disks: &Disks<M>,
        data: &D,
    ) -> Result<Vec<(BlockId, D::Image)>> {
        let slot_bytes = |block: BlockId| disks.device.slot_bytes(block);
        let (mut found, mut offset) = (Vec::new(), 0);
        for piece in self.blocks.chunks(JOURNAL_BLOCKS) {
            let length = piece.iter().map(|&(block, _)| slot_bytes(block)).sum();
            let bytes = disks.journal.read(offset, length).await?;
            offset += length as u64;
            let mut rest = &bytes[..];
            for &(block, checksum) in piece {
                let slot = rest.split_off(..slot_bytes(block)).expect("there is a slot for each");
                let listed = |slot| data.decode(block, slot).filter(|(_, it)| *it == checksum);
                if let Some((image, _)) = listed(slot) {
                    found.push((block, image));
                } else if listed(&disks.read_slot(block).await?).is_none() {
                    return Err(super::disks::damaged(block));
                }
            }
        }
        Ok(found)
    }
}
