//! HANG: a built-in user stops in the middle of a transaction, as a program does that reads a record
//! with hold and then waits for somebody at a terminal.

use std::future::poll_fn;
use std::sync::Arc;
use std::task::Poll;

use super::session::Session;
use crate::data::{Data, FileNo, Isn};
use crate::machine::Machine;
use crate::metrics::messages::MessageKind;
use crate::response::Reply;
use crate::user::Class;

impl<M: Machine, D: Data> Session<'_, M, D> {
    /// Stays idle with a record in hold until the transaction is backed out, the number of users is
    /// cut, or the workload is changed for another.
    pub async fn hang(&mut self, file: FileNo, isn: Isn) -> Reply<()> {
        let (nucleus, user) = (self.nucleus, Arc::clone(&self.user));
        let (number, name) = (user.number, &nucleus.cluster.catalog.file(file)?.definition.name);
        let emit = |text| nucleus.cluster.emit(MessageKind::HANG, Some(nucleus.index), text);
        emit(format!(
            "User {number} hangs with ISN {isn} of {name} in hold, until STOPU={number} or TT backs it out"
        ));
        let workload = || nucleus.config.borrow().workload.unwrap_or_default();
        let (class, mut before) = (Class::of(number), workload());
        let over = poll_fn(|_| {
            let now = workload();
            let unwanted = now.mix != before.mix || now.count(class) < before.count(class);
            before = now;
            if unwanted || user.held.get() == 0 { Poll::Ready(()) } else { Poll::Pending }
        });
        self.idle(over, || false).await;
        emit(format!("User {number} no longer hangs"));
        Ok(())
    }
}
