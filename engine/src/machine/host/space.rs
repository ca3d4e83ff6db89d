//! The floor of free space that databases and recordings leave on a disk, for other programs.

use std::fs::File;
use std::io;
use std::path::Path;

use rustix::fs::StatVfs;

/// The floor is this, or a twentieth of a small disk.
const FLOOR_BYTES: u64 = 256 << 20;

pub struct DiskSpace {
    pub free_bytes: u64,
    pub floor_bytes: u64,
}

impl DiskSpace {
    /// The space on an open file's disk. None if the file system does not tell.
    pub fn around(file: &File) -> Option<Self> {
        rustix::fs::fstatvfs(file).ok().and_then(Self::of)
    }

    /// The same for a path, which need not exist yet.
    pub fn at(path: &Path) -> Option<Self> {
        let path = std::path::absolute(path).ok()?;
        path.ancestors().find_map(|it| rustix::fs::statvfs(it).ok()).and_then(Self::of)
    }

    fn of(StatVfs { f_frsize, f_blocks, f_bavail, .. }: StatVfs) -> Option<Self> {
        let floor_bytes = FLOOR_BYTES.min(f_blocks * f_frsize / 20);
        (f_blocks > 0).then(|| Self { free_bytes: f_bavail * f_frsize, floor_bytes })
    }

    /// Refuses to take space from below the floor.
    pub fn allow(&self, growth_bytes: u64) -> io::Result<()> {
        if self.free_bytes >= self.floor_bytes + growth_bytes {
            return Ok(());
        }
        let [free, floor] = [self.free_bytes, self.floor_bytes].map(|it| it as f64 / 1_048_576.0);
        let text = format!(
            "the disk is nearly full, with {free:.1}M free, and nucmon leaves {floor:.1}M for \
             other programs"
        );
        Err(io::Error::new(io::ErrorKind::StorageFull, text))
    }
}
