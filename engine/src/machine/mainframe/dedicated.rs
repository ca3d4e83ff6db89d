//! The charge that an AS/400 dedicated server makes for work other than the favoured kind.
//!
//! Other work draws on a credit, which favoured work earns. Work for which there is no credit is
//! charged for in CFINT time, as interactive work is past its knee.

/// Other work is free while favoured work uses this many times as much. IBM published the ratio.
const FREE_RATIO: f64 = 3.0;
/// The machine is full when other work reaches its rating, but not before this multiple of what is
/// free. That and the straight line up to it are assumed, after the knee of a 7xx.
const LEAST_MAXIMUM: f64 = 7.0 / 6.0;
/// How long favoured work is remembered, and how long unused credit keeps. It is assumed.
const MEMORY_NS: f64 = 2e9;

/// The limits of a dedicated server at one moment.
#[derive(Clone, Copy)]
pub struct Limits {
    /// The rating for other work, as a fraction of all processors.
    pub rating: f64,
    pub processors: f64,
    /// The work that one job does in one piece. The credit must have room for it.
    pub burst_ns: f64,
}

pub struct Dedicated {
    /// Favoured work that has not turned into credit yet. It decays over [`MEMORY_NS`].
    favoured_ns: f64,
    credit_ns: f64,
    as_of_ns: u64,
}

impl Default for Dedicated {
    /// It starts with all the credit that it can keep.
    fn default() -> Self {
        Self { favoured_ns: 0.0, credit_ns: f64::INFINITY, as_of_ns: 0 }
    }
}

impl Dedicated {
    pub fn note_favoured(&mut self, work_ns: u64, limits: Limits, now_ns: u64) {
        self.accrue(limits, now_ns);
        self.favoured_ns += work_ns as f64;
    }

    /// Returns the CFINT time that is due for this much other work.
    pub fn charge(&mut self, work_ns: u64, limits: Limits, now_ns: u64) -> u64 {
        self.accrue(limits, now_ns);
        let excess_ns = (work_ns as f64 - self.credit_ns).max(0.0);
        self.credit_ns = (self.credit_ns - work_ns as f64).max(0.0);
        let favoured = self.favoured_ns / MEMORY_NS / limits.processors;
        let free = limits.rating.min(favoured / FREE_RATIO);
        let maximum = limits.rating.max(free * LEAST_MAXIMUM);
        (excess_ns * (1.0 - favoured - maximum).max(0.0) / (maximum - free)) as u64
    }

    fn accrue(&mut self, limits: Limits, now_ns: u64) {
        let elapsed_ns = (now_ns - std::mem::replace(&mut self.as_of_ns, now_ns)) as f64;
        let decayed_ns = self.favoured_ns * -(-elapsed_ns / MEMORY_NS).exp_m1();
        self.favoured_ns -= decayed_ns;
        let most_rate = limits.rating * limits.processors;
        let earned_ns = (decayed_ns / FREE_RATIO).min(most_rate * elapsed_ns);
        self.credit_ns = (self.credit_ns + earned_ns).min(most_rate * MEMORY_NS + limits.burst_ns);
    }
}
