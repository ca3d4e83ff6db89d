//! Making a database, and bringing one back to its last committed state.

use futures_util::future::try_join_all;

use super::checkpoint::Checkpoint;
use super::disks::{DataSet, Disks};
use super::log::{Commit, read_work};
use super::workspace::{FULL_SPEED, Workspace};
use crate::config::MAX_NUCLEI;
use crate::data::{Change, Data, Definition, File, FileNo, Isn, Record};
use crate::error::Result;
use crate::machine::Machine;
use crate::pool::View;

/// How much a load gathers in memory before it writes.
const LOAD_BYTES: u64 = 32 << 20;

/// Lays out a new database and loads it. Until it returns, the files are no database.
pub async fn create<M: Machine, D: Data>(
    disks: &Disks<M>,
    data: &D,
    definitions: Vec<Definition>,
    records: impl Iterator<Item = (FileNo, Record)>,
) -> Result<()> {
    let mut workspace = Workspace::new(disks, data);
    let mut state = Checkpoint::default();
    workspace.run(|view| data.format(view)).await?;
    for (number, definition) in (0..).zip(definitions) {
        let roots = workspace.run(|view| data.create_file(view, number, &definition)).await?;
        state.files.push(File { number, definition, roots });
        state.top_isns.push(0);
    }
    for (file, record) in records {
        let index = usize::from(file);
        state.top_isns[index] += 1;
        let change = Change { file, isn: state.top_isns[index], before: None, after: Some(record) };
        workspace.run(|view| data.write(view, &state.files[index], &change)).await?;
        if workspace.size_bytes() > LOAD_BYTES {
            disks.write_blocks(data, &mut workspace.take_changed(), FULL_SPEED).await?;
            workspace.trim(LOAD_BYTES / 8);
        }
    }
    disks.write_blocks(data, &mut workspace.take_changed(), FULL_SPEED).await?;
    disks.sync_blocks().await?;
    state.close(disks).await
}

/// What an autorestart did.
#[derive(Clone, Copy, Debug, Default)]
pub struct Recovery {
    pub blocks_restored: usize,
    pub backed_out: usize,
    pub redone: usize,
    pub changes_redone: usize,
}

/// Recovers the database if it was not closed, and writes the checkpoint that a run starts from.
///
/// That checkpoint is the only one, so a restart that is cut short can simply be done again.
pub async fn restart<M: Machine, D: Data>(
    disks: &Disks<M>,
    data: &D,
) -> Result<(Checkpoint, Option<Recovery>)> {
    let (mut state, other_copy) = Checkpoint::read(disks).await?;
    let mut workspace = Workspace::new(disks, data);
    if !state.closed || other_copy.is_some() {
        // A killed process may have left what was just read in the system's cache alone.
        try_join_all(disks.checkpoints.iter().map(DataSet::sync)).await?;
    }
    let mut restored = state.journaled(disks, data).await?;
    if !state.closed {
        disks.write_blocks(data, &mut restored, FULL_SPEED).await?;
        disks.sync_blocks().await?;
    }
    if let Some(index) = other_copy {
        state.write(&disks.checkpoints[index]).await?;
    }
    let recovery = match state.closed {
        true => None,
        false => Some(Recovery {
            blocks_restored: restored.len(),
            ..replay(&mut workspace, &mut state).await?
        }),
    };
    // WORK may hold this epoch and the next. Skipping both makes all of it obsolete.
    state.epoch += 2;
    state.closed = false;
    let mut blocks = workspace.take_changed();
    state.commit(disks, data, &blocks).await?;
    disks.write_blocks(data, &mut blocks, FULL_SPEED).await?;
    state.complete(disks).await?;
    Ok((state, recovery))
}

/// Undoes every transaction that was open at the checkpoint, then redoes every one that committed
/// after it, in memory. A record is held until its commit is durable, so that order is enough.
pub async fn replay<M: Machine, D: Data>(
    workspace: &mut Workspace<'_, M, D>,
    state: &mut Checkpoint,
) -> Result<Recovery> {
    let (data, open) = (workspace.data, std::mem::take(&mut state.open));
    let commits = read_commits(workspace.disks, state).await?;
    let recovery = Recovery {
        backed_out: open.len(),
        redone: commits.len(),
        changes_redone: commits.iter().map(|commit| commit.writes.len()).sum(),
        ..Recovery::default()
    };
    let undo = open.into_iter().flat_map(|changes| changes.into_iter().rev());
    let mut writes: Vec<_> = undo.map(|change| (change.file, change.isn, change.before)).collect();
    writes.extend(commits.into_iter().flat_map(|commit| commit.writes));
    // Only a record's last write matters. Hot records have thousands.
    writes.reverse();
    writes.sort_by_key(|&(file, isn, _)| (file, isn));
    writes.dedup_by_key(|&mut (file, isn, _)| (file, isn));

    let apply = |view: &mut View<_>, (file, isn, after): &(FileNo, Isn, Option<Record>)| {
        let file = &state.files[usize::from(*file)];
        let change = data.change_to(view, file, *isn, after.clone())?;
        data.write(view, file, &change)
    };
    workspace.prefetch(&writes, |view, write| apply(view, write)).await?;
    for write in &writes {
        workspace.run(|view| apply(view, write)).await?;
        let top_isn = &mut state.top_isns[usize::from(write.0)];
        *top_isn = write.1.max(*top_isn);
    }
    Ok(recovery)
}

/// Merges the WORK files of all nuclei.
async fn read_commits<M: Machine>(disks: &Disks<M>, state: &Checkpoint) -> Result<Vec<Commit>> {
    let mut files = Vec::new();
    for nucleus in 0..MAX_NUCLEI {
        for epoch in [state.epoch, state.epoch + 1] {
            let index = (epoch % 2) as usize;
            // A nucleus that started after the checkpoint is not counted in it.
            if (nucleus as u64) < state.work_files || disks.has_log("WORK", nucleus, index) {
                files.push((disks.log("WORK", nucleus, index, false)?, epoch));
            }
        }
    }
    let read = try_join_all(files.iter().map(|(file, epoch)| read_work(file, *epoch))).await?;
    let mut commits: Vec<_> = read.into_iter().flatten().collect();
    commits.sort_unstable_by_key(|commit| commit.sequence);
    Ok(commits)
}
