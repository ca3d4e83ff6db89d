//! Equal servers behind one queue, for work whose length is known when it arrives.

#[derive(Clone, Copy, Default)]
pub struct Servers {
    free_at_ns: u64,
    pub busy_ns: u64,
}

impl Servers {
    /// Takes on work, first come first served, and returns when it begins.
    #[inline]
    pub fn book(&mut self, now_ns: u64, work_ns: u64, servers: u16) -> u64 {
        let begins_ns = now_ns.max(self.free_at_ns);
        self.free_at_ns = begins_ns + work_ns / u64::from(servers);
        self.busy_ns += work_ns;
        begins_ns
    }

    /// The time worked so far, without what is still queued.
    pub fn worked_ns(&self, now_ns: u64, servers: u16) -> u64 {
        self.busy_ns.saturating_sub(self.free_at_ns.saturating_sub(now_ns) * u64::from(servers))
    }
}
