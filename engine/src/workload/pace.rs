//! Paces one class of the `mixed` workload, so that its users ask for a steady share of the
//! processors however slowly they are answered.
//!
//! Demand accrues at that share. A user books the processor time that it expects to need, and
//! starts once demand has caught up with the bookings before its own.

/// When the users fall behind, the demand of at most this much time is carried forward.
const MOST_LAG_NS: f64 = 2e9;

#[derive(Clone, Copy)]
pub struct Booking {
    place_ns: f64,
    expected_ns: u64,
}

#[derive(Default)]
pub struct Pace {
    /// In processors.
    share: f64,
    /// The demand so far, and when.
    demand_ns: f64,
    as_of_ns: u64,
    booked_ns: f64,
    /// The processor time that transactions used beyond their bookings. It delays all later ones.
    overrun_ns: f64,
}

impl Pace {
    pub fn book(&mut self, expected_ns: u64) -> Booking {
        let booking = Booking { place_ns: self.booked_ns, expected_ns };
        self.booked_ns += expected_ns as f64;
        booking
    }

    /// When a booked transaction may start, at the present share. None means never.
    pub fn start_ns(&mut self, booking: Booking, share: f64, now_ns: u64) -> Option<u64> {
        let most_ns = self.booked_ns + self.overrun_ns + self.share * MOST_LAG_NS;
        let accrued_ns = self.share * now_ns.saturating_sub(self.as_of_ns) as f64;
        self.demand_ns = (self.demand_ns + accrued_ns).min(most_ns);
        (self.share, self.as_of_ns) = (share, now_ns.max(self.as_of_ns));
        let short_ns = booking.place_ns + self.overrun_ns - self.demand_ns;
        (share > 0.0).then(|| now_ns.saturating_add((short_ns / share) as u64))
    }

    pub fn settle(&mut self, booking: Booking, used_ns: u64) {
        self.overrun_ns += used_ns as f64 - booking.expected_ns as f64;
    }
}
