//! The time for which something was in use, counted as that time passes.

/// The integral over time of how many units are in use. A change may be announced before its time,
/// as a model does when it books work, and it counts only from then.
#[derive(Default)]
pub struct Occupancy {
    units: i64,
    total_ns: i64,
    as_of_ns: u64,
    /// The changes of `units` that `total_ns` does not include yet, in any order.
    changes: Vec<(u64, i64)>,
}

impl Occupancy {
    /// A change that is dated before the last [`Occupancy::total_ns`] counts from that call.
    #[inline]
    pub fn change(&mut self, at_ns: u64, units: i64) {
        self.changes.push((at_ns, units));
    }

    /// One unit is in use from one time until another.
    #[inline]
    pub fn occupy(&mut self, from_ns: u64, until_ns: u64) {
        self.changes.extend([(from_ns, 1), (until_ns, -1)]);
    }

    /// Keeps the list of changes short. Call it regularly, with a time that no sample can precede.
    #[inline]
    pub fn prune(&mut self, now_ns: u64) {
        if self.changes.len() + 16 > self.changes.capacity() {
            self.total_ns(now_ns);
            self.changes.reserve(self.changes.len() + 64);
        }
    }

    pub fn total_ns(&mut self, now_ns: u64) -> u64 {
        let (before_ns, now_ns) = (self.as_of_ns, now_ns.max(self.as_of_ns));
        self.total_ns += self.units * (now_ns - before_ns).cast_signed();
        for (at_ns, units) in self.changes.extract_if(.., |(at_ns, _)| *at_ns <= now_ns) {
            self.total_ns += units * (now_ns - at_ns.max(before_ns)).cast_signed();
            self.units += units;
        }
        self.as_of_ns = now_ns;
        self.total_ns.cast_unsigned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn booked_time_counts_only_once_it_has_passed() {
        let mut arms = Occupancy::default();
        arms.occupy(30, 50);
        arms.occupy(10, 40);
        assert_eq!([5, 20, 35, 100].map(|now_ns| arms.total_ns(now_ns)), [0, 10, 30, 50]);
        arms.occupy(90, 110);
        assert_eq!(arms.total_ns(200), 60);
    }
}
