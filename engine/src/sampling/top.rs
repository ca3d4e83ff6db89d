//! The tables that rank users, programs and kinds of command by their time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde_json::json;

use super::{Row, add, arrivals, file_name, keep_first, row, usage_row};
use crate::cluster::Cluster;
use crate::cluster::user::User;
use crate::data::Data;
use crate::machine::Machine;
use crate::metrics::{Amounts, FileSet};
use crate::user::{MAX_PROGRAMS, ProgramNo, UserNo};

const NAMED_ROWS: usize = 50;
const UNNAMED_ROWS: usize = 5;
/// The less busy users are weeded out whenever there are this many, so the list stays in the cache.
const CANDIDATES: usize = 256;

/// Sessions with the same name count as one user.
#[derive(PartialEq, Eq, Hash)]
enum UserKey {
    Name(Arc<str>),
    Number(UserNo),
}

#[derive(Default)]
struct Recent {
    /// The number and the program of the latest session.
    latest: (UserNo, ProgramNo),
    amounts: Amounts,
    files: FileSet,
}

/// A command that has only waited so far has a row too.
pub fn commands<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let mut totals = BTreeMap::<_, Amounts>::new();
    for (code, file, it) in cluster.members().flat_map(|(_, it)| it.counters.by_command()) {
        *totals.entry((code, file)).or_default() += it.usage.amounts();
    }
    totals.retain(|_, amounts| *amounts != Amounts::default());
    let rows = totals.into_iter().map(|((code, file), amounts)| {
        let mut columns = usage_row(amounts);
        columns.extend(row(json!({"command": code, "file": file_name(cluster, file)})));
        columns
    });
    rows.collect()
}

pub fn programs<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let rows = (0..MAX_PROGRAMS).filter_map(|number| {
        let mut amounts = Amounts::default();
        cluster.members().for_each(|(_, it)| amounts += it.counters.programs[number].amounts());
        (amounts != Amounts::default()).then(|| {
            let mut columns = usage_row(amounts);
            columns.insert("program".into(), cluster.programs.name(number as ProgramNo).into());
            columns
        })
    });
    // A transaction has no program until a user starts it.
    let mut backlog = usage_row(Amounts::default());
    let backlogs = cluster.members().map(|(_, member)| &member.backlog);
    for each in backlogs.chain([&cluster.shared_queue.backlog]) {
        add(&mut backlog, &arrivals::waits(&each.lock()));
    }
    backlog.insert("program".into(), "(backlog)".into());
    rows.chain(Some(backlog).filter(|it| it["active_us"] != 0)).collect()
}

/// The tables `top_users` and `files`, for the time since the last call with `consume`.
pub fn users_and_files<'a, M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    present: impl Iterator<Item = &'a User>,
    consume: bool,
) -> (Vec<Row>, Vec<Row>) {
    let busiest = |(_, user): &(UserKey, Recent)| (Reverse(user.amounts.active_ns()), user.latest);
    let (mut top, mut unnamed, mut file_users) = (Vec::new(), Vec::new(), [0u64; 256]);
    each_recent_user(cluster, present, consume, |key, user| {
        user.files.iter().for_each(|file| file_users[usize::from(file)] += 1);
        let (kept, most) = match key {
            UserKey::Name(_) => (&mut top, NAMED_ROWS),
            UserKey::Number(_) => (&mut unnamed, UNNAMED_ROWS),
        };
        kept.push((key, user));
        if kept.len() == CANDIDATES {
            keep_first(kept, most, busiest);
        }
    });
    keep_first(&mut top, NAMED_ROWS, busiest);
    keep_first(&mut unnamed, UNNAMED_ROWS, busiest);
    let files = cluster.catalog.files().map(|file| {
        row(json!({"file": file.definition.name, "users": file_users[usize::from(file.number)]}))
    });
    top.append(&mut unnamed);
    top.sort_by_key(busiest);
    let rows = top.into_iter().map(|(key, Recent { latest: (user, program), amounts, files })| {
        let files: Vec<_> = files.iter().map(|file| file_name(cluster, file)).collect();
        let mut columns = usage_row(amounts);
        columns.extend(row(json!({
            "user": user,
            "name": if let UserKey::Name(name) = &key { name } else { "" },
            "program": cluster.programs.name(program),
            "files": files.join(", "),
        })));
        columns
    });
    (rows.collect(), files.collect())
}

/// Passes on each user that has done something. Only those who may have had several sessions, by
/// their name or because one has ended, are gathered first.
fn each_recent_user<'a, M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    present: impl Iterator<Item = &'a User>,
    consume: bool,
    mut visit: impl FnMut(UserKey, Recent),
) {
    let mut departed = Vec::new();
    for (_, member) in cluster.members() {
        let mut own = member.departed.lock();
        departed.append(&mut if consume { std::mem::take(&mut *own) } else { own.clone() });
    }
    let mut gathered = FxHashMap::<UserKey, Recent>::default();
    let mut add = |user: &User, has_left: bool| {
        let Some((amounts, files)) = user.usage.recent(consume) else { return };
        let latest = (user.number, user.program.get() as ProgramNo);
        let key = user.name.clone().map_or(UserKey::Number(user.number), UserKey::Name);
        if !has_left && user.name.is_none() && !gathered.contains_key(&key) {
            return visit(key, Recent { latest, amounts, files });
        }
        let recent = gathered.entry(key).or_default();
        recent.latest = recent.latest.max(latest);
        recent.amounts += amounts;
        recent.files.merge(files);
    };
    departed.iter().for_each(|user| add(user, true));
    // A user who left a moment ago is in both lists.
    let seen: FxHashSet<_> = departed.iter().map(Arc::as_ptr).collect();
    present.filter(|&user| !seen.contains(&std::ptr::from_ref(user))).for_each(|it| add(it, false));
    gathered.into_iter().for_each(|(key, recent)| visit(key, recent));
}
