//! The built-in users on real threads, which race in ways that the modelled machine does not.

use std::time::Duration;

use futures_lite::future::block_on;
use nucmon_engine::api::database::{Database, verify};
use nucmon_engine::cluster::roster::Mode;
use nucmon_engine::config::{Config, Mix, WorkloadConfig};
use nucmon_engine::user::UserKind;

use crate::{User, note, open, settings};

fn flat_out(commands: u64) -> Config {
    let workload = WorkloadConfig {
        mix: Mix::UpdateHeavy,
        users: 60,
        warehouses: 8,
        ..WorkloadConfig::default()
    };
    let nuclei = vec![settings().nuclei[0]; 4];
    Config { workload: Some(workload), command_limit: Some(commands), nuclei, ..settings() }
}

#[test]
fn four_nuclei_serve_exactly_the_commands_asked_for_and_lose_no_update() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(folder.path(), flat_out(200_000), true, 1).unwrap();
    wait_until(|| database.finished().unwrap());
    let sample = database.sample(true);
    database.close().unwrap();

    assert_eq!(sample.total("commands"), 200_000);
    assert!(sample.total("invalidations") > 0 && sample.total("internal_commands") > 0);
    assert_eq!(sample.tables["responses"], [], "the application should never be refused");
    assert_eq!(verify(folder.path()).unwrap().problems, Vec::<String>::new());
}

pub fn wait_until(ready: impl Fn() -> bool) {
    let started = std::time::Instant::now();
    while !ready() {
        assert!(started.elapsed() < Duration::from_secs(60), "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}

#[test]
fn the_count_stays_exact_when_nuclei_stop_on_the_way() {
    let folder = tempfile::tempdir().unwrap();
    let database = Database::open(folder.path(), flat_out(150_000), true, 1).unwrap();
    wait_until(|| database.commands() > 2000);
    for (nucleus, mode) in [(2, Mode::Ending), (3, Mode::Halting), (4, Mode::Cancelled)] {
        database.end(mode, Some(nucleus)).unwrap();
    }
    wait_until(|| database.finished().unwrap());
    database.close().unwrap();
    assert_eq!(database.commands(), 150_000);
}

#[test]
fn a_stopped_user_who_is_no_longer_wanted_does_not_hold_up_the_rest() {
    let folder = tempfile::tempdir().unwrap();
    let with = |mix, think_us| {
        let workload =
            WorkloadConfig { mix, users: 3, think_us, warehouses: 1, ..Default::default() };
        Config { workload: Some(workload), nuclei: vec![settings().nuclei[0]], ..settings() }
    };
    let database = Database::open(folder.path(), with(Mix::Update, 0), true, 1).unwrap();
    let users = || database.inspect("users", 10).unwrap();
    wait_until(|| users().len() == 3);
    database.configure(with(Mix::Update, 3_600_000_000)).unwrap();
    wait_until(|| users().iter().all(|user| user["state"] == "idle"));
    database.stop_user(1).unwrap();
    wait_until(|| users().len() == 2);

    database.configure(with(Mix::ReadOnly, 0)).unwrap();
    wait_until(|| users().iter().filter(|user| user["kind"] == "access").count() == 3);
}

#[test]
fn an_exclusive_user_can_still_be_stopped_after_it_has_moved() {
    let folder = tempfile::tempdir().unwrap();
    let database = open(folder.path());
    let owner = block_on(database.user(UserKind::Exclusive, vec![0], Default::default())).unwrap();
    let nucleus =
        || database.inspect("users", 10).unwrap().first().and_then(|it| it["nucleus"].as_u64());
    let first = nucleus().unwrap();
    database.end(Mode::Ending, Some(first as usize)).unwrap();
    wait_until(|| nucleus() == Some(3 - first));

    database.stop_user(owner.number).unwrap();
    wait_until(|| nucleus().is_none());
    User::of(&database).insert(note(1.0, "free again", 0));
}
