//! A task's own io_uring for reads, on Linux. With it a nucleus starts its reads in batches and
//! finds the results in memory, where handing each to a worker thread costs two context switches.
//!
//! Writes gain nothing: the kernel would pass them to a thread of its own, whose time is not ours
//! to measure.

use std::cell::RefCell;
use std::future::poll_fn;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::task::{Poll, Waker};

use io_uring::types::Fd;
use io_uring::{IoUring, opcode};
use slab::Slab;

use super::files::File;
use crate::machine::Buffer;

/// Room for a read on each of NT threads. Twice as many completions fit.
const ENTRIES: u32 = 256;
/// How long a busy task lets reads gather before it makes the system call that starts them.
const GATHER_NS: u64 = 20_000;

thread_local! {
    static RING: RefCell<Option<Ring>> = const { RefCell::new(None) };
}

/// What the kernel is using. It stays here until the read completes, even if nobody waits.
struct RingRead {
    buffer: Buffer,
    _file: Arc<File>,
    waker: Option<Waker>,
    result: Option<i32>,
}

struct Ring {
    ring: IoUring,
    reads: Slab<RingRead>,
    in_flight: usize,
    gathering_since_ns: Option<u64>,
}

/// Gives the calling thread a ring, where the kernel and its sandbox allow one.
pub fn install() {
    // Completions then set a flag for the task to see, and do not interrupt it.
    let ring = IoUring::builder().setup_coop_taskrun().setup_taskrun_flag().build(ENTRIES);
    let new = |ring| Ring { ring, reads: Slab::new(), in_flight: 0, gathering_since_ns: None };
    RING.set(ring.ok().map(new));
}

fn with_ring<T>(work: impl FnOnce(&mut Ring) -> T) -> Option<T> {
    RING.with_borrow_mut(|ring| ring.as_mut().map(work))
}

/// None if the thread has no ring, or if the read did not simply succeed. The caller then does it
/// the slow way, which knows about errors and the ends of files.
pub async fn read(file: &Arc<File>, offset: u64, length: usize) -> Option<Buffer> {
    let key = with_ring(|ring| ring.start(file, offset, Buffer::new(length)))?;
    let poll = |ring: &mut Ring, waker: &Waker| {
        if ring.reads[key].result.is_some() {
            return Poll::Ready(ring.reads.remove(key));
        }
        ring.reads[key].waker = Some(waker.clone());
        Poll::Pending
    };
    let read =
        poll_fn(|it| with_ring(|ring| poll(ring, it.waker())).expect("the ring stays")).await;
    (usize::try_from(read.result?) == Ok(read.buffer.len())).then_some(read.buffer)
}

/// For a busy task, between pieces of work. It makes no system call unless one is due.
#[inline]
pub fn poll_completions(now_ns: impl Fn() -> u64) {
    with_ring(|ring| {
        if ring.in_flight == 0 {
            return;
        }
        let (gathering, finished) = {
            let queue = ring.ring.submission();
            (!queue.is_empty(), queue.taskrun())
        };
        let overdue = gathering && {
            let now_ns = now_ns();
            now_ns >= *ring.gathering_since_ns.get_or_insert(now_ns) + GATHER_NS
        };
        if overdue || finished {
            ring.submit();
        }
        ring.collect();
    });
}

pub fn start_gathered() {
    with_ring(|ring| {
        if !ring.ring.submission().is_empty() {
            ring.submit();
        }
        ring.collect();
    });
}

/// Lets `sleep` wait on the ring, which becomes readable when a read completes.
pub fn while_idle(sleep: impl FnOnce(Option<BorrowedFd>)) {
    RING.with_borrow_mut(|ring| match ring {
        Some(ring) if ring.in_flight > 0 => {
            // Reads that the kernel had no room for would never end the sleep.
            if ring.ring.submission().is_empty() {
                sleep(Some(ring.ring.as_fd()));
            }
            ring.collect();
        }
        _ => sleep(None),
    });
}

impl Ring {
    fn start(&mut self, file: &Arc<File>, offset: u64, buffer: Buffer) -> usize {
        let key = self.reads.insert(RingRead {
            buffer,
            _file: Arc::clone(file),
            waker: None,
            result: None,
        });
        let (fd, buffer) = (Fd(file.file.as_raw_fd()), &mut self.reads[key].buffer);
        let read = opcode::Read::new(fd, buffer.as_mut_ptr(), buffer.len().min(1 << 30) as u32);
        let entry = read.offset(offset).build().user_data(key as u64);
        // SAFETY: the buffer's heap memory and the file stay in `reads`, untouched, until the
        // completion has been collected. Dropping the ring waits for that.
        #[allow(unsafe_code)]
        while unsafe { self.ring.submission().push(&entry) }.is_err() {
            self.submit();
            self.collect();
        }
        self.in_flight += 1;
        key
    }

    /// What the kernel does not take now stays queued for the next call.
    fn submit(&mut self) {
        self.gathering_since_ns = None;
        self.ring.submit().ok();
    }

    fn collect(&mut self) {
        for completion in self.ring.completion() {
            let read = &mut self.reads[completion.user_data() as usize];
            read.result = Some(completion.result());
            read.waker.take().into_iter().for_each(Waker::wake);
            self.in_flight -= 1;
        }
    }
}

impl Drop for Ring {
    fn drop(&mut self) {
        while self.in_flight > 0 {
            self.ring.submit_and_wait(1).ok();
            self.collect();
        }
    }
}
