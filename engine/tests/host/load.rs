//! The built-in users on real threads, which race in ways that the modelled machine does not.

use std::time::Duration;

use nucmon_engine::config::{Config, Mix, WorkloadConfig};
use nucmon_engine::database::{Database, verify};

use crate::settings;

fn flat_out(commands: u64) -> Config {
    let workload = WorkloadConfig {
        mix: Mix::UpdateHeavy,
        users: 60,
        think_us: 0,
        hot_pct: 0.0,
        warehouses: 8,
    };
    let nuclei = vec![settings().nuclei[0]; 4];
    Config { workload: Some(workload), command_limit: Some(commands), nuclei, ..settings() }
}

#[test]
fn four_nuclei_serve_exactly_the_commands_asked_for_and_lose_no_update() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(folder.path(), flat_out(200_000), true, 1).unwrap();
    while !database.finished().unwrap() {
        std::thread::sleep(Duration::from_millis(10));
    }
    let sample = database.sample(true);
    database.close().unwrap();

    assert_eq!(sample.total("commands"), 200_000);
    assert!(sample.total("invalidations") > 0 && sample.total("internal_commands") > 0);
    assert_eq!(sample.tables["responses"], [], "the application should never be refused");
    assert_eq!(verify(folder.path()).unwrap().problems, Vec::<String>::new());
}
