//! A database profile: the sizes of its files and the transactions on them. The built-in profiles
//! explain each value.

use std::collections::BTreeMap;
use std::num::{NonZeroU16, NonZeroU64};

use serde::Deserialize;

use crate::config::Mix;
use crate::data::{FileNo, MAX_FILES};
use crate::error::{Error, Result};
use crate::quantity::{Amount, Positive};

const MOST_VOLUMES: u16 = 4096;
const MOST_RECORDS: u64 = 1 << 48;
const MOST_COMMANDS_A_STEP: u32 = 10_000;
const MOST_INDEX_CHANGES: f64 = 16.0;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Profile {
    pub layout: Layout,
    pub files: BTreeMap<String, FileSize>,
    pub transactions: BTreeMap<String, TransactionProfile>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Layout {
    pub asso_volumes: NonZeroU16,
    pub data_volumes: NonZeroU16,
    pub upper_index_levels: u8,
    #[serde(default)]
    pub index_changes: Amount,
    #[serde(default = "usual_image_bytes")]
    pub image_bytes: u16,
}

fn usual_image_bytes() -> u16 {
    200
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct FileSize {
    pub records: NonZeroU64,
    pub data_gb: Positive,
    pub index_gb: Positive,
    pub skew: Positive,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct TransactionProfile {
    pub shares: BTreeMap<Mix, Amount>,
    pub steps: Vec<StepProfile>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct StepProfile {
    #[serde(rename = "do")]
    pub verb: Verb,
    pub file: String,
    #[serde(default = "once")]
    pub places: [u16; 2],
    #[serde(default = "once")]
    pub records: [u16; 2],
}

fn once() -> [u16; 2] {
    [1, 1]
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Values,
    Read,
    Update,
    Insert,
}

impl Profile {
    /// Refuses what the types let through, in a message that starts with the key.
    pub fn check(&self) -> Result<()> {
        let refuse = |key: &str, problem: &str| Err(Error::Input(format!("{key}: {problem}")));
        if self.layout.asso_volumes.max(self.layout.data_volumes).get() > MOST_VOLUMES {
            return refuse("layout", &format!("a container has at most {MOST_VOLUMES} volumes"));
        }
        if *self.layout.index_changes > MOST_INDEX_CHANGES {
            return refuse("layout.index_changes", &format!("at most {MOST_INDEX_CHANGES}"));
        }
        if !(1..=MAX_FILES).contains(&self.files.len()) {
            return refuse("files", &format!("a database has 1 to {MAX_FILES} files"));
        }
        if let Some((name, _)) = self.files.iter().find(|(_, it)| it.records.get() > MOST_RECORDS) {
            return refuse(&format!("files.{name}.records"), &format!("at most {MOST_RECORDS}"));
        }
        for (name, TransactionProfile { shares, steps }) in &self.transactions {
            if let Some(mix) = shares.keys().find(|&&mix| mix != mix.shares_of()) {
                let problem = format!("{mix} takes the shares of {}", mix.shares_of());
                return refuse(&format!("transactions.{name}.shares"), &problem);
            }
            let key = format!("transactions.{name}.steps");
            if steps.iter().all(|step| step.verb == Verb::Insert) {
                return refuse(&key, "a transaction needs a step that reads");
            }
            for StepProfile { file, places, records, .. } in steps {
                if !self.files.contains_key(file) {
                    return refuse(&key, &format!("there is no file {file:?}"));
                }
                if [places, records].iter().any(|[least, most]| *least == 0 || least > most) {
                    return refuse(&key, "give places and records as [least, most], from 1 up");
                }
                if u32::from(places[1]) * u32::from(records[1]) > MOST_COMMANDS_A_STEP {
                    return refuse(
                        &key,
                        &format!("a step takes at most {MOST_COMMANDS_A_STEP} records"),
                    );
                }
            }
        }
        Ok(())
    }
}

pub struct ScriptStep {
    pub verb: Verb,
    pub file: FileNo,
    pub places: [u16; 2],
    pub records: [u16; 2],
}

/// A transaction of a profile, with its files looked up.
pub struct Script {
    pub name: String,
    pub shares: [f64; Mix::ALL.len()],
    pub steps: Vec<ScriptStep>,
}

impl Script {
    pub fn new(name: &str, transaction: &TransactionProfile, profile: &Profile) -> Self {
        let share = |mix: Mix| transaction.shares.get(&mix.shares_of()).map_or(0.0, |it| **it);
        let steps = transaction.steps.iter().map(|step| ScriptStep {
            verb: step.verb,
            file: profile.files.keys().take_while(|name| **name != step.file).count() as FileNo,
            places: step.places,
            records: step.records,
        });
        Self { name: name.into(), shares: Mix::ALL.map(share), steps: steps.collect() }
    }
}
