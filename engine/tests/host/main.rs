//! The engine on this computer: real threads, real files.

mod curve;
mod damage;
mod format;
mod load;
mod store;

use std::path::Path;

use futures_lite::future::block_on;
use nucmon_engine::api::database::Database;
use nucmon_engine::config::Config;
use nucmon_engine::data::{Definition, Index, Isn, Kind, Record, Value};
use nucmon_engine::protocol::remote::{Answer, Remote, Request};
use nucmon_engine::user::UserKind;
use serde_json::json;

/// Two nuclei with no built-in users.
fn settings() -> Config {
    let nucleus = json!({
        "lbp_bytes": 4 << 20, "nt": 16, "nc": 500, "nu": 500, "nh": 100_000, "nisnhq": 25_000,
        "tt_ms": 900_000, "tnaa_ms": 900_000, "tnae_ms": 900_000, "tnax_ms": 900_000,
        "lp_blocks": 4000, "nwork1buffers": 8, "nplogbuffers": 8, "nplog": 0, "plog_blocks": 0,
    });
    let config = json!({
        "device": 3380,
        "nuclei": [nucleus, nucleus],
        "cluster": {
            "entries": 50_000, "elements": 12_500, "entry_bytes": 400, "lock_bytes": 16 << 20,
            "keep_unchanged": false,
        },
        "element_bytes": 1024,
        "flush": {"lfiop_bytes": 4 << 20, "fmxio": 4, "asytvs": true},
        "read_only": false,
    });
    serde_json::from_value(config).unwrap()
}

/// A database whose file 0 has a number, a name that is a descriptor, and a note.
fn open(path: &Path) -> Database {
    let database = Database::open(path, settings(), true, 0).unwrap();
    if database.files().next().is_none() {
        let fields = [
            ("number", Kind::Float, Index::Descriptor),
            ("name", Kind::Str, Index::Descriptor),
            ("note", Kind::Bytes, Index::None),
        ];
        block_on(database.define_file(Definition::new("notes", &fields))).unwrap();
    }
    database
}

fn note(number: f64, name: &str, note_bytes: usize) -> Record {
    Record::new(&[
        Value::Float(number),
        Value::Bytes(name.as_bytes()),
        Value::Bytes(&vec![7; note_bytes]),
    ])
}

struct User(Remote);

impl User {
    fn of(database: &Database) -> Self {
        Self(block_on(database.user(UserKind::Update, Vec::new(), Default::default())).unwrap())
    }

    fn call(&mut self, request: Request) -> Answer {
        block_on(self.0.call(request)).unwrap()
    }

    fn insert(&mut self, record: Record) -> Isn {
        self.call(Request::Insert { file: 0, record }).isns[0]
    }

    fn commit(&mut self) {
        self.call(Request::Commit);
    }
}
