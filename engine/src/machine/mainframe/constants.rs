//! A machine profile's constants. The profile of the zEC12 explains each.
//!
//! A profile may leave out those that have a default, which turns their mechanism off.

use std::num::NonZeroU16;

use serde::Deserialize;

use super::setup::{Facility, LineKind, Pages, PagingDevice};
use crate::quantity::{Amount, Positive};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Constants {
    pub processor: Processor,
    pub io: Io,
    pub shared_memory: SharedMemory,
    pub coupling: Coupling,
    pub paging: Paging,
    pub lines: Lines,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Processor {
    pub speed: Positive,
    pub command_us: Positive,
    pub queue_scan_ns: Amount,
    pub update_us: Amount,
    #[serde(default)]
    pub log_us: Amount,
    pub wake_us: Amount,
    pub copy_ns_per_kb: Amount,
    pub interference_pct: Amount,
    #[serde(default)]
    pub sharing_pct: Amount,
    pub user_us: Amount,
    pub interactive_job_ms: Amount,
    pub batch_job_ms: Amount,
    pub heavy_job_ms: Amount,
    pub tick_us: Positive,
    pub slice_ms: Positive,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Io {
    pub start_us: Amount,
    pub zhpf_start_us: Amount,
    #[serde(default = "one")]
    pub chained_writes: NonZeroU16,
    pub interrupt_us: Amount,
    pub channels: NonZeroU16,
    pub connect_us: Amount,
    pub zhpf_connect_us: Amount,
    pub channel_mb_per_s: Positive,
    pub read_processors: NonZeroU16,
    pub read_us: Amount,
    pub write_us: Amount,
    #[serde(default)]
    pub write_work_us: Amount,
    #[serde(default)]
    pub destage_work_us: Amount,
    pub volume_paths: NonZeroU16,
    pub volume_writes: NonZeroU16,
    pub cache_gb: Amount,
    pub arms: NonZeroU16,
    pub arm_us: Amount,
    pub destage_us: Amount,
    pub log_destage_us: Amount,
    pub destages_per_arm: Option<Positive>,
    #[serde(default)]
    pub keeps_room_for_logs: bool,
    pub backlog_ms: Amount,
}

fn one() -> NonZeroU16 {
    NonZeroU16::MIN
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SharedMemory {
    pub access_us: Amount,
    pub lock_us: Amount,
    pub pages_us: ByPages,
    pub latch_ns: Option<ByPages>,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Coupling {
    pub processors: NonZeroU16,
    pub request_us: Amount,
    pub cache_us: Amount,
    pub lock_us: Amount,
    pub link_mb_per_s: Positive,
    pub duplex_cache_trips: Amount,
    pub duplex_lock_trips: Amount,
    pub detect_s: Amount,
    pub rebuild_mb_per_s: Positive,
    pub repair_s: Amount,
    pub link_us: ByFacility,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Paging {
    pub system_gb: Amount,
    pub fault_us: Amount,
    #[serde(default)]
    pub steal_us: Amount,
    #[serde(default)]
    pub user_pages: Amount,
    pub paths: Option<NonZeroU16>,
    pub wait_us: ByDevice,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LineTimes {
    pub cpu_us: Amount,
    pub line_us: Amount,
    pub latency_us: Amount,
}

/// A table with a value for each choice of a setting.
macro_rules! table {
    ($table:ident of $value:ty, by $choice:ident { $($key:literal => $field:ident: $variant:ident,)* }) => {
        #[derive(Clone, Copy, Debug, Deserialize)]
        #[serde(deny_unknown_fields)]
        pub struct $table {
            $(#[serde(rename = $key)] $field: $value,)*
        }

        impl $table {
            pub fn of(&self, choice: $choice) -> $value {
                match choice {
                    $($choice::$variant => self.$field,)*
                }
            }
        }
    };
}

table!(ByPages of Amount, by Pages {
    "4k" => small: Small,
    "1m" => large: Large,
    "1m-fixed" => large_fixed: LargeFixed,
    "2g-fixed" => huge_fixed: HugeFixed,
});
table!(ByFacility of Amount, by Facility {
    "internal" => internal: Internal,
    "remote" => remote: Remote,
});
table!(ByDevice of Amount, by PagingDevice {
    "disk" => disk: Disk,
    "flash" => flash: Flash,
});
table!(Lines of LineTimes, by LineKind {
    "ctca" => ctca: Ctca,
    "fctc-622" => fctc_622: Fctc622,
    "fctc-631" => fctc_631: Fctc631,
    "tcpip" => tcpip: Tcpip,
    "xcf" => xcf: Xcf,
});
