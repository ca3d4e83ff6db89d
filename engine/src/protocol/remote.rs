//! A program's own user: its commands travel to whichever nucleus serves it, one at a time.

use async_channel::{Receiver, Sender};

use crate::data::{Cursor, Definition, FieldNo, FileNo, Isn, Key, Record};
use crate::response::{Reply, Response};
use crate::user::UserNo;

/// A command. Its fields must exist and have the right kinds, and cursors must be on descriptors.
#[derive(Clone, Debug)]
pub enum Request {
    Open,
    Read {
        file: FileNo,
        isn: Isn,
        hold: bool,
    },
    Next {
        cursor: Cursor,
        hold: bool,
    },
    /// L3 with multi-fetch: the next `most` records in one command.
    MultiFetch {
        cursor: Cursor,
        most: usize,
    },
    NextValue(Cursor),
    Find {
        file: FileNo,
        field: FieldNo,
        key: Key,
    },
    Insert {
        file: FileNo,
        record: Record,
    },
    /// `values` has a cell for each of `fields`.
    Update {
        file: FileNo,
        isn: Isn,
        fields: Vec<FieldNo>,
        values: Record,
        hold: bool,
    },
    Delete {
        file: FileNo,
        isn: Isn,
    },
    Release {
        file: FileNo,
        isn: Isn,
    },
    Commit,
    Backout,
    /// Backs out what is open, and ends the session.
    Close,
    Define(Definition),
}

/// What a command returns. Each fills the parts that it has.
#[derive(Debug, Default)]
pub struct Answer {
    /// The records found or inserted.
    pub isns: Vec<Isn>,
    pub record: Record,
    /// The records of a multi-fetch, with their ISNs.
    pub records: Vec<(Isn, Record)>,
    /// A descriptor value, and how many records have it.
    pub value: Option<(Key, u64)>,
}

/// The nucleus's end of a user's channel.
pub struct Connection {
    pub requests: Receiver<Request>,
    pub replies: Sender<Reply<Answer>>,
    /// A request that a stopping nucleus received but could not run. The next nucleus runs it.
    pub unanswered: Option<Request>,
}

/// The program's end of a user's channel. Dropping it closes the session.
pub struct Remote {
    pub number: UserNo,
    requests: Sender<Request>,
    replies: Receiver<Reply<Answer>>,
}

impl Remote {
    pub(crate) fn new(number: UserNo) -> (Self, Connection) {
        let (requests, replies) = (async_channel::bounded(1), async_channel::bounded(1));
        let connection = Connection { requests: requests.1, replies: replies.0, unanswered: None };
        (Self { number, requests: requests.0, replies: replies.1 }, connection)
    }

    /// The future must be run to its end, or the next call would get this one's reply.
    pub async fn call(&mut self, request: Request) -> Reply<Answer> {
        self.requests.send(request).await.map_err(|_| Response::NucleusDown)?;
        self.replies.recv().await.map_err(|_| Response::NucleusDown)?
    }
}
