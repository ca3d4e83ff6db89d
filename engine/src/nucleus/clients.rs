//! A user's stay on a nucleus, and the requests of one that is a program on a line.

use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;

use super::Nucleus;
use super::session::Session;
use crate::cluster::roster::Mode;
use crate::cluster::user::Seat;
use crate::commands::Commands;
use crate::data::Data;
use crate::machine::{Account, Machine};
use crate::metrics::State;
use crate::remote::{Answer, Line, Request};
use crate::response::{Reply, Response};

/// Serves a user until it is done, or must move to another nucleus.
pub async fn serve<'a, M: Machine, D: Data>(nucleus: &'a Nucleus<'a, M, D>, mut seat: Seat) {
    let (line, waker) = (seat.line.take(), poll_fn(|it| Poll::Ready(it.waker().clone())).await);
    let mut session = Session::new(nucleus, seat, waker);
    if session.seat.open {
        session.set_open(true);
        session.user.last_reply_ns.set(nucleus.scheduler.now_ns());
        session.show(State::Idle);
    }
    if !session.seat.holds.is_empty() && nucleus.mode.get() != Mode::Cancelled {
        session.expire(Response::NucleusFailed).await;
        session.show(State::Idle);
    }
    let is_terminal = line.is_none();
    let line = match line {
        Some(line) => Box::pin(session.serve_line(line)).await,
        None => {
            session.serve_terminal().await;
            None
        }
    };
    match nucleus.mode.get() {
        _ if session.seat.holds.is_empty() => {}
        Mode::Cancelled => session.seat.pending = Some(Response::NucleusFailed),
        _ => session.expire(Response::SessionStopped).await,
    }
    let seat = Seat { open: session.is_open() && !is_terminal, line, ..session.into_seat() };
    // A terminal moves as itself only to be told that its transaction is gone. Any other goes back
    // to the roster, which hands it out again if it is wanted.
    let displaced = seat.pending.is_some() && nucleus.mode.get() != Mode::Active;
    let mut roster = nucleus.cluster.roster.lock();
    if seat.line.is_some() || (is_terminal && displaced) {
        roster.place(seat);
    } else if is_terminal {
        roster.return_terminal(seat.number);
    }
    drop(roster);
    nucleus.cluster.news.notify(usize::MAX);
}

impl<M: Machine, D: Data> Session<'_, M, D> {
    /// Waits for the user's next move, enforcing its time limits meanwhile. None if it must leave.
    pub async fn idle<T>(
        &mut self,
        event: impl Future<Output = T>,
        unwanted: impl Fn() -> bool,
    ) -> Option<T> {
        let (nucleus, mut event) = (self.nucleus, pin!(event));
        loop {
            let (user, between_transactions) = (&self.user, self.seat.holds.is_empty());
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
            self.fresh = true;
            match outcome {
                Ok(value) => return Some(value),
                Err(Response::NucleusDown) => return None,
                Err(response) => {
                    self.expire(response).await;
                    self.show(State::Idle);
                }
            }
        }
    }

    /// Returns the line if the program behind it is still there.
    async fn serve_line(&mut self, mut line: Line) -> Option<Line> {
        loop {
            let request = match line.unanswered.take() {
                Some(request) => request,
                None => match self.idle(line.requests.recv(), || false).await {
                    Some(request) => request.unwrap_or(Request::Close),
                    None => return Some(line),
                },
            };
            let reply = self.execute(&request).await;
            if matches!(reply, Err(Response::NucleusDown)) {
                line.unanswered = Some(request);
                return Some(line);
            }
            // Nobody is listening if the program has gone, and then its next request is Close.
            line.replies.try_send(reply).ok();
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
                self.seat.pending = None;
                if self.is_open() {
                    self.close().await.ok();
                }
                self.close_session();
            }
        }
        Ok(answer)
    }
}
