//! A database's folder on the host: telling it from any other, and keeping it to one process.

use std::fs::{self, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};

/// The version of everything in the folder.
pub const FORMAT: u32 = 1;
const LABEL: &str = "nucmon-database.json";
/// The label's name until the database is whole.
const UNFINISHED_LABEL: &str = "nucmon-database.json.new";
const FILES_OF_A_NEW_DATABASE: [&str; 6] =
    ["ASSO", "DATA", "JOURNAL", "CHECKPOINT.1", "CHECKPOINT.2", UNFINISHED_LABEL];

/// What is settled when a database is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Label {
    pub format: u32,
    pub device: u16,
    /// The size of its order-entry application, if it has one.
    pub warehouses: Option<u32>,
}

/// A folder that this process has to itself, for as long as the value lives.
pub struct Folder {
    path: PathBuf,
    lock: fs::File,
}

impl Drop for Folder {
    /// A child process may have inherited the descriptor, and would keep the lock alive.
    fn drop(&mut self) {
        self.lock.unlock().ok();
    }
}

impl Folder {
    pub fn lock(path: &Path, create: bool) -> Result<Self> {
        if create && !path.exists() {
            fs::create_dir_all(path).map_err(|error| unusable(path, &error))?;
        }
        let lock = fs::File::open(path).map_err(|error| match error.kind() {
            ErrorKind::NotFound => no_database(path),
            _ => unusable(path, &error),
        })?;
        match lock.try_lock() {
            // A killed process may have made a file, and not lived to sync its name.
            Ok(()) => match lock.sync_all() {
                Ok(()) => Ok(Self { path: path.into(), lock }),
                Err(error) => Err(unusable(path, &error)),
            },
            Err(TryLockError::Error(error)) => Err(unusable(path, &error)),
            Err(TryLockError::WouldBlock) => Err(Error::Input(format!(
                "the database in {} is in use by another nucmon; end that one first",
                path.display()
            ))),
        }
    }

    /// Runs `make` in the folder, and only then gives it its label.
    pub fn create(&self, label: Label, make: impl FnOnce() -> Result<()>) -> Result<()> {
        let unfinished = self.path.join(UNFINISHED_LABEL);
        let begin = || {
            self.remove_unfinished()?;
            fs::write(&unfinished, serde_json::to_string_pretty(&label)? + "\n")?;
            fs::File::open(&unfinished)?.sync_all()?;
            self.lock.sync_all()
        };
        let finish = || {
            fs::rename(&unfinished, self.path.join(LABEL))?;
            self.lock.sync_all()?;
            fs::File::open(self.path.join(".."))?.sync_all()
        };
        let failed = |error: io::Error| unusable(&self.path, &error);
        begin().map_err(failed)?;
        // The room that a failed load took is given back, since the disk may well be full.
        make().inspect_err(|_| drop(self.remove_unfinished()))?;
        finish().map_err(failed)
    }

    fn remove_unfinished(&self) -> io::Result<()> {
        let paths = FILES_OF_A_NEW_DATABASE.map(|name| self.path.join(name));
        paths.iter().filter(|path| path.exists()).try_for_each(fs::remove_file)
    }
}

/// The label of the database in a folder, or None if one could be made there.
pub fn read_label(path: &Path) -> Result<Option<Label>> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let shown = path.display();
    let bytes = match fs::read(path.join(LABEL)) {
        Ok(bytes) => bytes,
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return check_vacant(path).map(|()| None);
        }
        Err(error) => return Err(unusable(path, &error)),
    };
    let damaged = |error| Error::Input(format!("{LABEL} in {shown} is damaged: {error}"));
    match serde_json::from_slice::<Version>(&bytes).map_err(damaged)?.format {
        FORMAT => serde_json::from_slice(&bytes).map(Some).map_err(damaged),
        other => Err(Error::Input(format!(
            "the database in {shown} has format {other}, and this nucmon reads format {FORMAT}; \
             use a newer nucmon"
        ))),
    }
}

fn check_vacant(path: &Path) -> Result<()> {
    let entries = match fs::read_dir(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(()),
        entries => entries.map_err(|error| unusable(path, &error))?,
    };
    let unfinished = path.join(UNFINISHED_LABEL).exists();
    let is_ours =
        |name: &str| name == "lost+found" || unfinished && FILES_OF_A_NEW_DATABASE.contains(&name);
    let names = entries.flatten().map(|entry| entry.file_name().to_string_lossy().into_owned());
    match names.filter(|name| !is_ours(name)).min() {
        None => Ok(()),
        Some(name) => Err(Error::Input(format!(
            "{} is not a nucmon database, and not empty: it holds {name:?}. Name a \
             database's folder, or an empty one for a new database",
            path.display()
        ))),
    }
}

pub fn no_database(path: &Path) -> Error {
    Error::Input(format!("there is no nucmon database in {}", path.display()))
}

fn unusable(path: &Path, error: &io::Error) -> Error {
    Error::Input(format!("cannot use {} as a database folder: {error}", path.display()))
}
