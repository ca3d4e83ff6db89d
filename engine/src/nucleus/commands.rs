//! What each command does.

use super::session::Session;
use crate::cluster::flush::Reason;
use crate::cluster::locks::RecordId;
use crate::data::{
    Cursor, Data, Definition, FieldNo, File, FileNo, Isn, Key, MAX_FILES, Record, Value,
};
use crate::machine::Machine;
use crate::metrics::{Activity, Code, State};
use crate::pool::View;
use crate::protocol::commands::Commands;
use crate::response::{Reply, Response};

/// How many index entries one attempt takes, so that a miss never repeats much.
const ENTRIES_A_STEP: usize = 256;

impl<'a, M: Machine, D: Data> Session<'a, M, D> {
    /// OP.
    pub async fn open(&mut self) -> Reply<()> {
        self.command(Code::OP, Activity::NO_FILE, async |session| {
            if session.nucleus.counters().pools.nu.is_full() {
                return Err(Response::UserQueueFull);
            }
            let (user, files) = (session.context.number, &session.context.exclusive_files);
            if !files.is_empty() {
                session.with_locks(|locks| {
                    locks.release_files(user);
                    locks.claim_files(user, files)
                })?;
            }
            session.set_open(true);
            Ok(())
        })
        .await
    }

    /// CL, of a user with no open transaction.
    pub async fn close(&mut self) -> Reply<()> {
        self.command(Code::CL, Activity::NO_FILE, async |session| {
            session.close_session();
            Ok(())
        })
        .await
    }

    /// S1: the records with a value, in ISN order.
    pub async fn find(&mut self, file: FileNo, field: FieldNo, key: Key) -> Reply<Vec<Isn>> {
        self.command(Code::S1, file, async |session| {
            let mut isns = Vec::new();
            session.scan(&mut Cursor::equal(file, field, key), |isn| isns.push(isn)).await?;
            Ok(isns)
        })
        .await
    }

    /// L3 with multi-fetch. It returns fewer than `most` records only at the cursor's end.
    pub async fn multi_fetch(
        &mut self,
        cursor: &mut Cursor,
        most: usize,
    ) -> Reply<Vec<(Isn, Record)>> {
        self.command(Code::L3, cursor.file, async |session| {
            let (file, mut records) = (session.file(cursor.file)?, Vec::new());
            while records.len() < most && session.read_next(file, cursor).await? {
                records.push((session.isn, std::mem::take(&mut session.record)));
                session.unpin();
            }
            Ok(records)
        })
        .await
    }

    /// RI. A record that the transaction changed stays held.
    pub async fn release_record(&mut self, file: FileNo, isn: Isn) -> Reply<()> {
        self.command(Code::RI, file, async |session| {
            if session.context.holds.get(&RecordId { file, isn }) == Some(&false) {
                session.release(RecordId { file, isn });
            }
            Ok(())
        })
        .await
    }

