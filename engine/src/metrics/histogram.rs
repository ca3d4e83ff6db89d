//! Response times in buckets, four to each doubling.

use super::Counter;

const PER_OCTAVE: usize = 4;
/// Everything under 2^7 ns shares the first bucket, and from about nine minutes on the last.
const FIRST_OCTAVE: u32 = 7;
const BUCKETS: usize = 129;

pub struct Histogram {
    total_ns: Counter,
    buckets: [Counter; BUCKETS],
}

impl Default for Histogram {
    fn default() -> Self {
        Self { total_ns: Counter::default(), buckets: std::array::from_fn(|_| Counter::default()) }
    }
}

impl Histogram {
    #[inline]
    pub fn record(&self, ns: u64) {
        let bucket = match ns.checked_ilog2() {
            Some(octave @ FIRST_OCTAVE..) => {
                let quarter = (ns >> (octave - 2)) as usize % PER_OCTAVE;
                1 + (octave - FIRST_OCTAVE) as usize * PER_OCTAVE + quarter
            }
            _ => 0,
        };
        self.buckets[bucket.min(BUCKETS - 1)].add(1);
        self.total_ns.add(ns);
    }

    pub fn total_ns(&self) -> u64 {
        self.total_ns.get()
    }

    pub fn counts(&self) -> Counts {
        Counts { total_ns: self.total_ns.get(), buckets: self.buckets.each_ref().map(Counter::get) }
    }
}

/// A histogram's contents at one moment.
#[derive(Clone)]
pub struct Counts {
    pub total_ns: u64,
    buckets: [u64; BUCKETS],
}

impl Default for Counts {
    fn default() -> Self {
        Self { total_ns: 0, buckets: [0; BUCKETS] }
    }
}

impl Counts {
    pub fn commands(&self) -> u64 {
        self.buckets.iter().sum()
    }

    pub fn add(&mut self, other: &Self) {
        self.total_ns += other.total_ns;
        self.buckets.iter_mut().zip(other.buckets).for_each(|(own, other)| *own += other);
    }

    pub fn since(&self, earlier: &Self) -> Self {
        let buckets = std::array::from_fn(|bucket| self.buckets[bucket] - earlier.buckets[bucket]);
        Self { total_ns: self.total_ns - earlier.total_ns, buckets }
    }

    /// Without the buckets that begin below `least_ns`. The total time still includes them.
    pub fn at_least(mut self, least_ns: u64) -> Self {
        let shorter = (0..BUCKETS).take_while(|&bucket| lower_ns(bucket) < least_ns).count();
        self.buckets[..shorter].fill(0);
        self
    }

    /// The bounds and the count of each bucket that is not empty.
    pub fn buckets(&self) -> impl Iterator<Item = (u64, u64, u64)> {
        let bucket = |(index, count)| (lower_ns(index), lower_ns(index + 1), count);
        self.buckets.into_iter().enumerate().filter(|&(_, count)| count > 0).map(bucket)
    }

    /// Interpolated within its bucket.
    pub fn quantile_ns(&self, quantile: f64) -> Option<u64> {
        let mut rank = quantile * self.commands() as f64;
        self.buckets().find_map(|(from, below, count)| {
            let share = rank / count as f64;
            rank -= count as f64;
            (share <= 1.0).then(|| from + ((below - from) as f64 * share) as u64)
        })
    }
}

fn lower_ns(bucket: usize) -> u64 {
    bucket.checked_sub(1).map_or(0, |index| {
        ((PER_OCTAVE + index % PER_OCTAVE) as u64)
            << (FIRST_OCTAVE as usize + index / PER_OCTAVE - 2)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_time_falls_in_the_bucket_that_spans_it() {
        for ns in [0, 127, 128, 159, 160, 1_000, 65_535, 65_536, 3_000_000_000] {
            let histogram = Histogram::default();
            histogram.record(ns);
            let (from, below, count) = histogram.counts().buckets().next().unwrap();
            assert!((from..below).contains(&ns) && count == 1, "{ns} in {from}..{below}");
        }
    }

    #[test]
    fn quantiles_are_within_a_bucket_of_the_truth() {
        let histogram = Histogram::default();
        (1..=1000).for_each(|us| histogram.record(us * 1000));
        let counts = histogram.counts();
        assert!(counts.quantile_ns(0.5).unwrap().abs_diff(500_000) < 10_000);
        assert!(counts.quantile_ns(0.99).unwrap().abs_diff(990_000) < 125_000);
        assert_eq!(Counts::default().quantile_ns(0.5), None);
    }
}
