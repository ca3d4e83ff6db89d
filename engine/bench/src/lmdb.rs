//! LMDB, with native integer keys and fully synchronous commits. Its map is read-only, because a
//! writable one made commits slower.

use anyhow::Result;
use heed::byteorder::{BigEndian, NativeEndian};
use heed::types::{Bytes, U64, U128, Unit};
use heed::{Database, Env, EnvFlags, EnvOpenOptions, IntegerComparator, RoTxn, RwTxn};
use nucmon_engine::data::{FileNo, Record};
use nucmon_engine::workload::schema::{KEY, definitions};

use crate::Case;
use crate::peer::{Job, Peer, Tables, secondary};

type Table = Database<U64<NativeEndian>, Bytes, IntegerComparator>;
/// A value and a key in one number.
type Index = Database<U128<BigEndian>, Unit>;

pub struct Lmdb {
    env: Env,
    files: Vec<(Table, Index)>,
}

impl Lmdb {
    pub fn open(case: &Case) -> Result<Self> {
        let mut options = EnvOpenOptions::new();
        options.map_size(16 << 30).max_dbs(32);
        // SAFETY: the folder is this process's own, so nothing else changes the mapped file.
        let env = unsafe { options.flags(EnvFlags::NO_MEM_INIT).open(&case.folder)? };
        let (mut txn, mut files) = (env.write_txn()?, Vec::new());
        for definition in definitions() {
            let mut options = env.database_options().types().key_comparator();
            let table = options.name(&definition.name).create(&mut txn)?;
            files.push((table, env.create_database(&mut txn, Some(&(definition.name + "-by")))?));
        }
        txn.commit()?;
        Ok(Self { env, files })
    }
}

impl Peer for Lmdb {
    type Connection = ();

    fn connect(&self) -> Result<()> {
        Ok(())
    }

    fn batch(&self, (): &mut (), write: bool, job: impl Job) -> Result<()> {
        if !write {
            let txn = self.env.read_txn()?;
            job.run(&mut Open { files: &self.files, txn: Txn::Read(&txn) });
            return Ok(());
        }
        let mut txn = self.env.write_txn()?;
        job.run(&mut Open { files: &self.files, txn: Txn::Write(&mut txn) });
        Ok(txn.commit()?)
    }

    /// LMDB has no log. Every commit writes its pages to their places, and so is a checkpoint.
    fn checkpoints(&self) -> u64 {
        self.env.info().last_txn_id as u64
    }

    fn checkpoint(&self) -> Result<()> {
        Ok(())
    }
}

enum Txn<'a, 'e> {
    Read(&'a RoTxn<'e>),
    Write(&'a mut RwTxn<'e>),
}

struct Open<'a, 'e> {
    files: &'a [(Table, Index)],
    txn: Txn<'a, 'e>,
}

impl<'e> Open<'_, 'e> {
    fn reader(&self, file: FileNo) -> (&RoTxn<'e>, Table, Index) {
        let (table, index) = self.files[usize::from(file)];
        match &self.txn {
            Txn::Read(txn) => (txn, table, index),
            Txn::Write(txn) => (txn, table, index),
        }
    }

    fn writer(&mut self, file: FileNo) -> (&mut RwTxn<'e>, Table, Index) {
        let (table, index) = self.files[usize::from(file)];
        match &mut self.txn {
            Txn::Read(_) => unreachable!("a reading transaction changes nothing"),
            Txn::Write(txn) => (txn, table, index),
        }
    }
}

fn index_key(value: i64, key: i64) -> u128 {
    (value as u128) << 64 | key as u128
}

impl Tables for Open<'_, '_> {
    fn get(&mut self, file: FileNo, key: i64, record: &mut Record) -> bool {
        let (txn, table, _) = self.reader(file);
        table.get(txn, &(key as u64)).unwrap().map(|bytes| record.load(bytes)).is_some()
    }

    fn scan(&mut self, file: FileNo, first: i64, last: i64, mut each: impl FnMut(&[u8])) {
        let (txn, table, _) = self.reader(file);
        let rows = table.range(txn, &(first as u64..)).unwrap().map(Result::unwrap);
        rows.take_while(|row| row.0 <= last as u64).for_each(|row| each(row.1));
    }

    fn scan_secondary(
        &mut self,
        file: FileNo,
        first: i64,
        last: i64,
        mut each: impl FnMut(i64, i64),
    ) {
        let (txn, _, index) = self.reader(file);
        let keys = index.range(txn, &(index_key(first, 0)..)).unwrap().map(|row| row.unwrap().0);
        keys.take_while(|&it| it <= index_key(last, i64::MAX))
            .for_each(|it| each((it >> 64) as i64, it as i64));
    }

    fn insert(&mut self, file: FileNo, record: &Record) {
        self.update(file, record);
        if let Some(field) = secondary(file) {
            let (txn, _, index) = self.writer(file);
            index.put(txn, &index_key(record.int(field), record.int(KEY)), &()).unwrap();
        }
    }

    fn update(&mut self, file: FileNo, record: &Record) {
        let (txn, table, _) = self.writer(file);
        table.put(txn, &(record.int(KEY) as u64), record.bytes()).unwrap();
    }

    fn delete(&mut self, file: FileNo, record: &Record) {
        let (txn, table, index) = self.writer(file);
        table.delete(txn, &(record.int(KEY) as u64)).unwrap();
        if let Some(field) = secondary(file) {
            index.delete(txn, &index_key(record.int(field), record.int(KEY))).unwrap();
        }
    }
}
