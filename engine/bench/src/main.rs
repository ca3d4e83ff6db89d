//! Runs one benchmark case and prints its result as JSON. `make bench` runs the whole set.

mod lmdb;
mod peer;
mod session;
mod sqlite;

use std::path::PathBuf;
use std::thread::sleep;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use nucmon_engine::api::database::Database;
use nucmon_engine::config::Config;
use serde::Deserialize;
use serde_json::json;

const SEED: u64 = 1;

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "lowercase")]
enum System {
    Nucmon,
    Sqlite,
    Lmdb,
}

#[derive(Deserialize)]
struct Case {
    system: System,
    /// An empty folder gets a new database.
    folder: PathBuf,
    /// The peers take their workload, memory and number of threads from it too.
    config: Config,
    warm_up_s: f64,
    measure_s: f64,
}

impl Case {
    /// Commands a second, once warm.
    fn measure(&self, commands: impl Fn() -> u64) -> f64 {
        sleep(Duration::from_secs_f64(self.warm_up_s));
        let (before, started) = (commands(), Instant::now());
        sleep(Duration::from_secs_f64(self.measure_s));
        (commands() - before) as f64 / started.elapsed().as_secs_f64()
    }
}

fn main() -> Result<()> {
    let case = std::env::args().nth(1).context("give the case as one JSON argument")?;
    let case: Case = serde_json::from_str(&case)?;
    std::fs::create_dir_all(&case.folder)?;
    let result = match case.system {
        System::Nucmon => {
            let database = Database::open(&case.folder, case.config.clone(), true, SEED)?;
            let etr = case.measure(|| database.commands());
            let totals = database.sample(true).tables["system"].clone();
            database.close()?;
            json!({"etr": etr, "totals": totals[0]})
        }
        System::Sqlite => json!({"etr": peer::run(&case, &sqlite::Sqlite::open(&case)?)?}),
        System::Lmdb => json!({"etr": peer::run(&case, &lmdb::Lmdb::open(&case)?)?}),
    };
    println!("{result}");
    Ok(())
}
