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
    pub fn add_ns(&self, ns: u64) {
        self.0.add(ns);
    }

    pub fn us(&self) -> u64 {
        self.0.get() / 1000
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
            self.size.set(size);
            self.high.set(self.used().min(size));
        }
    }

    #[inline]
    pub fn set(&self, used: u64) {
        // Use that is left over from a larger size does not raise the high-water mark.
        if METERED && used > self.high() && self.used() <= self.size() {
            self.high.set(used);
        }
        self.used.set(used);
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
