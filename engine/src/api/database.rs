//! The engine on this computer, with real records in a folder.

use std::ops::Deref;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::sync::Arc;

use futures_lite::future::block_on;
use parking_lot::Mutex;

use super::engine::Engine;
use crate::audit::{Findings, audit};
use crate::block::{BlockId, Device};
use crate::config::Config;
use crate::data::records::Records;
use crate::error::{Error, Result};
use crate::machine::Machine;
use crate::machine::host::Host;
use crate::metrics::messages::MessageKind;
use crate::storage::disks::Disks;
use crate::storage::folder::{FORMAT, Folder, Label, no_database, read_label};
use crate::storage::restart;
use crate::workload::invariants::Invariants;
use crate::workload::{population, schema};

pub struct Database {
    engine: Engine<Host, Records>,
    folder: Mutex<Option<Folder>>,
    pub label: Label,
}

impl Database {
    /// With `create`, an empty or absent folder gets a new database, which has the order-entry
    /// files if the settings have a workload.
    pub fn open(path: &Path, mut config: Config, create: bool, seed: u64) -> Result<Self> {
        config.check()?;
        let folder = Folder::lock(path, create)?;
        let host = Arc::new(Host::new(path));
        let label = match read_label(path)? {
            Some(label) => label,
            None if create => {
                let warehouses = config.workload.map(|workload| workload.warehouses);
                let label = Label { format: FORMAT, device: config.device, warehouses };
                folder.create(label, || block_on(load(&host, label, seed)))?;
                label
            }
            None => return Err(no_database(path)),
        };
        fit(&mut config, label)?;
        let data = Records::new(Device::new(label.device)?);
        let engine = block_on(Engine::open(host, data, config, seed))?;
        let database = Self { engine, folder: Some(folder).into(), label };
        let reads = match database.has_direct_io() {
            true => "direct I/O",
            false => "no direct I/O, so the operating system may serve reads from its cache",
        };
        let text = format!("Database open: DEVICE={}, {reads}", label.device);
        database.cluster().emit(MessageKind::OPENED, None, text);
        Ok(database)
    }

    pub fn has_direct_io(&self) -> bool {
        Host::is_direct(&self.cluster().disks.volume(BlockId::data(1)).file)
    }

    pub fn configure(&self, mut config: Config) -> Result<()> {
        fit(&mut config, self.label)?;
        self.engine.configure(config)
    }

    /// Ends the engine and frees the folder.
    pub fn close(&self) -> Result<()> {
        let closed = block_on(self.engine.close());
        self.cluster().machine.switch_off();
        self.folder.lock().take();
        closed
    }
}

impl Deref for Database {
    type Target = Engine<Host, Records>;

    fn deref(&self) -> &Self::Target {
        &self.engine
    }
}

impl Drop for Database {
    fn drop(&mut self) {
        self.close().ok();
    }
}

/// Takes the number of warehouses from the database, whatever the settings say.
fn fit(config: &mut Config, label: Label) -> Result<()> {
    let Some(workload) = &mut config.workload else { return Ok(()) };
    let problem = "this database has no order-entry files, so the built-in users cannot work on it; \
        open it from its own program, or name a new folder";
    workload.warehouses = label.warehouses.ok_or_else(|| Error::Input(problem.into()))?;
    Ok(())
}

/// Makes a new database on any machine.
pub async fn load<M: Machine>(machine: &Arc<M>, label: Label, seed: u64) -> Result<()> {
    let device = Device::new(label.device)?;
    let (disks, data) = (Disks::open(Arc::clone(machine), device, true)?, Records::new(device));
    let definitions = label.warehouses.map(|_| schema::definitions()).unwrap_or_default();
    let records = label.warehouses.into_iter().flat_map(|count| population::records(count, seed));
    restart::create(&disks, &data, definitions, records).await
}

/// Checks the database in a folder.
pub fn verify(path: &Path) -> Result<Findings> {
    let _folder = Folder::lock(path, false)?;
    let label = read_label(path)?.ok_or_else(|| no_database(path))?;
    let check = || block_on(check(&Arc::new(Host::new(path)), label));
    let findings = catch_unwind(AssertUnwindSafe(check))
        .unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
    findings
        .or_else(|error| Ok(Findings { problems: vec![error.to_string()], ..Findings::default() }))
}

/// Checks the database on any machine, with the order-entry invariants if it has those files.
pub async fn check<M: Machine>(machine: &Arc<M>, label: Label) -> Result<Findings> {
    let device = Device::new(label.device)?;
    let disks = Disks::open(Arc::clone(machine), device, false)?;
    let mut invariants = Invariants::default();
    let visit = |file: &crate::data::File, _, record: &_| {
        if label.warehouses.is_some() {
            invariants.add(file.number, record);
        }
    };
    let mut findings = audit(&disks, &Records::new(device), visit).await;
    if findings.problems.is_empty() {
        findings.problems.extend(invariants.problems());
    }
    Ok(findings)
}
