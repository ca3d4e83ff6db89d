//! The disks behind a controller, and what RAID makes of a read or a write.

use fastrand::Rng;

use super::constants::Io;
use super::ns;
use super::servers::Servers;
use super::setup::Raid;
use crate::metrics::Occupancy;

/// Arms in a RAID array.
const ARRAY: usize = 8;

/// The work of one write: it takes so many arms, each for so long.
#[derive(Clone, Copy)]
pub struct ArmWork {
    pub is_log: bool,
    arms: u8,
    each_ns: u64,
}

impl ArmWork {
    pub fn of_log(io: &Io) -> Self {
        Self { is_log: true, arms: 1, each_ns: ns(*io.log_destage_us) }
    }

    pub fn of_block(io: &Io, raid: Raid) -> Self {
        let (arms, steps) = match raid {
            Raid::None => (1, 1),
            Raid::Mirror => (2, 1),
            // RAID-5 reads and writes both the block and its parity.
            Raid::Parity | Raid::Exposed => (2, 2),
        };
        Self { is_log: false, arms, each_ns: steps * ns(*io.destage_us) }
    }

    pub fn total_ns(self) -> u64 {
        u64::from(self.arms) * self.each_ns
    }
}

pub struct Arms {
    queues: Vec<Servers>,
    rng: Rng,
    pub in_use: Occupancy,
}

impl Arms {
    pub fn new(count: u16) -> Self {
        let queues = vec![Servers::default(); count.into()];
        Self { queues, rng: Rng::with_seed(0), in_use: Occupancy::default() }
    }

    /// Returns when the read ends.
    pub fn read(&mut self, raid: Raid, at_ns: u64, work_ns: u64) -> u64 {
        let arm = self.any();
        if has_failed(arm, raid) {
            // What was on the failed arm is worked out from all the others of its array.
            let ends = (1..ARRAY).map(|other| self.book(arm + other, at_ns, work_ns));
            return ends.max().unwrap_or(at_ns);
        }
        self.book(arm, at_ns, work_ns)
    }

    /// Returns the sum of the times that the write spends at its arms, waiting and working.
    pub fn write(&mut self, raid: Raid, at_ns: u64, work: ArmWork) -> u64 {
        let first = self.any();
        let arms = (first..).take(work.arms.into());
        let working = arms.map(|arm| arm + usize::from(has_failed(arm, raid)));
        working.map(|arm| self.book(arm, at_ns, work.each_ns) - at_ns).sum()
    }

    /// Not chosen by address, as a scale crowds many blocks' requests onto one address.
    fn any(&mut self) -> usize {
        self.rng.usize(..self.queues.len())
    }

    fn book(&mut self, arm: usize, at_ns: u64, work_ns: u64) -> u64 {
        let count = self.queues.len();
        let begins_ns = self.queues[arm % count].book(at_ns, work_ns, 1);
        self.in_use.occupy(begins_ns, begins_ns + work_ns);
        begins_ns + work_ns
    }
}

fn has_failed(arm: usize, raid: Raid) -> bool {
    raid == Raid::Exposed && arm.is_multiple_of(ARRAY)
}
