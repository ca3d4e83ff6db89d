//! What the engine counts, and the samples and messages that it gives the console.

mod command;
pub mod console;
mod counters;
pub mod detail;
mod histogram;
pub mod jobs;
mod miss_curve;
pub mod sample;

pub use command::{Activity, Code, State};
pub use counters::{ClusterCounters, Counter, Gauge, NucleusCounters, SlowCommand, Timer, Word};
pub use histogram::Histogram;
pub use miss_curve::MissCurve;

/// False only in the build against which the cost of measuring is measured.
pub const METERED: bool = !cfg!(feature = "unmetered");
