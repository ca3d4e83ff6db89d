//! Equal servers behind one queue, for work whose length is known when it arrives.

#[derive(Clone, Copy, Default)]
pub struct Servers {
    free_at_ns: u64,
    /// The time that each server has been booked for.
    booked_ns: u64,
}

impl Servers {
    /// Takes on work, first come first served, and returns when it begins.
    #[inline]
    pub fn book(&mut self, now_ns: u64, work_ns: u64, servers: u16) -> u64 {
        let begins_ns = now_ns.max(self.free_at_ns);
        let each_ns = work_ns / u64::from(servers);
        self.free_at_ns = begins_ns + each_ns;
        self.booked_ns += each_ns;
        begins_ns
    }

    /// The time worked so far, without what is still queued. No work may be booked past `now_ns`.
    pub fn worked_ns(&self, now_ns: u64, servers: u16) -> u64 {
        (self.booked_ns - self.free_at_ns.saturating_sub(now_ns)) * u64::from(servers)
    }
}
