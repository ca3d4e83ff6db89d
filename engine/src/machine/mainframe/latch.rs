//! The latch of a shared cache in memory, and the waits for it.
//!
//! A burst runs at one instant, so accesses cannot really collide. Each finds the latch taken as
//! often as the other nuclei have lately held it.

/// The latch's use is measured over periods of at least this length.
const PERIOD_NS: u64 = 1_000_000;
/// Keeps the queue finite in a period that asked for more than the latch can give.
const MOST_USE: f64 = 0.98;

#[derive(Default)]
pub struct Latch {
    pub nuclei: i64,
    period_began_ns: u64,
    held_ns: f64,
    /// The chance that an access must wait, from the last period.
    taken_share: f64,
    pub waits: f64,
}

impl Latch {
    /// Returns the processor time of an access that holds the latch for `hold_ns`, after
    /// spinning until those ahead of it have finished.
    #[inline]
    pub fn take(&mut self, hold_ns: f64, now_ns: u64) -> f64 {
        let period_ns = now_ns - self.period_began_ns;
        if period_ns >= PERIOD_NS {
            let others = 1.0 - 1.0 / self.nuclei.max(1) as f64;
            self.taken_share = (self.held_ns / period_ns as f64).min(MOST_USE) * others;
            (self.period_began_ns, self.held_ns) = (now_ns, 0.0);
        }
        self.held_ns += hold_ns;
        self.waits += self.taken_share;
        let spin_ns = hold_ns / (2.0 * (1.0 - self.taken_share));
        hold_ns + self.taken_share * spin_ns
    }
}
