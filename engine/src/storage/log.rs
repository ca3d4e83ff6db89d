//! What WORK and PLOG hold, and where.
//!
//! Each nucleus has two WORK files, and writes an epoch's commits from the start of the one that
//! the epoch's parity picks. An epoch is in a durable checkpoint before the next but one begins, so
//! nothing that is overwritten is still needed.

use serde::{Deserialize, Serialize};

use super::disks::{DataSet, Disks};
use super::frame::Frame;
use crate::block::SECTOR_BYTES;
use crate::data::{Change, Data, FileNo, Isn, Record};
use crate::error::{Error, Result};
use crate::machine::{Buffer, Extent, Machine};

/// The most that a log is extended ahead of its use.
const GROWTH_BYTES: u64 = 512 << 10;

/// A committed transaction in WORK. Only after images are needed: one that is still open at a
/// checkpoint has its before images there.
#[derive(Debug, Serialize, Deserialize)]
pub struct Commit<R = Record> {
    pub sequence: u64,
    pub writes: Vec<(FileNo, Isn, Option<R>)>,
}

pub fn encode_for_work(sequence: u64, changes: &[Change], out: &mut Vec<u8>) {
    let writes = changes.iter().map(|it| (it.file, it.isn, it.after.as_ref())).collect();
    append(&Commit { sequence, writes }, out);
}

/// PLOG is the archive, so it gets the before images too.
pub fn encode_for_plog(sequence: u64, changes: &[Change], out: &mut Vec<u8>) {
    append(&(sequence, changes), out);
}

fn append(value: &impl Serialize, out: &mut Vec<u8>) {
    postcard::to_io(value, out).expect("a commit can be serialised");
}

/// For each of a nucleus's WORK files, the epoch in it and how far that reaches.
#[derive(Default)]
pub struct WorkPosition([(u64, u64); 2]);

impl WorkPosition {
    /// Returns the index of the file to write to, and what to write.
    pub fn append<D: Data>(&mut self, epoch: u64, payload: &[u8]) -> (usize, Extent) {
        let index = (epoch % 2) as usize;
        let offset = self.bytes_of(epoch);
        let frame = Frame { epoch, payload }.for_log::<D>(offset);
        self.0[index] = (epoch, offset + frame.size_bytes() as u64);
        (index, (offset, frame))
    }

    pub fn bytes_of(&self, epoch: u64) -> u64 {
        self.0.iter().filter(|half| half.0 == epoch).map(|half| half.1).sum()
    }

    /// What a restart from the checkpoint of `durable_epoch` would need.
    pub fn used_bytes(&self, durable_epoch: u64) -> u64 {
        self.bytes_of(durable_epoch) + self.bytes_of(durable_epoch + 1)
    }
}

/// Writes a frame durably. A log that must grow is extended with zeros beyond the frame, because
/// a write within a file needs no change to the file system's own records, and is much cheaper.
pub async fn write_frame<M: Machine>(
    log: &DataSet<M>,
    frame: Extent,
    limit_bytes: u64,
) -> Result<()> {
    let end = frame.0 + frame.1.size_bytes() as u64;
    let ahead_bytes = frame.0.min(GROWTH_BYTES).min(limit_bytes.saturating_sub(end));
    let zeros = (!frame.1.is_empty() && end > log.size_bytes() && ahead_bytes > 0)
        .then(|| (end, Buffer::new(ahead_bytes as usize)));
    log.write([frame].into_iter().chain(zeros).collect(), true).await
}

/// The commits of one epoch in a WORK file.
pub async fn read_work<M: Machine>(file: &DataSet<M>, epoch: u64) -> Result<Vec<Commit>> {
    let bytes = file.read_all().await?;
    let frame_at = |offset: usize| {
        let claimed = Frame::claimed_epoch(bytes.get(offset..)?)?;
        if claimed == epoch { Frame::decode(&bytes, offset) } else { None }
    };
    let damaged = |offset| {
        Error::Failure(format!(
            "{} is damaged at byte {offset}, and committed transactions are lost with it; restore \
             the database from a copy",
            file.name
        ))
    };
    let (mut commits, mut offset) = (Vec::new(), 0);
    while let Some((Frame { mut payload, .. }, next)) = frame_at(offset) {
        while !payload.is_empty() {
            let (commit, rest) = postcard::take_from_bytes(payload).map_err(|_| damaged(offset))?;
            commits.push(commit);
            payload = rest;
        }
        offset = next;
    }
    // Only one write is ever in flight, so a torn frame is the last. One with a successor was whole.
    match (offset..bytes.len()).step_by(SECTOR_BYTES).any(|later| frame_at(later).is_some()) {
        true => Err(damaged(offset)),
        false => Ok(commits),
    }
}

/// The protection log of one nucleus: NPLOG data sets, filled in turn and then overwritten.
pub struct Plog<M: Machine> {
    pub file: DataSet<M>,
    pub index: usize,
    offset: u64,
}

impl<M: Machine> Plog<M> {
    pub fn open(disks: &Disks<M>, nucleus: usize, index: usize) -> Result<Self> {
        Ok(Self { file: disks.log("PLOG", nucleus, index, true)?, index, offset: 0 })
    }

    /// Opens the data set whose contents are oldest.
    pub async fn open_oldest(disks: &Disks<M>, nucleus: usize, count: usize) -> Result<Self> {
        let mut oldest = (u64::MAX, 0);
        for index in 0..count {
            let first = Self::open(disks, nucleus, index)?.file.read(0, SECTOR_BYTES).await?;
            oldest = oldest.min((Frame::claimed_epoch(&first).unwrap_or(0), index));
        }
        Self::open(disks, nucleus, oldest.1)
    }

    pub fn has_room(&self, payload: &[u8], size_bytes: u64) -> bool {
        self.offset == 0 || self.offset + (payload.len() + SECTOR_BYTES) as u64 <= size_bytes
    }

    pub async fn write<D: Data>(
        &mut self,
        epoch: u64,
        payload: &[u8],
        size_bytes: u64,
    ) -> Result<()> {
        let (offset, frame) = (self.offset, Frame { epoch, payload }.for_log::<D>(self.offset));
        self.offset += frame.size_bytes() as u64;
        write_frame(&self.file, (offset, frame), size_bytes).await
    }
}
