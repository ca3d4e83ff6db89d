//! The tables that rank users, programs and kinds of command by their time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::json;

use super::{Row, file_name, keep_first, row, usage_row};
use crate::cluster::Cluster;
use crate::cluster::user::User;
use crate::data::{Data, FileNo};
use crate::machine::Machine;
use crate::metrics::{Amounts, FileSet};
use crate::user::{MAX_PROGRAMS, ProgramNo, UserNo};

const NAMED_ROWS: usize = 50;
const UNNAMED_ROWS: usize = 5;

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
    rows.collect()
}

/// The tables `top_users` and `files`, for the time since the last call with `consume`.
pub fn users_and_files<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    consume: bool,
) -> (Vec<Row>, Vec<Row>) {
    let users = recent_users(cluster, consume);
    let mut file_users: BTreeMap<FileNo, u64> =
        cluster.catalog.files().map(|file| (file.number, 0)).collect();
    for file in users.values().flat_map(|user| user.files.iter()) {
        file_users.entry(file).and_modify(|users| *users += 1);
    }
    let files = file_users
        .into_iter()
        .map(|(file, users)| row(json!({"file": file_name(cluster, file), "users": users})));

    let busiest = |(_, user): &(UserKey, Recent)| (Reverse(user.amounts.active_ns()), user.latest);
    let (mut top, mut unnamed): (Vec<_>, Vec<_>) =
        users.into_iter().partition(|(key, _)| matches!(key, UserKey::Name(_)));
    keep_first(&mut top, NAMED_ROWS, busiest);
    keep_first(&mut unnamed, UNNAMED_ROWS, busiest);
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

fn recent_users<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    consume: bool,
) -> FxHashMap<UserKey, Recent> {
    let mut users = FxHashMap::<UserKey, Recent>::default();
    let mut add = |user: &Arc<User>| {
        let Some((amounts, files)) = user.usage.recent(consume) else { return };
        let key = user.name.clone().map_or(UserKey::Number(user.number), UserKey::Name);
        let recent = users.entry(key).or_default();
        recent.latest = recent.latest.max((user.number, user.program.get() as ProgramNo));
        recent.amounts += amounts;
        recent.files.merge(files);
    };
    for (_, member) in cluster.members() {
        let mut departed = member.departed.lock();
        departed.iter().for_each(&mut add);
        if consume {
            departed.clear();
        }
        drop(departed);
        member.users.lock().iter().for_each(|(_, user)| add(user));
    }
    users
}
