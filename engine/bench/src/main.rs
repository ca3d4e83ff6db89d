//! Runs one benchmark case and prints its result as JSON. `make bench` runs the whole set.

mod lmdb;
mod nucmon;
mod peer;
mod session;
mod sqlite;
mod window;

use std::path::PathBuf;

use anyhow::{Context, Result};
use nucmon_engine::config::Config;
use serde::Deserialize;

use window::Timing;

const SEED: u64 = 1;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Name {
    Nucmon,
    Sqlite,
    Lmdb,
}

#[derive(Deserialize)]
struct Case {
    system: Name,
    /// An empty folder gets a new database.
    folder: PathBuf,
    /// The peers take their workload, memory and number of threads from it too.
    config: Config,
    timing: Timing,
}

fn main() -> Result<()> {
    let case = std::env::args().nth(1).context("give the case as one JSON argument")?;
    let case: Case = serde_json::from_str(&case)?;
    std::fs::create_dir_all(&case.folder)?;
    let figures = match case.system {
        Name::Nucmon => nucmon::run(&case)?,
        Name::Sqlite => peer::run(&case, &sqlite::Sqlite::open(&case)?)?,
        Name::Lmdb => peer::run(&case, &lmdb::Lmdb::open(&case)?)?,
    };
    println!("{}", serde_json::to_string(&figures)?);
    Ok(())
}
