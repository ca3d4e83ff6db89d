//! How a modelled machine is set up: the `machine.*` settings, most of which may change as it runs.

use std::num::NonZeroU16;

use serde::de::IntoDeserializer;
use serde::{Deserialize, Deserializer};

use crate::quantity::Positive;

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Setup {
    pub systems: NonZeroU16,
    /// The processors and the real storage of each system.
    pub cps: NonZeroU16,
    pub storage_bytes: u64,
    pub zhpf: bool,
    /// Channels that only WORK and PLOG use. With 0 they share the others. It cannot change.
    #[serde(default)]
    pub log_channels: u16,
    pub pages: Pages,
    pub paging: PagingDevice,
    /// None if the users are on their nucleus's own system.
    #[serde(deserialize_with = "unless_local")]
    pub line: Option<LineKind>,
    pub duplex: Duplex,
    pub cf: Facility,
    pub raid: Raid,
    pub cluster: Sharing,
    /// Multiplies the profile's own.
    pub speed: Positive,
    pub governor: Option<Knee>,
}

impl Setup {
    pub fn processors(&self) -> usize {
        usize::from(self.systems.get()) * usize::from(self.cps.get())
    }
}

fn unless_local<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<LineKind>, D::Error> {
    let name = String::deserialize(deserializer)?;
    (name != "local").then(|| LineKind::deserialize(name.into_deserializer())).transpose()
}

/// How a governed machine limits interactive work. The shares are of all its processors.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Knee {
    pub knee_pct: Positive,
    /// Where interactive work and the charge for it together take the whole machine.
    pub maximum_pct: Positive,
    /// Work past the knee waits, instead of being charged for.
    pub holds_back: bool,
    /// QDYNPTYADJ.
    pub adjusts_priorities: bool,
    /// On a dedicated server, the rating for all work but the favoured kind.
    pub other_rating_pct: Option<Positive>,
}

/// CLUSTER, which says where the shared cache and the locks are.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Sharing {
    No,
    Local,
    Sysplex,
}

#[derive(Clone, Copy, Debug, Deserialize)]
pub enum Pages {
    #[serde(rename = "4k")]
    Small,
    #[serde(rename = "1m")]
    Large,
    #[serde(rename = "1m-fixed")]
    LargeFixed,
    #[serde(rename = "2g-fixed")]
    HugeFixed,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum PagingDevice {
    Disk,
    Flash,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LineKind {
    Ctca,
    #[serde(rename = "fctc-622")]
    Fctc622,
    #[serde(rename = "fctc-631")]
    Fctc631,
    Tcpip,
    Xcf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Duplex {
    None,
    Cache,
    Lock,
    Both,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Facility {
    Internal,
    Remote,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Raid {
    None,
    Mirror,
    #[serde(rename = "raid5")]
    Parity,
    /// The same with one arm of each array failed.
    #[serde(rename = "raid5-exposed")]
    Exposed,
}
