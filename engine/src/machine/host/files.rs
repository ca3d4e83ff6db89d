//! Files, with direct I/O where the file system allows it.

use std::fs::{self, OpenOptions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::space::DiskSpace;
use crate::block::SECTOR_BYTES;
use crate::machine::{Buffer, Extent};

pub struct File {
    pub file: fs::File,
    pub direct: bool,
    /// How far the file is known to reach. Only a write beyond that needs free space.
    end: AtomicU64,
}

impl File {
    pub fn open(folder: &Path, name: &str, create: bool) -> io::Result<Self> {
        let path = folder.join(name);
        let new = create && !path.exists();
        let file = OpenOptions::new().read(true).write(true).create(create).open(path)?;
        if new {
            fs::File::open(folder)?.sync_all()?;
        }
        let (direct, end) = (go_direct(&file), file.metadata()?.len().into());
        Ok(Self { file, direct, end })
    }

    pub fn size_bytes(&self) -> u64 {
        self.file.metadata().map_or(0, |metadata| metadata.len())
    }

    pub fn read(&self, offset: u64, length: usize) -> io::Result<Buffer> {
        let mut buffer = Buffer::new(length);
        let mut done = 0;
        // A read that ends inside a sector has met the end of the file.
        while done < buffer.len() && done.is_multiple_of(SECTOR_BYTES) {
            match self.file.read_at(&mut buffer[done..], offset + done as u64) {
                Ok(0) => break,
                Ok(count) => done += count,
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(buffer)
    }

    pub fn write(&self, extents: &[Extent], sync: bool) -> io::Result<()> {
        for (offset, bytes) in extents {
            self.make_room(offset + bytes.len() as u64)?;
            self.file.write_all_at(bytes, *offset)?;
        }
        if sync { self.file.sync_data() } else { Ok(()) }
    }

    fn make_room(&self, end: u64) -> io::Result<()> {
        let growth_bytes = end.saturating_sub(self.end.load(Relaxed));
        if growth_bytes > 0 {
            DiskSpace::around(&self.file).map_or(Ok(()), |space| space.allow(growth_bytes))?;
            self.end.fetch_max(end, Relaxed);
        }
        Ok(())
    }
}

#[cfg(target_os = "linux")]
fn go_direct(file: &fs::File) -> bool {
    rustix::fs::fcntl_setfl(file, rustix::fs::OFlags::DIRECT).is_ok()
}

#[cfg(target_os = "macos")]
fn go_direct(file: &fs::File) -> bool {
    rustix::fs::fcntl_nocache(file, true).is_ok()
}

#[cfg(not(any(target_os = "linux", target_os = "macos")))]
fn go_direct(_: &fs::File) -> bool {
    false
}
