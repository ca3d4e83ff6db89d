//! Checks a database at rest, without changing it: checksums, then every structure against the
//! others.

use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::block::{BlockId, Rabn};
use crate::data::records::data_blocks::{self, Address};
use crate::data::records::page::{Page, Role};
use crate::data::records::{CONTROL, CONVERTER, Records, index_root, node, owner, space};
use crate::data::{Cursor, Data, FieldNo, File, Index, Isn, Key, Record};
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::storage::checkpoint::Checkpoint;
use crate::storage::disks::Disks;
use crate::storage::restart::replay;
use crate::storage::workspace::Workspace;

const MEMORY_BYTES: u64 = 64 << 20;
const SCAN_BLOCKS: usize = 256;

#[derive(Debug, Default, Serialize)]
pub struct Findings {
    pub blocks: u64,
    pub records: u64,
    pub index_entries: u64,
    /// The database was not closed. It was checked as an autorestart would leave it.
    pub recovery_pending: bool,
    pub problems: Vec<String>,
}

/// Passes every record that it can reach to `visit`.
pub async fn audit<M: Machine>(
    disks: &Disks<M>,
    data: &Records,
    visit: impl FnMut(&File, Isn, &Record),
) -> Findings {
    let workspace = Workspace::new(disks, data);
    let mut audit =
        Audit { workspace, findings: Findings::default(), reached: FxHashSet::default(), visit };
    if let Err(error) = audit.run().await {
        audit.findings.problems.push(error.to_string());
    }
    audit.findings
}

struct Audit<'a, M: Machine, V> {
    workspace: Workspace<'a, M, Records>,
    findings: Findings,
    /// The ASSO blocks to which a reference has been found.
    reached: FxHashSet<Rabn>,
    visit: V,
}

