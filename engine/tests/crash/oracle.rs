//! What the database should hold, kept in a plain map.

use std::collections::BTreeMap;

use nucmon_engine::data::{Isn, Record};

pub type Records = BTreeMap<Isn, Record>;
/// None deletes.
pub type Writes = BTreeMap<Isn, Option<Record>>;

#[derive(Default)]
pub struct Oracle {
    pub committed: Records,
    /// Transactions whose ET was sent and never answered, in the order sent.
    in_doubt: BTreeMap<u64, Writes>,
    sent: u64,
}

impl Oracle {
    pub fn sending(&mut self, writes: Writes) -> u64 {
        self.sent += 1;
        self.in_doubt.insert(self.sent, writes);
        self.sent
    }

    pub fn answered(&mut self, ticket: u64, committed: bool) {
        let writes = self.in_doubt.remove(&ticket).unwrap();
        if committed {
            apply(&mut self.committed, &writes);
        }
    }

    /// Accepts what a restart found if some of the transactions in doubt, each whole, explain it.
    /// Returns how many of them it takes.
    pub fn settle(&mut self, found: Records) -> Result<u32, String> {
        let in_doubt: Vec<_> = std::mem::take(&mut self.in_doubt).into_values().collect();
        let explains = |subset: &u32| {
            let mut records = self.committed.clone();
            let chosen = in_doubt.iter().enumerate().filter(|(bit, _)| subset >> bit & 1 == 1);
            chosen.for_each(|(_, writes)| apply(&mut records, writes));
            records == found
        };
        let Some(subset) = (0..1 << in_doubt.len()).find(explains) else {
            let isns = self.committed.keys().chain(found.keys());
            let wrong: Vec<_> = isns.filter(|it| self.committed.get(it) != found.get(it)).collect();
            return Err(format!("ISNs {wrong:?} are not as they were committed"));
        };
        self.committed = found;
        Ok(subset.count_ones())
    }
}

fn apply(records: &mut Records, writes: &Writes) {
    for (&isn, record) in writes {
        match record {
            Some(record) => records.insert(isn, record.clone()),
            None => records.remove(&isn),
        };
    }
}
