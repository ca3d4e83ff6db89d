//! Serves one user on one nucleus, and runs the requests that a program sends over its connection.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use super::Nucleus;
use super::session::Session;
use crate::cluster::roster::Mode;
use crate::cluster::user::UserContext;
use crate::data::Data;
use crate::machine::{Account, Machine};
use crate::metrics::State;
use crate::protocol::commands::Commands;
use crate::protocol::remote::{Answer, Connection, Request};
use crate::response::{Reply, Response};
use crate::workload::Application;

/// Serves a user until it is done, or must move to another nucleus.
pub async fn serve<'a, M: Machine, D: Data + Application>(
    nucleus: &'a Nucleus<'a, M, D>,
    mut context: UserContext,
) {
    let (connection, waker) =
        (context.connection.take(), poll_fn(|it| Poll::Ready(it.waker().clone())).await);
    let mut session = Session::new(nucleus, context, waker);
    if session.context.open {
        session.set_open(true);
        session.user.last_reply_ns.set(nucleus.scheduler.now_ns());
        session.publish_state(State::Idle);
    }
    if !session.context.holds.is_empty() && nucleus.mode.get() != Mode::Cancelled {
        session.expire(Response::NucleusFailed).await;
        session.publish_state(State::Idle);
    }
    let is_terminal = connection.is_none();
    let connection = match connection {
        Some(connection) => Box::pin(session.serve_connection(connection)).await,
        None => {
            session.serve_terminal().await;
            None
        }
    };
    match nucleus.mode.get() {
        _ if session.context.holds.is_empty() => {}
        Mode::Cancelled => session.context.pending = Some(Response::NucleusFailed),
        _ => session.expire(Response::Stopped).await,
    }
    let context = UserContext {
        open: session.is_open() && !is_terminal,
        connection,
        ..session.into_context()
    };
    // A built-in user is sent to another nucleus only if it must still be told that its transaction
    // was backed out. Otherwise its number returns to the roster for reuse.
    let displaced = context.pending.is_some() && nucleus.mode.get() != Mode::Active;
    let mut roster = nucleus.cluster.roster.lock();
    if context.connection.is_some() || (is_terminal && displaced) {
        roster.place(context);
    } else if is_terminal {
        roster.return_terminal(context.number);
    }
    drop(roster);
    nucleus.cluster.state_changed.notify(usize::MAX);
}

impl<M: Machine, D: Data> Session<'_, M, D> {
    /// Waits for `event` while the user has no command, and enforces its time limits meanwhile.
    /// Returns None if the user must leave this nucleus.
    pub async fn idle<T>(
        &mut self,
        event: impl Future<Output = T>,
        unwanted: impl Fn() -> bool,
    ) -> Option<T> {
        let (nucleus, mut event) = (self.nucleus, pin!(event));
        loop {
            let (user, between_transactions) = (&self.user, self.context.holds.is_empty());
            let outcome = poll_fn(|context| match nucleus.interruption(user, true) {
                Some(response) => Poll::Ready(Err(response)),
                None if between_transactions
                    && (nucleus.mode.get() == Mode::Ending || unwanted()) =>
                {
                    Poll::Ready(Err(Response::NucleusDown))
                }
                None => event.as_mut().poll(context).map(Ok),
            });
            let outcome = outcome.await;
            nucleus.member.meter.enter(Account::USERS);
            self.begins_work = true;
            match outcome {
                Ok(value) => return Some(value),
                Err(Response::NucleusDown) => return None,
                Err(response) => {
                    self.expire(response).await;
                    self.publish_state(State::Idle);
                }
            }
        }
    }

    /// Runs a program's requests. Returns the connection if the user must move to another nucleus.
    async fn serve_connection(&mut self, mut connection: Connection) -> Option<Connection> {
        loop {
            let request = match connection.unanswered.take() {
                Some(request) => request,
                None => match self.idle(connection.requests.recv(), || false).await {
                    Some(request) => request.unwrap_or(Request::Close),
                    None => return Some(connection),
                },
            };
            let reply = self.execute(&request).await;
            if matches!(reply, Err(Response::NucleusDown)) {
                connection.unanswered = Some(request);
                return Some(connection);
            }
            // Nobody is listening if the program has gone, and then its next request is Close.
            connection.replies.try_send(reply).ok();
            if let Request::Close = request {
                return None;
            }
        }
    }

    async fn execute(&mut self, request: &Request) -> Reply<Answer> {
        if !self.is_open() && !matches!(request, Request::Define(_) | Request::Close) {
            self.open().await?;
        }
        let (catalog, mut answer) = (&self.nucleus.cluster.catalog, Answer::default());
        match *request {
            Request::Open => {}
            Request::Define(ref definition) => {
                let reply = self.define_file(definition).await;
                self.unpin();
                reply?;
            }
            Request::Read { file, isn, hold } => {
                self.read(file, isn, hold).await?;
                answer.record = std::mem::take(&mut self.record);
            }
            Request::Next { ref cursor, hold } => {
                answer.isns.extend(self.next(&mut cursor.clone(), hold).await?);
                answer.record = std::mem::take(&mut self.record);
            }
            Request::MultiFetch { ref cursor, most } => {
                answer.records = self.multi_fetch(&mut cursor.clone(), most).await?;
            }
            Request::NextValue(ref cursor) => {
                let mut cursor = cursor.clone();
                answer.value =
                    self.next_value(&mut cursor).await?.map(|count| (cursor.at.key, count));
            }
            Request::Find { file, field, ref key } => {
                answer.isns = self.find(file, field, key.clone()).await?
            }
            Request::Insert { file, ref record } => {
                let values = record.values(&catalog.file(file)?.definition);
                answer.isns.push(self.insert(file, &values).await?);
            }
            Request::Update { file, isn, ref fields, ref values, hold } => {
                let definition = catalog.file(file)?;
                let edit = |(cell, &field)| (field, values.value(cell, definition.kind(field)));
                let edits: Vec<_> = (0..).zip(fields).map(edit).collect();
                self.edit(file, isn, &edits, hold).await?;
            }
            Request::Delete { file, isn } => self.delete(file, isn).await?,
            Request::Release { file, isn } => self.release_record(file, isn).await?,
            Request::Commit => self.commit().await?,
            Request::Backout => self.backout().await?,
            Request::Close => {
                self.back_out().await?;
                self.context.pending = None;
                if self.is_open() {
                    self.close().await.ok();
                }
                self.close_session();
            }
        }
        Ok(answer)
    }
}
