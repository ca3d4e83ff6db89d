//! When a user begins its next transaction.

use std::cell::Cell;

/// How far a user who has been held up may catch up, besides two of its own slots.
const MOST_LAG_NS: u64 = 1_000_000_000;

/// Makes a user ask for a steady share of a processor, however slowly it is answered.
///
/// Its time is cut into slots, each as long as pays for the transaction before. It starts the next
/// at a random point of the slot, so that users do not fall into step.
pub struct Pace {
    slot_begins_ns: Cell<u64>,
    share: Cell<f64>,
    cost_ns: u64,
}

impl Pace {
    /// `cost_ns` is a guess at the processor time of a transaction.
    pub fn new(cost_ns: u64) -> Self {
        Self { slot_begins_ns: Cell::new(0), share: Cell::new(0.0), cost_ns }
    }

    /// A pause that is exponential about its mean, so that arrivals are Poisson. `lot` is in 0..1.
    pub fn pause_ns(mean_ns: u64, lot: f32) -> u64 {
        if mean_ns == 0 { 0 } else { (mean_ns as f64 * -f64::from((1.0 - lot).ln())) as u64 }
    }

    /// None is never.
    pub fn start_ns(&self, share: f64, lot: f32, now_ns: u64) -> Option<u64> {
        if self.share.replace(share) != share {
            self.slot_begins_ns.set(now_ns);
        }
        let offset_ns = (self.slot_ns()? as f64 * f64::from(lot)) as u64;
        Some(self.slot_begins_ns.get().saturating_add(offset_ns))
    }

    /// Moves on to the next slot, after a transaction that began at `began_ns`.
    pub fn advance(&mut self, cost_ns: u64, began_ns: u64) {
        let slot_ns = self.slot_ns().unwrap_or(0);
        let earliest_ns =
            began_ns.saturating_sub(slot_ns.saturating_mul(2)).saturating_sub(MOST_LAG_NS);
        self.slot_begins_ns.update(|begins_ns| begins_ns.saturating_add(slot_ns).max(earliest_ns));
        self.cost_ns = cost_ns;
    }

    fn slot_ns(&self) -> Option<u64> {
        (self.share.get() > 0.0).then(|| (self.cost_ns as f64 / self.share.get()) as u64)
    }
}
