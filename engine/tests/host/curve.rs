//! The miss-ratio curve, against pools that really have the other sizes.

use nucmon_engine::api::database::Database;
use nucmon_engine::config::{Config, Mix, WorkloadConfig};

use crate::load::wait_until;
use crate::settings;

/// The pool's real misses, and those that it expects at 50, 100, 200 and 400 percent of its size.
fn misses(folder: &std::path::Path, lbp_bytes: u64) -> (f64, Vec<f64>) {
    let workload =
        WorkloadConfig { mix: Mix::ReadOnly, users: 4, warehouses: 12, ..Default::default() };
    let mut config =
        Config { workload: Some(workload), command_limit: Some(150_000), ..settings() };
    config.nuclei.truncate(1);
    config.nuclei[0].lbp_bytes = lbp_bytes;
    config.cluster.iter_mut().for_each(|cluster| cluster.keep_unchanged = true);
    let database = Database::open(folder, config, true, 1).unwrap();
    wait_until(|| database.finished().unwrap());
    let sample = database.sample(true);
    let expected = sample.tables["miss_curve"].iter().map(|row| row["misses"].as_f64().unwrap());
    (sample.total("cache_reads") as f64, expected.collect())
}

#[test]
fn the_curve_foretells_the_misses_of_other_pool_sizes() {
    let folder = tempfile::tempdir().unwrap();
    let (_, expected) = misses(folder.path(), 2 << 20);
    for (expected, megabytes) in expected.into_iter().zip([1, 2, 4, 8]) {
        let (real, _) = misses(folder.path(), megabytes << 20);
        assert!((expected / real - 1.0).abs() < 0.2, "{megabytes} MB: {expected} against {real}");
    }
}
