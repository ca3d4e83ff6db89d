//! The application's commands on a peer's tables, with nothing that a peer does not need: no
//! holds, since it runs one writer, and one search for each range.

use std::sync::LazyLock;
use std::time::Instant;

use nucmon_engine::data::{Cursor, Definition, FieldNo, FileNo, Isn, Key, Kind, Record, Value};
use nucmon_engine::protocol::commands::Commands;
use nucmon_engine::response::{Reply, Response};
use nucmon_engine::workload::schema::{KEY, definitions};

use crate::peer::Tables;

static DEFINITIONS: LazyLock<Vec<Definition>> = LazyLock::new(definitions);

/// What a batch of transactions did.
#[derive(Default)]
pub struct Tally {
    pub commands: u64,
    /// When each transaction that changed something gave its commit.
    pub commits: Vec<Instant>,
}

/// The range that a file's cursor is in. The application has one at a time for each file.
#[derive(Default)]
struct Range {
    /// Their allocations are kept from one range to the next.
    records: Vec<Record>,
    keys: Vec<i64>,
    length: usize,
    position: usize,
}

pub struct Session<'a, T> {
    tables: &'a mut T,
    ranges: Vec<Range>,
    record: Record,
    /// For BT: what each change replaced, and what it put there.
    undo: Vec<(FileNo, Option<Record>, Option<Record>)>,
    housekeeping: bool,
    tally: &'a mut Tally,
}

impl<'a, T: Tables> Session<'a, T> {
    pub fn new(tables: &'a mut T, tally: &'a mut Tally) -> Self {
        let ranges = DEFINITIONS.iter().map(|_| Range::default()).collect();
        let (record, undo) = (Record::default(), Vec::new());
        Self { tables, ranges, record, undo, housekeeping: false, tally }
    }

    fn count(&mut self) {
        self.tally.commands += u64::from(!self.housekeeping);
    }

    fn search(&mut self, cursor: &Cursor) {
        let (first, last) = bounds(cursor);
        let range = &mut self.ranges[usize::from(cursor.file)];
        (range.length, range.position) = (0, 0);
        if cursor.field != KEY {
            range.keys.clear();
            self.tables.scan_secondary(cursor.file, first, last, |_, key| range.keys.push(key));
            range.length = range.keys.len();
            return;
        }
        self.tables.scan(cursor.file, first, last, |bytes| {
            if range.length == range.records.len() {
                range.records.push(Record::default());
            }
            range.records[range.length].load(bytes);
            range.length += 1;
        });
    }
}

fn bounds(cursor: &Cursor) -> (i64, i64) {
    let int = |key: &Key| match key.value(Kind::Int) {
        Value::Int(int) => int,
        _ => unreachable!("an int key has an int value"),
    };
    (int(&cursor.at.key), cursor.end.as_ref().map_or(i64::MAX, int))
}

/// The application changes or deletes only the record that it has just read.
impl<T: Tables> Commands for Session<'_, T> {
    fn record(&self) -> &Record {
        &self.record
    }

    async fn read(&mut self, file: FileNo, isn: Isn, _: bool) -> Reply<()> {
        self.count();
        let found = self.tables.get(file, isn as i64 - 1, &mut self.record);
        if found { Ok(()) } else { Err(Response::NoSuchRecord) }
    }

    async fn next(&mut self, cursor: &mut Cursor, _: bool) -> Reply<Option<Isn>> {
        self.count();
        let (fresh, (first, last)) = (cursor.at.isn == 0, bounds(cursor));
        let found = if cursor.field == KEY && first == last {
            fresh && self.tables.get(cursor.file, first, &mut self.record)
        } else {
            if fresh {
                self.search(cursor);
            }
            let range = &mut self.ranges[usize::from(cursor.file)];
            range.position += 1;
            match range.position - 1 {
                end if end >= range.length => false,
                at if cursor.field == KEY => {
                    std::mem::swap(&mut self.record, &mut range.records[at]);
                    true
                }
                at => self.tables.get(cursor.file, range.keys[at], &mut self.record),
            }
        };
        if found {
            cursor.at.isn = self.record.int(KEY) as Isn + 1;
        }
        Ok(found.then_some(cursor.at.isn))
    }

    async fn next_value(&mut self, cursor: &mut Cursor) -> Reply<Option<u64>> {
        self.count();
        let ((first, last), mut lowest, mut count) = (bounds(cursor), None, 0);
        let tally = |value, _| count += u64::from(*lowest.get_or_insert(value) == value);
        self.tables.scan_secondary(cursor.file, first, last, tally);
        Ok(lowest.map(|_| count))
    }

    async fn insert(&mut self, file: FileNo, values: &[Value<'_>]) -> Reply<Isn> {
        self.count();
        let record = Record::new(values);
        let isn = record.int(KEY) as Isn + 1;
        self.tables.insert(file, &record);
        self.undo.push((file, None, Some(record)));
        Ok(isn)
    }

    async fn update(&mut self, file: FileNo, _: Isn, edits: &[(FieldNo, Value<'_>)]) -> Reply<()> {
        self.count();
        let after = self.record.edited(&DEFINITIONS[usize::from(file)], edits);
        self.tables.update(file, &after);
        self.undo.push((file, Some(self.record.clone()), Some(after)));
        Ok(())
    }

    async fn delete(&mut self, file: FileNo, _: Isn) -> Reply<()> {
        self.count();
        self.tables.delete(file, &self.record);
        self.undo.push((file, Some(self.record.clone()), None));
        Ok(())
    }

    async fn commit(&mut self) -> Reply<()> {
        self.count();
        if !self.undo.is_empty() && !self.housekeeping {
            self.tally.commits.push(Instant::now());
        }
        self.undo.clear();
        Ok(())
    }

    async fn backout(&mut self) -> Reply<()> {
        self.count();
        while let Some(change) = self.undo.pop() {
            match change {
                (file, Some(before), Some(_)) => self.tables.update(file, &before),
                (file, Some(before), None) => self.tables.insert(file, &before),
                (file, None, after) => after.iter().for_each(|it| self.tables.delete(file, it)),
            }
        }
        Ok(())
    }

    fn begin_transaction(&mut self, _: usize) {}

    fn set_housekeeping(&mut self, housekeeping: bool) {
        self.housekeeping = housekeeping;
    }
}