impl<M: Machine, V: FnMut(&File, Isn, &Record)> Audit<'_, M, V> {
    async fn run(&mut self) -> Result<()> {
        let (disks, data) = (self.workspace.disks, self.workspace.data);
        let (mut state, other_copy) = Checkpoint::read(disks).await?;
        // A copy that a crash tore looks like a damaged one, and the next start mends either.
        self.findings.recovery_pending = !state.closed || other_copy.is_some();
        if !state.closed {
            for (block, page) in state.journaled(disks, data).await? {
                self.workspace.put(block, page);
            }
            replay(&mut self.workspace, &mut state).await?;
        }
        let control = self.reach(space::CONTROL.rabn(), Role::Control, 0).await?;
        let (asso_top, data_top) = (control.u32(space::ASSO_TOP), control.u32(space::DATA_TOP));
        self.scan((1..=asso_top).map(BlockId::asso).collect()).await?;
        let stored = self.scan((1..=data_top).map(BlockId::data).collect()).await?;
        if !self.findings.problems.is_empty() {
            return Ok(());
        }
        for file in &state.files {
            self.file(file, state.top_isns[usize::from(file.number)]).await?;
        }
        if stored != self.findings.records {
            let found = self.findings.records;
            self.problem(format!(
                "DATA holds {stored} records, but the address converters know {found}"
            ));
        }
        let mut free = control.link();
        while free != 0 {
            free = self.reach(free, Role::Free, 0).await?.link();
        }
        for rabn in (1..=asso_top).filter(|rabn| !self.reached.contains(rabn)) {
            self.findings
                .problems
                .push(format!("{} is neither in use nor free", BlockId::asso(rabn)));
        }
        Ok(())
    }

    /// Checks the checksums of neighbouring blocks, and returns how many records they hold.
    async fn scan(&mut self, blocks: Vec<BlockId>) -> Result<u64> {
        let (disks, data, mut records) = (self.workspace.disks, self.workspace.data, 0);
        for run in blocks.chunks(SCAN_BLOCKS) {
            let (offset, slot_bytes) = (disks.offset(run[0]), disks.device.slot_bytes(run[0]));
            let bytes = disks.volume(run[0]).read(offset, run.len() * slot_bytes).await?;
            for (&block, slot) in run.iter().zip(bytes.chunks(slot_bytes)) {
                let page = match self.workspace.is_changed(block) {
                    true => Some(self.page(block).await?),
                    false => data.decode(block, slot).map(|(page, _)| page),
                };
                match page {
                    Some(page) if page.is(Role::Records, page.owner()) => {
                        records += (0..page.count())
                            .filter_map(|it| data_blocks::record(&page, it))
                            .count();
                    }
                    Some(_) => {}
                    None => self.problem(format!("{block} is damaged: its checksum is wrong")),
                }
                self.findings.blocks += 1;
            }
        }
        Ok(records as u64)
    }

    async fn file(&mut self, file: &File, top_isn: Isn) -> Result<()> {
        let (owner, records_before) = (owner(file.number, 0), self.findings.records);
        self.reach(file.roots[CONTROL], Role::Control, owner).await?;
        let mut pending = vec![(0, file.roots[CONVERTER])];
        while let Some((first, rabn)) = pending.pop() {
            let page = self.reach(rabn, Role::Converter, owner).await?;
            let elements = self.workspace.data.converter.elements(&page, first);
            if page.level() > 0 {
                pending.extend(elements.into_iter().rev().map(|(isn, child)| (isn, child.rabn)));
                continue;
            }
            for (isn, address) in elements {
                if isn > top_isn {
                    self.problem(format!(
                        "{} has ISN {isn}, above the file's highest",
                        BlockId::asso(rabn)
                    ));
                }
                self.record(file, isn, address).await?;
            }
        }
        let records = self.findings.records - records_before;
        for (field, definition) in file.definition.descriptors() {
            let entries = self.index(file, field, definition.index == Index::Unique).await?;
            if entries != records {
                let (root, name) = (BlockId::asso(index_root(file, field)), &definition.name);
                self.problem(format!(
                    "the index of {name:?} at {root} has {entries} entries for {records} records"
                ));
            }
        }
        Ok(())
    }

    /// A record must be where the converter says, and be found through each of its descriptors.
    async fn record(&mut self, file: &File, isn: Isn, address: Address) -> Result<()> {
        let (data, name, block) = (self.workspace.data, &file.definition.name, address.block());
        let (page, mut record) = (self.page(block).await?, Record::default());
        let ours = page.is(Role::Records, owner(file.number, 0));
        match ours.then(|| data_blocks::record(&page, address.slot)).flatten() {
            Some((stored, bytes)) if stored == isn => record.load(bytes),
            _ => {
                self.problem(format!("{block} lacks ISN {isn} of file {name:?}"));
                return Ok(());
            }
        }
        self.findings.records += 1;
        (self.visit)(file, isn, &record);
        for (field, definition) in file.definition.descriptors() {
            let mut cursor = Cursor::equal(file.number, field, record.key(field, definition.kind));
            cursor.at.isn = isn - 1;
            let entry = self.workspace.run(|view| data.next(view, file, &cursor)).await?;
            if !entry.as_ref().is_some_and(|entry| entry.isn == isn && cursor.covers(entry)) {
                let leaf =
                    BlockId::asso(entry.map_or(index_root(file, field), |entry| entry.hint.leaf));
                let field = &definition.name;
                self.problem(format!("ISN {isn} of file {name:?} in {block} is missing from the index of {field:?}, near {leaf}"));
            }
        }
        Ok(())
    }

    /// Checks the order of an inverted list, and returns its number of entries.
    async fn index(&mut self, file: &File, field: FieldNo, unique: bool) -> Result<u64> {
        let (mut pending, mut entries) = (vec![index_root(file, field)], 0);
        let mut previous: Option<(Key, Isn)> = None;
        while let Some(rabn) = pending.pop() {
            let page = self.reach(rabn, Role::Index, owner(file.number, field)).await?;
            if page.level() > 0 {
                pending.extend(node::entries(&page).iter().rev().map(|entry| entry.target.rabn));
                continue;
            }
            for stored in node::entries(&page) {
                let entry = (stored.key, stored.isn);
                if previous.as_ref().is_some_and(|it| *it >= entry || (unique && it.0 == entry.0)) {
                    self.problem(format!(
                        "{} has ISN {} out of order, or under a duplicate of a unique value",
                        BlockId::asso(rabn),
                        stored.isn
                    ));
                }
                previous = Some(entry);
                entries += 1;
            }
        }
        self.findings.index_entries += entries;
        Ok(entries)
    }

    /// Reads an ASSO block that must be referenced exactly once and have this role. Otherwise the
    /// audit stops, because what the block points to cannot be trusted.
    async fn reach(&mut self, rabn: Rabn, role: Role, owner: u16) -> Result<Page> {
        let block = BlockId::asso(rabn);
        let page = self.page(block).await?;
        if self.reached.insert(rabn) && page.is(role, owner) {
            return Ok(page);
        }
        Err(Error::Failure(format!("{block} is not the {role:?} block that is expected there")))
    }

    async fn page(&mut self, block: BlockId) -> Result<Page> {
        self.workspace.trim(MEMORY_BYTES);
        self.workspace.run(|view| view.read(block).cloned()).await
    }

    fn problem(&mut self, text: String) {
        self.findings.problems.push(text);
    }
}