    /// A1, which with `hold` takes the record itself.
    pub async fn edit(
        &mut self,
        file: FileNo,
        isn: Isn,
        edits: &[(FieldNo, Value<'_>)],
        hold: bool,
    ) -> Reply<()> {
        self.command(Code::A1, file, async |session| {
            if !hold && !session.context.holds.contains_key(&RecordId { file, isn }) {
                return Err(Response::NotHeld);
            }
            let file = session.file(file)?;
            let edit = |before: Option<&Record>| {
                Ok(Some(before.ok_or(Response::NoSuchRecord)?.edited(&file.definition, edits)))
            };
            session.holding(file, isn, async |session| session.write(file, isn, edit).await).await
        })
        .await
    }

    /// Adds a file, and returns once it is on disk. Response 17 means that the name is taken, or
    /// that the catalog is full.
    pub async fn define_file(&mut self, definition: &Definition) -> Reply<()> {
        let cluster = self.nucleus.cluster;
        if self.nucleus.config.borrow().read_only {
            return Err(Response::ReadOnly);
        }
        // Every new file changes the same control block. If another user adds one first, this
        // attempt is redone and reads the count again.
        let step = |view: &mut View<_>| {
            let number = cluster.structure.lock().ledger.files.len() as FileNo;
            let roots = cluster.data.create_file(view, number, definition)?;
            Ok(Ok(File { number, definition: definition.clone(), roots }))
        };
        let mut files = Vec::new();
        self.modify(step, |ledger, file| {
            let taken = ledger.files.iter().any(|it| it.definition.name == definition.name);
            if taken || ledger.files.len() == MAX_FILES {
                return Err(Response::FileUnavailable);
            }
            ledger.files.push(file);
            files.clone_from(&ledger.files);
            Ok(())
        })
        .await?;
        self.wait(State::Flush, cluster.checkpoint(Reason::File)).await?;
        files.into_iter().for_each(|file| cluster.catalog.add(file));
        Ok(())
    }

    #[inline]
    fn file(&self, number: FileNo) -> Reply<&'a File> {
        self.nucleus.cluster.catalog.file(number)
    }

    /// Does `work` with a record in hold. A hold taken for work that is refused is not kept.
    async fn holding<T>(
        &mut self,
        file: &File,
        isn: Isn,
        work: impl AsyncFnOnce(&mut Self) -> Reply<T>,
    ) -> Reply<T> {
        let record = RecordId { file: file.number, isn };
        self.isn = isn;
        let taken = self.hold(record).await?;
        let reply = work(self).await;
        if taken && reply.is_err() && self.context.holds.get(&record) == Some(&false) {
            self.release(record);
        }
        reply
    }

    #[inline]
    async fn fetch(&mut self, file: &File, isn: Isn) -> Reply<()> {
        let data = &self.nucleus.cluster.data;
        self.isn = isn;
        let found = self.read_blocks(|view, record| data.read(view, file, isn, record)).await?;
        if found { Ok(()) } else { Err(Response::NoSuchRecord) }
    }

    /// Moves the cursor to its next entry, and reads that entry's record. False at the cursor's end.
    #[inline(always)]
    async fn read_next(&mut self, file: &File, cursor: &mut Cursor) -> Reply<bool> {
        let data = &self.nucleus.cluster.data;
        let moved = self.read_blocks(|view, record| match data.next(view, file, cursor)? {
            Some(entry) if cursor.covers(&entry) => {
                let (found, name) =
                    (data.read_entry(view, file, &entry, record)?, &file.definition.name);
                assert!(found, "an inverted list of {name:?} names a missing record");
                cursor.at = entry;
                Ok(true)
            }
            _ => Ok(false),
        });
        let moved = moved.await?;
        if moved {
            self.isn = cursor.at.isn;
        }
        Ok(moved)
    }

    async fn next_with_hold(&mut self, file: &File, cursor: &mut Cursor) -> Reply<Option<Isn>> {
        let data = &self.nucleus.cluster.data;
        loop {
            let entry = self.read_blocks(|view, _| data.next(view, file, cursor)).await?;
            let Some(entry) = entry.filter(|entry| cursor.covers(entry)) else { return Ok(None) };
            // The previous holder may have deleted the record, or changed its value.
            let still_there = async |session: &mut Self| {
                session.fetch(file, entry.isn).await?;
                let key = session.record.key(cursor.field, file.kind(cursor.field));
                if key == entry.key { Ok(()) } else { Err(Response::NoSuchRecord) }
            };
            match self.holding(file, entry.isn, still_there).await {
                Err(Response::NoSuchRecord) => {}
                reply => {
                    reply?;
                    cursor.at = entry;
                    return Ok(Some(cursor.at.isn));
                }
            }
        }
    }

    /// Moves the cursor to its end, and passes on each ISN.
    async fn scan(&mut self, cursor: &mut Cursor, mut each: impl FnMut(Isn)) -> Reply<()> {
        let (data, file) = (&self.nucleus.cluster.data, self.file(cursor.file)?);
        let mut isns = Vec::new();
        loop {
            let step = |view: &mut View<_>, _: &mut _| {
                let mut ahead = cursor.clone();
                isns.clear();
                while isns.len() < ENTRIES_A_STEP
                    && let Some(entry) =
                        data.next(view, file, &ahead)?.filter(|it| ahead.covers(it))
                {
                    isns.push(entry.isn);
                    ahead.at = entry;
                }
                Ok(ahead)
            };
            *cursor = self.read_blocks(step).await?;
            isns.iter().copied().for_each(&mut each);
            if isns.len() < ENTRIES_A_STEP {
                return Ok(());
            }
            self.unpin();
        }
    }
}

impl<M: Machine, D: Data> Commands for Session<'_, M, D> {
    #[inline]
    fn record(&self) -> &Record {
        &self.record
    }

