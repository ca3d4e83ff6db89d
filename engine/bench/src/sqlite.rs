//! SQLite in WAL mode with synchronous=FULL, memory-mapped, with each record as one blob under its
//! rowid and every statement prepared once for a batch.

use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use anyhow::{Result, ensure};
use nucmon_engine::data::{FileNo, Record};
use nucmon_engine::workload::schema::{KEY, definitions};
use parking_lot::FairMutex;
use rusqlite::{CachedStatement, Connection, Row};

use crate::Case;
use crate::peer::{Job, Peer, Tables, secondary};

pub struct Sqlite {
    path: PathBuf,
    cache_kib: u64,
    /// The statements of each file, in the order of [`Verb`].
    statements: Vec<[String; 6]>,
    /// The writer and the end of a checkpoint take turns here, as SQLite's own lock would make
    /// them sleep and retry.
    write_turn: FairMutex<()>,
    checkpoints: AtomicU64,
}

#[derive(Clone, Copy)]
enum Verb {
    Get,
    Scan,
    ScanSecondary,
    Insert,
    Update,
    Delete,
}

impl Sqlite {
    pub fn open(case: &Case) -> Result<Self> {
        let statements = definitions().into_iter().map(|it| it.name).map(|name| {
            [
                format!("SELECT record FROM {name} WHERE key = ?"),
                format!("SELECT record FROM {name} WHERE key BETWEEN ? AND ?"),
                format!("SELECT value, key FROM {name} WHERE value BETWEEN ? AND ?"),
                format!("INSERT INTO {name} VALUES (?, ?, ?)"),
                format!("UPDATE {name} SET record = ? WHERE key = ?"),
                format!("DELETE FROM {name} WHERE key = ?"),
            ]
        });
        let (path, cache_kib) =
            (case.folder.join("orders.sqlite"), case.config.nuclei[0].lbp_bytes >> 10);
        let sqlite = Self {
            path,
            cache_kib,
            statements: statements.collect(),
            write_turn: FairMutex::default(),
            checkpoints: AtomicU64::new(0),
        };
        let connection = sqlite.connect()?;
        for (file, name) in (0..).zip(definitions().into_iter().map(|it| it.name)) {
            let columns = "key INTEGER PRIMARY KEY, value INTEGER, record BLOB";
            connection.execute_batch(&format!("CREATE TABLE IF NOT EXISTS {name} ({columns})"))?;
            if secondary(file).is_some() {
                connection.execute_batch(&format!(
                    "CREATE INDEX IF NOT EXISTS {name}_by ON {name} (value)"
                ))?;
            }
        }
        Ok(sqlite)
    }
}

impl Peer for Sqlite {
    type Connection = Connection;

    fn connect(&self) -> Result<Connection> {
        let connection = Connection::open(&self.path)?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch(&format!(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA cache_size = -{};
             PRAGMA mmap_size = 2147418112; PRAGMA wal_autocheckpoint = 0",
            self.cache_kib
        ))?;
        Ok(connection)
    }

    fn batch(&self, connection: &mut Connection, write: bool, job: impl Job) -> Result<()> {
        let _turn = write.then(|| self.write_turn.lock());
        connection.execute_batch(if write { "BEGIN IMMEDIATE" } else { "BEGIN" })?;
        let prepared = self.statements.iter().flatten().map(|sql| connection.prepare_cached(sql));
        job.run(&mut Prepared(prepared.collect::<Result<_, _>>()?));
        Ok(connection.execute_batch("COMMIT")?)
    }

    fn checkpoints(&self) -> u64 {
        self.checkpoints.load(Relaxed)
    }

    /// Copies most of the log while the writer goes on, and stops it only for the rest, so that the
    /// log can start again from its beginning.
    fn checkpoint(&self) -> Result<()> {
        let connection = self.connect()?;
        let is_blocked = |mode| {
            connection.query_row(&format!("PRAGMA wal_checkpoint({mode})"), [], |row| {
                row.get::<_, bool>(0)
            })
        };
        is_blocked("PASSIVE")?;
        let _turn = self.write_turn.lock();
        ensure!(!is_blocked("RESTART")?, "a reader kept SQLite's checkpoint from ending");
        self.checkpoints.fetch_add(1, Relaxed);
        Ok(())
    }
}

struct Prepared<'a>(Vec<CachedStatement<'a>>);

impl<'a> Prepared<'a> {
    fn statement(&mut self, file: FileNo, verb: Verb) -> &mut CachedStatement<'a> {
        &mut self.0[usize::from(file) * 6 + verb as usize]
    }

    fn rows(&mut self, file: FileNo, verb: Verb, range: [i64; 2], mut each: impl FnMut(&Row)) {
        let mut rows = self.statement(file, verb).query(range).unwrap();
        while let Some(row) = rows.next().unwrap() {
            each(row);
        }
    }
}

fn blob<'a>(row: &'a Row) -> &'a [u8] {
    row.get_ref_unwrap(0).as_blob().unwrap()
}

impl Tables for Prepared<'_> {
    fn get(&mut self, file: FileNo, key: i64, record: &mut Record) -> bool {
        let mut rows = self.statement(file, Verb::Get).query([key]).unwrap();
        rows.next().unwrap().map(|row| record.load(blob(row))).is_some()
    }

    fn scan(&mut self, file: FileNo, first: i64, last: i64, mut each: impl FnMut(&[u8])) {
        self.rows(file, Verb::Scan, [first, last], |row| each(blob(row)));
    }

    fn scan_secondary(
        &mut self,
        file: FileNo,
        first: i64,
        last: i64,
        mut each: impl FnMut(i64, i64),
    ) {
        self.rows(file, Verb::ScanSecondary, [first, last], |it| {
            each(it.get_unwrap(0), it.get_unwrap(1))
        });
    }

    fn insert(&mut self, file: FileNo, record: &Record) {
        let row = (record.int(KEY), secondary(file).map(|field| record.int(field)), record.bytes());
        self.statement(file, Verb::Insert).execute(row).unwrap();
    }

    fn update(&mut self, file: FileNo, record: &Record) {
        self.statement(file, Verb::Update).execute((record.bytes(), record.int(KEY))).unwrap();
    }

    fn delete(&mut self, file: FileNo, record: &Record) {
        self.statement(file, Verb::Delete).execute([record.int(KEY)]).unwrap();
    }
}
