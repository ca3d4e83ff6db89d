//! Users who make random transactions, and check every record that they hold against the oracle.

use std::cell::RefCell;

use fastrand::Rng;
use nucmon_engine::data::Index::{Descriptor, Unique};
use nucmon_engine::data::{Cursor, Definition, File, Index, Isn, Key, Kind, Record, Value};
use nucmon_engine::protocol::remote::{Remote, Request};
use nucmon_engine::response::{Reply, Response};
use nucmon_engine::user::UserKind;

use crate::oracle::{Oracle, Records, Writes};
use crate::story::{Engine, pause};

pub fn definition() -> Definition {
    let fields = [
        ("id", Kind::Int, Unique),
        ("tag", Kind::Str, Descriptor),
        ("body", Kind::Bytes, Index::None),
    ];
    Definition::new("things", &fields)
}

/// Few ids, so that they clash. Long tags and bodies, so that blocks split and records move.
fn record(rng: &mut Rng) -> Record {
    let tag = vec![b'a' + rng.u8(..3); rng.usize(..=Key::MAX_TEXT_BYTES)];
    let most_bytes = if rng.u8(..5) == 0 { 4000 } else { 300 };
    let mut body = vec![0; rng.usize(..most_bytes)];
    rng.fill(&mut body);
    Record::new(&[Value::Int(rng.i64(-100..100)), Value::Bytes(&tag), Value::Bytes(&body)])
}

/// Works until the engine is gone.
pub async fn work(engine: &Engine, file: &File, oracle: &RefCell<Oracle>, mut rng: Rng) {
    let mut user = loop {
        match engine.user(UserKind::Update, Vec::new(), Default::default()).await {
            Ok(user) => break user,
            Err(_) if engine.finished() != Ok(false) => return,
            Err(_) => pause(engine, &mut rng, 5_000_000).await,
        }
    };
    loop {
        let mut clerk =
            Clerk { user: &mut user, file, oracle, rng: &mut rng, writes: Writes::new() };
        let mut outcome = clerk.transact(engine).await;
        while outcome.is_err_and(|response| response != Response::NucleusDown) {
            outcome = user.call(Request::Backout).await.map(drop);
        }
        if outcome.is_err() {
            return;
        }
    }
}

struct Clerk<'a> {
    user: &'a mut Remote,
    file: &'a File,
    oracle: &'a RefCell<Oracle>,
    rng: &'a mut Rng,
    writes: Writes,
}

impl Clerk<'_> {
    async fn transact(&mut self, engine: &Engine) -> Reply<()> {
        for _ in 0..self.rng.usize(1..8) {
            match self.step().await {
                Ok(()) | Err(Response::DuplicateKey | Response::UserHoldLimit) => {}
                Err(response) => return Err(response),
            }
            let most_ns = if self.rng.u8(..30) == 0 { 20_000_000 } else { 100_000 };
            pause(engine, self.rng, most_ns).await;
        }
        if self.rng.u8(..6) == 0 {
            return self.user.call(Request::Backout).await.map(drop);
        }
        let ticket = self.oracle.borrow_mut().sending(std::mem::take(&mut self.writes));
        let reply = self.user.call(Request::Commit).await.map(drop);
        if reply != Err(Response::NucleusDown) {
            self.oracle.borrow_mut().answered(ticket, reply.is_ok());
        }
        reply
    }

    async fn step(&mut self) -> Reply<()> {
        let (file, new) = (self.file.number, record(self.rng));
        if self.rng.u8(..3) == 0 {
            let isn = self.user.call(Request::Insert { file, record: new.clone() }).await?.isns[0];
            assert_eq!(self.expected(isn), None, "ISN {isn} was given out twice");
            self.writes.insert(isn, Some(new));
            return Ok(());
        }
        let field = self.rng.u8(..2);
        let cursor = Cursor::range(file, field, new.key(field, self.file.kind(field)), None);
        let answer = self.user.call(Request::Next { cursor, hold: true }).await?;
        let Some(&isn) = answer.isns.first() else { return Ok(()) };
        assert!(Some(answer.record) == self.expected(isn), "ISN {isn} was read stale");
        match self.rng.u8(..8) {
            0 => drop(self.user.call(Request::Release { file, isn }).await?),
            1 | 2 => {
                self.user.call(Request::Delete { file, isn }).await?;
                self.writes.insert(isn, None);
            }
            _ => {
                let (fields, values) = (vec![0, 1, 2], new.clone());
                self.user.call(Request::Update { file, isn, fields, values, hold: false }).await?;
                self.writes.insert(isn, Some(new));
            }
        }
        Ok(())
    }

    fn expected(&self, isn: Isn) -> Option<Record> {
        let committed = || self.oracle.borrow().committed.get(&isn).cloned();
        self.writes.get(&isn).cloned().unwrap_or_else(committed)
    }
}

/// Reads the whole file through each of its descriptors, which must agree and be in order.
pub async fn read_all(user: &mut Remote, file: &File) -> Reply<Records> {
    let mut listings = Vec::new();
    for (field, definition) in file.definition.descriptors() {
        let mut cursor = Cursor::range(file.number, field, Key::default(), None);
        let mut records = Records::new();
        loop {
            let answer = user.call(Request::Next { cursor: cursor.clone(), hold: false }).await?;
            let Some(&isn) = answer.isns.first() else { break };
            let key = answer.record.key(field, definition.kind);
            assert!((&key, isn) > (&cursor.at.key, cursor.at.isn), "ISN {isn} is out of order");
            (cursor.at.key, cursor.at.isn) = (key, isn);
            records.insert(isn, answer.record);
        }
        listings.push(records);
    }
    assert!(listings[0] == listings[1], "the inverted lists disagree");
    Ok(listings.remove(0))
}
