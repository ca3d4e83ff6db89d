//! Damage and faults give an error that says where, and never a wrong answer.

use std::fs;
use std::os::unix::fs::FileExt;
use std::path::Path;

use futures_lite::future::block_on;
use nucmon_engine::api::database::{Database, verify};
use nucmon_engine::cluster::roster::Mode;
use nucmon_engine::data::Record;
use nucmon_engine::protocol::remote::Request;

use crate::{User, note, open, settings};

fn scribble(path: &Path, offset: u64) {
    fs::OpenOptions::new()
        .write(true)
        .open(path)
        .unwrap()
        .write_all_at(b"scribble", offset)
        .unwrap();
}

/// Three commits, each in a write of its own.
fn with_three_notes(end: Mode) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let database = open(folder.path());
    let mut user = User::of(&database);
    for number in 0..3 {
        user.insert(note(number.into(), "name", 100));
        user.commit();
    }
    database.end(end, None).unwrap();
    database.close().unwrap();
    folder
}

#[test]
fn a_damaged_block_stops_the_engine_and_is_named() {
    let folder = with_three_notes(Mode::Halting);
    scribble(&folder.path().join("DATA"), 4700);

    assert_eq!(
        verify(folder.path()).unwrap().problems,
        ["DATA RABN 1 is damaged: its checksum is wrong"]
    );
    let database = open(folder.path());
    let refusal =
        block_on(User::of(&database).0.call(Request::Read { file: 0, isn: 1, hold: false }));
    assert!(
        database.explain(refusal.unwrap_err()).to_string().starts_with("DATA RABN 1 is damaged")
    );
}

#[test]
fn a_write_that_the_disk_lost_is_found_though_its_checksum_is_right() {
    let folder = with_three_notes(Mode::Halting);
    let old = fs::read(folder.path().join("DATA")).unwrap();
    let database = open(folder.path());
    let mut user = User::of(&database);
    let values = note(0.0, "another name", 100);
    user.call(Request::Update { file: 0, isn: 1, fields: vec![0, 1, 2], values, hold: true });
    user.commit();
    database.close().unwrap();
    fs::write(folder.path().join("DATA"), old).unwrap();

    let problems = verify(folder.path()).unwrap().problems;
    assert!(
        problems[0].contains("DATA RABN 1 is missing from the index of \"name\""),
        "{problems:?}"
    );
}

#[test]
fn damage_in_the_middle_of_work_is_not_taken_for_its_end() {
    let folder = with_three_notes(Mode::Cancelled);
    let files = fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    let work = files.filter(|path| path.file_name().unwrap().to_str().unwrap().starts_with("WORK"));
    scribble(&work.max_by_key(|path| path.metadata().unwrap().len()).unwrap(), 4096 + 50);

    let error = Database::open(folder.path(), settings(), false, 0).err().unwrap();
    assert!(error.to_string().contains("is damaged at byte 4096"), "{error}");
}

#[test]
fn either_copy_of_the_checkpoint_is_enough() {
    for name in ["CHECKPOINT.1", "CHECKPOINT.2"] {
        let folder = with_three_notes(Mode::Cancelled);
        scribble(&folder.path().join(name), 30);
        open(folder.path()).close().unwrap();
        let findings = verify(folder.path()).unwrap();
        assert_eq!(
            (findings.records, findings.recovery_pending, findings.problems),
            (3, false, vec![])
        );
    }
}

#[test]
fn a_panic_in_a_nucleus_becomes_an_error_and_loses_nothing() {
    let folder = with_three_notes(Mode::Halting);
    let database = open(folder.path());
    let without_its_fields = Request::Insert { file: 0, record: Record::default() };
    let refusal = block_on(User::of(&database).0.call(without_its_fields));

    assert!(refusal.is_err());
    assert!(database.close().unwrap_err().to_string().starts_with("a fault in the engine"));
    assert_eq!(verify(folder.path()).unwrap().records, 3);
}
