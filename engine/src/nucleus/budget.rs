//! A nucleus's share of a run that is limited to so many commands.

use std::cell::Cell;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

pub struct Budget<'a> {
    /// What the cluster may still run. None is no limit.
    shared: Option<&'a AtomicU64>,
    /// Commands that this nucleus has taken from `shared` and not yet run. It is negative after an
    /// overdraft.
    credit: Cell<i64>,
    may_overdraw: Cell<bool>,
    /// Commands are counted when they end instead of when they begin, and those past the limit are
    /// not counted. A scaled run is so short that waiting for the queue to drain would distort it.
    pay_on_completion: bool,
}

impl<'a> Budget<'a> {
    pub fn new(shared: Option<&'a AtomicU64>, pay_on_completion: bool) -> Self {
        Self { shared, credit: Cell::new(0), may_overdraw: Cell::new(false), pay_on_completion }
    }

    /// Whether one more command may run.
    #[inline]
    pub fn admit(&self) -> bool {
        self.pay_on_completion || self.pay()
    }

    /// Whether a command that has run counts.
    #[inline]
    pub fn complete(&self) -> bool {
        !self.pay_on_completion || self.pay()
    }

    #[inline]
    fn pay(&self) -> bool {
        let Some(shared) = self.shared else { return true };
        if self.credit.get() <= 0 {
            // Many at a time to keep the nuclei off one cache line, and singly near the end.
            let lot = |left: u64| (left / 1024).clamp(1, 256);
            let drawn = shared.fetch_update(Relaxed, Relaxed, |left| left.checked_sub(lot(left)));
            self.credit.update(|credit| credit + drawn.map_or(0, lot).cast_signed());
        }
        let allowed = self.credit.get() > 0 || self.may_overdraw.get();
        self.credit.update(|credit| credit - i64::from(allowed));
        allowed
    }

    /// Takes back the payment for a command that did not complete.
    pub fn refund(&self) {
        self.credit.update(|credit| credit + i64::from(!self.pay_on_completion));
    }

    /// Lets other nuclei have what this one cannot use now.
    pub fn return_credit(&self) {
        if let Some(shared) = self.shared.filter(|_| self.credit.get() > 0) {
            shared.fetch_add(self.credit.take().cast_unsigned(), Relaxed);
        }
    }

    /// A nucleus that is stopping must empty its queue, whatever is left.
    pub fn allow_overdraft(&self) {
        self.may_overdraw.set(true);
    }
}
