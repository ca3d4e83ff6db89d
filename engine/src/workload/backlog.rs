//! The transactions that arrive under `workload.rate`, and wait for a free user.
//!
//! Arrivals are a Poisson process. They are drawn when somebody looks, from a random stream of their
//! own, so they do not depend on how busy the nucleus is or on when samples are taken.

use std::collections::VecDeque;

use fastrand::Rng;

/// The most transactions that wait in one backlog. Later ones are dropped.
const MOST_WAITING: usize = 250_000;

pub struct Backlog {
    rng: Rng,
    per_s: f64,
    /// When the next transaction arrives. It is infinite at a rate of 0.
    next_ns: f64,
    /// When each waiting transaction arrived, oldest first.
    waiting: VecDeque<u64>,
    /// The totals are counted up to this time.
    as_of_ns: u64,
    pub arrived: u64,
    pub dropped: u64,
    /// The time that all transactions have waited. A full backlog would overflow 64 bits in a day.
    pub waited_ns: u128,
}

impl Default for Backlog {
    fn default() -> Self {
        Self {
            rng: Rng::with_seed(0),
            per_s: 0.0,
            next_ns: f64::INFINITY,
            waiting: VecDeque::new(),
            as_of_ns: 0,
            arrived: 0,
            dropped: 0,
            waited_ns: 0,
        }
    }
}

impl Backlog {
    pub fn waiting(&self) -> usize {
        self.waiting.len()
    }

    /// Sets the rate from now on. Returns whether that is a change.
    pub fn set_rate(&mut self, per_s: f64, seed: u64, now_ns: u64) -> bool {
        if per_s == self.per_s {
            return false;
        }
        self.advance(now_ns);
        self.rng = Rng::with_seed(seed ^ self.arrived.rotate_left(32)).fork();
        self.per_s = per_s;
        self.next_ns =
            if per_s > 0.0 { self.as_of_ns as f64 + self.gap_ns() } else { f64::INFINITY };
        true
    }

    /// Lets the transactions arrive that are due by `now_ns`, and counts the waits up to then.
    pub fn advance(&mut self, now_ns: u64) {
        let Some(elapsed_ns) = now_ns.checked_sub(self.as_of_ns) else { return };
        self.waited_ns += u128::from(elapsed_ns) * self.waiting.len() as u128;
        self.as_of_ns = now_ns;
        while self.next_ns <= now_ns as f64 {
            let arrival_ns = (self.next_ns as u64).min(now_ns);
            self.next_ns += self.gap_ns();
            self.arrived += 1;
            if self.waiting.len() < MOST_WAITING {
                self.waiting.push_back(arrival_ns);
                self.waited_ns += u128::from(now_ns - arrival_ns);
            } else {
                self.dropped += 1;
            }
        }
    }

    /// When the next transaction to start arrives or arrived. None means never.
    pub fn due_ns(&self) -> Option<u64> {
        let next = || self.next_ns.is_finite().then(|| self.next_ns.ceil() as u64);
        self.waiting.front().copied().or_else(next)
    }

    /// Starts the transaction that has waited longest. Returns when it arrived.
    ///
    /// The clocks of nuclei differ a little, so one that another has seen may not be due yet.
    pub fn take(&mut self, now_ns: u64) -> Option<u64> {
        self.advance(now_ns);
        self.waiting.front().filter(|&&arrival_ns| arrival_ns <= now_ns)?;
        self.waiting.pop_front()
    }

    /// Gives a transaction that was taken its old place again, even if the backlog is full.
    pub fn put_back(&mut self, arrival_ns: u64, now_ns: u64) {
        self.advance(now_ns);
        self.waiting.insert(self.waiting.partition_point(|&it| it <= arrival_ns), arrival_ns);
    }

    /// Gives up all waiting transactions, for [`Backlog::adopt`].
    pub fn hand_over(&mut self, now_ns: u64) -> VecDeque<u64> {
        self.advance(now_ns);
        std::mem::take(&mut self.waiting)
    }

    /// Takes in the transactions of another backlog, as far as there is room.
    pub fn adopt(&mut self, arrivals_ns: impl IntoIterator<Item = u64>, now_ns: u64) {
        self.advance(now_ns);
        self.waiting.extend(arrivals_ns);
        self.waiting.make_contiguous().sort();
        self.dropped += self.waiting.len().saturating_sub(MOST_WAITING) as u64;
        self.waiting.truncate(MOST_WAITING);
    }

    pub fn drop_all(&mut self, now_ns: u64) {
        self.dropped += self.hand_over(now_ns).len() as u64;
    }

    fn gap_ns(&mut self) -> f64 {
        -(1.0 - self.rng.f64()).ln() * 1e9 / self.per_s
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_full_backlog_drops_arrivals_and_keeps_the_oldest() {
        let mut backlog = Backlog::default();
        backlog.set_rate(1e6, 7, 0);
        backlog.advance(1_000_000_000);
        assert!(backlog.arrived.abs_diff(1_000_000) < 5000);
        assert_eq!(backlog.waiting(), MOST_WAITING);
        assert_eq!(backlog.dropped, backlog.arrived - MOST_WAITING as u64);
        assert!(backlog.take(1_000_000_000).unwrap() < 100_000);
    }

    #[test]
    fn a_transaction_that_is_put_back_is_the_next_to_start() {
        let mut backlog = Backlog::default();
        backlog.set_rate(1000.0, 7, 0);
        let [first, second] = [(); 2].map(|()| backlog.take(100_000_000).unwrap());
        backlog.put_back(second, 100_000_000);
        backlog.put_back(first, 100_000_000);
        assert_eq!(backlog.take(first - 1), None);
        assert_eq!([(); 2].map(|()| backlog.take(100_000_000)), [Some(first), Some(second)]);
    }

    #[test]
    fn the_time_waited_is_that_of_the_transactions_taken() {
        let mut backlog = Backlog::default();
        backlog.set_rate(1000.0, 7, 0);
        backlog.set_rate(0.0, 7, 100_000_000);
        let starts_ns = (100..).map(|ms| ms * 1_000_000);
        let waits_ns = starts_ns.map_while(|now_ns| Some(now_ns - backlog.take(now_ns)?));
        let total_ns: u64 = waits_ns.sum();
        assert!(total_ns > 0);
        assert_eq!(u128::from(total_ns), backlog.waited_ns);
    }
}
