//! Changing records, and committing or backing out the changes.

use super::session::Session;
use crate::cluster::locks::RecordId;
use crate::data::{Change, Cursor, Data, File, Index, Isn, Key, Record};
use crate::machine::Machine;
use crate::metrics::State;
use crate::pool::{Step, View};
use crate::response::{Reply, Response};

/// What a change takes in WORK besides its images.
const CHANGE_OVERHEAD_BYTES: u64 = 16;

impl<M: Machine, D: Data> Session<'_, M, D> {
    /// Replaces a record that the user holds with what `edit` makes of it.
    pub async fn write(
        &mut self,
        file: &File,
        isn: Isn,
        edit: impl Fn(Option<&Record>) -> Reply<Option<Record>>,
    ) -> Reply<()> {
        let (data, user, mut size_bytes) = (&self.nucleus.cluster.data, self.context.number, 0);
        if self.nucleus.config.borrow().read_only {
            return Err(Response::ReadOnly);
        }
        let step = |view: &mut View<D::Image>| {
            let mut change = data.change_to(view, file, isn, None)?;
            match edit(change.before.as_ref()) {
                Ok(after) => change.after = after,
                Err(response) => return Ok(Err(response)),
            }
            if let Some(response) = check_change(data, view, file, &change)? {
                return Ok(Err(response));
            }
            data.write(view, file, &change)?;
            Ok(Ok(change))
        };
        self.modify(step, |ledger, change| {
            size_bytes = change.size_bytes() as u64;
            ledger.record(user, file, change)
        })
        .await?;
        self.context.holds.insert(RecordId { file: file.number, isn }, true);
        self.log_bytes += size_bytes + CHANGE_OVERHEAD_BYTES;
        if self.log_bytes > self.nucleus.counters().pools.lp.size() / 2 {
            Box::pin(self.back_out()).await?;
            return Err(Response::TransactionTooLarge);
        }
        Ok(())
    }

    /// Makes the transaction durable, and only then releases its records.
    pub async fn end_transaction(&mut self) -> Reply<()> {
        if self.log_bytes > 0 || !D::HAS_BYTES {
            Box::pin(self.log_transaction()).await?;
        }
        self.release_all();
        if !self.internal {
            self.nucleus.counters().work.transactions.add(1);
        }
        Ok(())
    }

    async fn log_transaction(&mut self) -> Reply<()> {
        let (nucleus, user) = (self.nucleus, self.context.number);
        if !nucleus.work_has_room() {
            let room = nucleus.cluster.flush_progress(|| nucleus.work_has_room());
            self.wait(State::Flush, room).await?;
        }
        let (epoch, (sequence, transaction)) =
            nucleus.with_cache(|structure| (structure.ledger.epoch, structure.ledger.close(user)));
        self.log_bytes = 0;
        self.wait(State::Log, nucleus.log(epoch, sequence, &transaction.changes)).await?;
        if !transaction.reserved.is_empty() {
            nucleus.with_cache(|structure| structure.ledger.unreserve(&transaction));
        }
        Ok(())
    }

    /// Undoes the transaction, last change first. Nothing is logged: a restart undoes whatever a
    /// checkpoint shows as open.
    pub async fn back_out(&mut self) -> Reply<()> {
        let (nucleus, cluster, user) = (self.nucleus, self.nucleus.cluster, self.context.number);
        if self.context.holds.is_empty() {
            return Ok(());
        }
        if cluster.failure().is_some() {
            // This may be a commit whose log write failed. Only a restart can tell if it counts,
            // so nobody may have its records before then.
            return Err(Response::NucleusDown);
        }
        while let Some(change) = nucleus.with_cache(|structure| structure.ledger.last_change(user))
        {
            let (file, inverse) = (cluster.catalog.file(change.file)?, change.inverse());
            let step = |view: &mut View<_>| cluster.data.write(view, file, &inverse).map(Ok);
            self.modify(step, |ledger, ()| {
                ledger.forget_last_change(user);
                Ok(())
            })
            .await?;
            self.unpin();
        }
        nucleus.with_cache(|structure| {
            let (_, transaction) = structure.ledger.close(user);
            structure.ledger.unreserve(&transaction);
        });
        self.log_bytes = 0;
        self.release_all();
        nucleus.counters().rare.backouts.add(1);
        Ok(())
    }

    /// Backs out a transaction that the user did not ask to end. Its next command gets `response`.
    pub async fn expire(&mut self, response: Response) {
        let backed_out = Box::pin(self.back_out()).await;
        self.context.pending = Some(backed_out.err().unwrap_or(response));
        if matches!(response, Response::Stopped | Response::IdleTimeout) {
            self.close_session();
        }
    }

    pub fn close_session(&mut self) {
        self.set_open(false);
        if !self.context.exclusive_files.is_empty() {
            self.with_locks(|locks| locks.release_files(self.context.number));
        }
    }
}

/// Why a change cannot be made, if there is a reason.
fn check_change<D: Data>(
    data: &D,
    view: &mut View<D::Image>,
    file: &File,
    change: &Change,
) -> Step<Option<Response>> {
    if change.after.as_ref().is_some_and(|it| it.bytes().len() > data.record_limit_bytes()) {
        return Ok(Some(Response::RecordTooLong));
    }
    for (number, field) in file.definition.descriptors() {
        let (_, Some(key)) = change.keys(number, field.kind) else { continue };
        if key.text().len() > Key::MAX_TEXT_BYTES {
            return Ok(Some(Response::ValueTooLong));
        }
        if field.index == Index::Unique {
            let cursor = Cursor::equal(file.number, number, key);
            if data.next(view, file, &cursor)?.is_some_and(|entry| cursor.covers(&entry)) {
                return Ok(Some(Response::DuplicateKey));
            }
        }
    }
    Ok(None)
}
