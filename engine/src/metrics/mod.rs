//! The counters that the engine keeps, and its messages. `sampling` reads the counters.

mod atomics;
mod command;
mod counters;
mod histogram;
pub mod messages;
mod miss_curve;
mod occupancy;
mod usage;

pub use atomics::{Counter, Gauge, SharedU64, Timer};
pub use command::{Activity, Code, State};
pub use counters::{FlushCounters, NucleusCounters, SlowCommand, Wait, keep_slowest};
pub use histogram::{Counts, Histogram};
pub use miss_curve::{MissCurve, SIZES_PCT};
pub use occupancy::Occupancy;
pub use usage::{Amounts, FileSet, Usage, UserUsage};

/// False only in the `unmetered` build, which the benchmark uses to find the cost of measuring.
pub const METERED: bool = !cfg!(feature = "unmetered");
