//! The files that users may work on, readable without a lock.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crossbeam_utils::CachePadded;

use crate::data::{File, FileNo, Isn};
use crate::response::{Reply, Response};

pub struct Catalog {
    files: Box<[OnceLock<File>; 256]>,
    top_isns: Box<[CachePadded<AtomicU64>; 256]>,
}

impl Catalog {
    pub fn new(files: &[File], top_isns: &[Isn]) -> Self {
        let top_isn = |file| AtomicU64::new(top_isns.get(file).copied().unwrap_or(0)).into();
        let catalog = Self {
            files: Box::new([const { OnceLock::new() }; _]),
            top_isns: Box::new(std::array::from_fn(top_isn)),
        };
        files.iter().cloned().for_each(|file| catalog.add(file));
        catalog
    }

    pub fn add(&self, file: File) {
        self.files[usize::from(file.number)].get_or_init(|| file);
    }

    #[inline]
    pub fn file(&self, number: FileNo) -> Reply<&File> {
        self.files[usize::from(number)].get().ok_or(Response::FileUnavailable)
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().map_while(OnceLock::get)
    }

    /// Returns a new ISN. ISNs are never reused, so no other user can hold the new record.
    pub fn next_isn(&self, file: FileNo) -> Isn {
        self.top_isns[usize::from(file)].fetch_add(1, Relaxed) + 1
    }

    pub fn top_isns(&self, files: usize) -> Vec<Isn> {
        self.top_isns[..files].iter().map(|isn| isn.load(Relaxed)).collect()
    }
}
