//! A database of each released format must still open whole, with its pending autorestart.

use std::fs;
use std::path::Path;

use nucmon_engine::api::database::verify;
use nucmon_engine::cluster::roster::Mode;
use nucmon_engine::data::{Key, Value};
use nucmon_engine::protocol::remote::Request;
use nucmon_engine::storage::folder::FORMAT;

use crate::{User, note, open};

/// ISN 1 is in a checkpoint, with an uncommitted change. ISN 2 is in WORK alone.
fn make(path: &Path) {
    let database = open(path);
    let (mut first, mut second) = (User::of(&database), User::of(&database));
    first.insert(note(1.5, "flushed", 10));
    first.commit();
    first.call(Request::Delete { file: 0, isn: 1 });
    let reason = nucmon_engine::cluster::flush::Reason::Operator;
    futures_lite::future::block_on(database.cluster().checkpoint(reason)).unwrap();
    second.insert(note(-2.5, "logged", 20));
    second.commit();
    database.end(Mode::Cancelled, None).unwrap();
    database.close().unwrap();
}

fn check(path: &Path) {
    let findings = verify(path).unwrap();
    assert_eq!((findings.recovery_pending, findings.records, findings.problems), (true, 2, vec![]));
    let database = open(path);
    let (recovery, mut user) = (database.recovery().unwrap(), User::of(&database));
    assert_eq!((recovery.backed_out, recovery.redone), (1, 1));
    for (isn, record) in [(1, note(1.5, "flushed", 10)), (2, note(-2.5, "logged", 20))] {
        assert_eq!(user.call(Request::Read { file: 0, isn, hold: false }).record, record);
    }
    let key = Key::from(Value::Bytes(b"flushed"));
    assert_eq!(user.call(Request::Find { file: 0, field: 1, key }).isns, [1]);
    assert_eq!(user.insert(note(0.0, "new", 0)), 3);
}

#[test]
fn the_present_format_recovers() {
    let folder = tempfile::tempdir().unwrap();
    // When the format changes, this keeps a database of the new one under tests/formats.
    let kept = std::env::var_os("KEEP_DATABASE_IN");
    make(kept.as_ref().map_or(folder.path(), Path::new));
    if kept.is_none() {
        check(folder.path());
    }
}

#[test]
fn every_released_format_recovers() {
    for format in 1..=FORMAT {
        let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/formats/{format}"));
        let folder = tempfile::tempdir().unwrap();
        for file in fs::read_dir(kept).unwrap().map(Result::unwrap) {
            fs::copy(file.path(), folder.path().join(file.file_name())).unwrap();
        }
        check(folder.path());
    }
}