    async fn read(&mut self, file: FileNo, isn: Isn, hold: bool) -> Reply<()> {
        self.command(if hold { Code::L4 } else { Code::L1 }, file, async |session| {
            let file = session.file(file)?;
            match hold {
                true => session.holding(file, isn, async |it| it.fetch(file, isn).await).await,
                false => session.fetch(file, isn).await,
            }
        })
        .await
    }

    #[inline]
    async fn next(&mut self, cursor: &mut Cursor, hold: bool) -> Reply<Option<Isn>> {
        self.command(if hold { Code::L6 } else { Code::L3 }, cursor.file, async |session| {
            let file = session.file(cursor.file)?;
            if let Some(search) = session.search_to_batch(file, cursor) {
                cursor.at.hint = session.look_ahead(search).await;
            }
            if hold {
                return session.next_with_hold(file, cursor).await;
            }
            Ok(session.read_next(file, cursor).await?.then_some(session.isn))
        })
        .await
    }

    async fn next_value(&mut self, cursor: &mut Cursor) -> Reply<Option<u64>> {
        self.command(Code::L9, cursor.file, async |session| {
            let (data, file) = (&session.nucleus.cluster.data, session.file(cursor.file)?);
            if let Some(search) = session.search_to_batch(file, cursor) {
                cursor.at.hint = session.look_ahead(search).await;
            }
            let first = session.read_blocks(|view, _| data.next(view, file, cursor)).await?;
            let Some(first) = first.filter(|entry| cursor.covers(entry)) else { return Ok(None) };
            let mut rest = Cursor { end: Some(first.key.clone()), at: first, ..*cursor };
            let mut count = 1;
            session.scan(&mut rest, |_| count += 1).await?;
            cursor.at = rest.at;
            Ok(Some(count))
        })
        .await
    }

    async fn insert(&mut self, file: FileNo, values: &[Value<'_>]) -> Reply<Isn> {
        self.command(Code::N1, file, async |session| {
            let file = session.file(file)?;
            let isn = session.nucleus.cluster.catalog.next_isn(file.number);
            let edit = |_: Option<&Record>| Ok(Some(Record::new(values)));
            session
                .holding(file, isn, async |session| session.write(file, isn, edit).await)
                .await?;
            Ok(isn)
        })
        .await
    }

    async fn update(
        &mut self,
        file: FileNo,
        isn: Isn,
        edits: &[(FieldNo, Value<'_>)],
    ) -> Reply<()> {
        if self.nucleus.cluster.claim_hang(file) {
            Box::pin(self.hang(file, isn)).await?;
        }
        self.edit(file, isn, edits, false).await
    }

    async fn delete(&mut self, file: FileNo, isn: Isn) -> Reply<()> {
        self.command(Code::E1, file, async |session| {
            let file = session.file(file)?;
            let edit = |before: Option<&Record>| before.map(|_| None).ok_or(Response::NoSuchRecord);
            session.holding(file, isn, async |session| session.write(file, isn, edit).await).await
        })
        .await
    }

    async fn commit(&mut self) -> Reply<()> {
        self.command(Code::ET, Activity::NO_FILE, async |it| it.end_transaction().await).await
    }

    async fn backout(&mut self) -> Reply<()> {
        self.command(Code::BT, Activity::NO_FILE, async |it| Box::pin(it.back_out()).await).await
    }

    fn begin_transaction(&mut self, number: usize) {
        let program = self.nucleus.programs[number];
        self.context.program = program;
        self.user.program.set(program.into());
    }

    fn set_housekeeping(&mut self, housekeeping: bool) {
        self.internal = housekeeping;
    }
}
