//! Numbers that one task writes and any thread may read.
//!
//! With a single writer, adding is a plain load and store, which costs no more than a field.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Serialize, Serializer};

use super::METERED;

/// A number that the engine's logic reads, so it is kept even in the `unmetered` build.
#[derive(Default)]
pub struct SharedU64(AtomicU64);

impl SharedU64 {
    #[inline]
    pub fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    #[inline]
    pub fn add(&self, amount: u64) {
        self.set(self.get() + amount);
    }
}

/// A total that is only reported. The `unmetered` build does not count it.
#[derive(Default)]
pub struct Counter(SharedU64);

impl Counter {
    #[inline]
    pub fn add(&self, amount: u64) {
        if METERED {
            self.0.add(amount);
        }
    }

    pub fn get(&self) -> u64 {
        self.0.get()
    }
}

impl Serialize for Counter {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.get().serialize(serializer)
    }
}

/// A total of time, kept in nanoseconds and reported in microseconds.
#[derive(Default)]
pub struct Timer(Counter);

impl Timer {
    #[inline]
    pub fn add_ns(&self, ns: u64) {
        self.0.add(ns);
    }

    pub fn ns(&self) -> u64 {
        self.0.get()
    }

    pub fn us(&self) -> u64 {
        self.ns() / 1000
    }
}

impl Serialize for Timer {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.us().serialize(serializer)
    }
}

/// A pool or queue: its size, how much is in use, and the high-water mark.
#[derive(Default)]
pub struct Gauge {
    size: SharedU64,
    used: SharedU64,
    high: SharedU64,
    /// The most in use since the last sample or change of size. The sampler writes it too.
    peak: SharedU64,
    /// The highest fill since the last sample, under earlier sizes.
    earlier_peak_ppm: SharedU64,
}

impl Gauge {
    #[inline]
    pub fn size(&self) -> u64 {
        self.size.get()
    }

    #[inline]
    pub fn used(&self) -> u64 {
        self.used.get()
    }

    pub fn high(&self) -> u64 {
        self.high.get()
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.used() >= self.size()
    }

    /// A new size starts a new high-water mark, since the old one says nothing about it.
    pub fn resize(&self, size: u64) {
        if size != self.size() {
            self.earlier_peak_ppm.set(self.peak_ppm(true));
            self.size.set(size);
            self.high.set(self.used().min(size));
        }
    }

    #[inline]
    pub fn set(&self, used: u64) {
        if METERED && used > self.peak.get() {
            self.peak.set(used);
        }
        // Use that is left over from a larger size does not raise the high-water mark.
        if METERED && used > self.high() && self.used() <= self.size() {
            self.high.set(used);
        }
        self.used.set(used);
    }

    /// The highest fill since the last `restart`, in millionths of the size at that moment. A pool
    /// that holds more than its size, because it was just made smaller, counts as full.
    pub fn peak_ppm(&self, restart: bool) -> u64 {
        let (used, size) = (self.used(), self.size());
        let peak = u128::from(self.peak.get().max(used).min(size));
        let ppm = (peak * 1_000_000 / u128::from(size.max(1))) as u64;
        let ppm = ppm.max(self.earlier_peak_ppm.get());
        if restart {
            self.peak.set(used);
            self.earlier_peak_ppm.set(0);
        }
        ppm
    }

    #[inline]
    pub fn take(&self, amount: u64) {
        self.set(self.used() + amount);
    }

    #[inline]
    pub fn give(&self, amount: u64) {
        self.used.set(self.used() - amount);
    }
}
