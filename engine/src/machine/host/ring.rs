//! A task's own io_uring, on Linux. With it a nucleus starts its I/O in batches and finds the
//! results in memory, where handing each request to a worker thread costs two context switches.

use std::cell::RefCell;
use std::future::poll_fn;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::sync::Arc;
use std::task::{Poll, Waker};

use io_uring::types::Fd;
use io_uring::{IoUring, opcode};
use slab::Slab;

use super::files::File;
use crate::block::SECTOR_BYTES;
use crate::machine::{Buffer, Extent};

const ENTRIES: u32 = 256;
/// The most requests in flight: NT reads and two logs, or FMXIO writes, with room to spare.
const COMPLETIONS: u32 = 1024;
/// How long a busy task lets requests gather before it makes the system call that starts them.
const GATHER_NS: u64 = 20_000;

thread_local! {
    static RING: RefCell<Option<Ring>> = const { RefCell::new(None) };
}

#[derive(Clone, Copy)]
enum Transfer {
    Read,
    Write,
    /// A write that is durable when it completes.
    DurableWrite,
}

/// What the kernel is using. It stays here until the request completes, even if nobody waits.
struct Request {
    buffer: Buffer,
    _file: Arc<File>,
    waker: Option<Waker>,
    result: Option<i32>,
}

struct Ring {
    ring: IoUring,
    requests: Slab<Request>,
    in_flight: usize,
    gathering_since_ns: Option<u64>,
}

/// Gives the calling thread a ring, where the kernel and its sandbox allow one.
///
/// Writes can outlive a killed process. The ring keeps `lock` open, and so locked, until they end.
pub fn install(lock: &std::fs::File) {
    let mut builder = IoUring::builder();
    // Completions then set a flag for the task to see, and do not interrupt it.
    builder.setup_cqsize(COMPLETIONS).setup_coop_taskrun().setup_taskrun_flag();
    let ring = builder.build(ENTRIES).ok();
    let ring = ring.filter(|ring| ring.submitter().register_files(&[lock.as_raw_fd()]).is_ok());
    RING.set(ring.map(|ring| Ring {
        ring,
        requests: Slab::new(),
        in_flight: 0,
        gathering_since_ns: None,
    }));
}

pub fn is_installed() -> bool {
    RING.with_borrow(Option::is_some)
}

fn with_ring<T>(work: impl FnOnce(&mut Ring) -> T) -> Option<T> {
    RING.with_borrow_mut(|ring| ring.as_mut().map(work))
}

/// The thread must have a ring.
pub async fn read(file: &Arc<File>, offset: u64, length: usize) -> io::Result<Buffer> {
    let (mut buffer, mut done) = (Buffer::new(length), 0);
    // A read that ends inside a sector has met the end of the file.
    while done < buffer.len() && done.is_multiple_of(SECTOR_BYTES) {
        match transfer(Transfer::Read, file, (offset, buffer), done).await? {
            (filled, 0) => return Ok(filled),
            (filled, count) => (buffer, done) = (filled, done + count),
        }
    }
    Ok(buffer)
}

/// With `durable`, these bytes are durable on return. The thread must have a ring.
pub async fn write(
    file: &Arc<File>,
    (offset, mut buffer): Extent,
    durable: bool,
) -> io::Result<()> {
    let (kind, mut done) = (if durable { Transfer::DurableWrite } else { Transfer::Write }, 0);
    while done < buffer.len() {
        match transfer(kind, file, (offset, buffer), done).await? {
            (_, 0) => return Err(io::ErrorKind::WriteZero.into()),
            (rest, count) => (buffer, done) = (rest, done + count),
        }
    }
    Ok(())
}

/// One request, for an extent from byte `from` on. Returns the buffer, and the bytes transferred.
async fn transfer(
    kind: Transfer,
    file: &Arc<File>,
    extent: Extent,
    from: usize,
) -> io::Result<(Buffer, usize)> {
    let key = with_ring(|ring| ring.start(kind, file, extent, from)).expect("there is a ring");
    let poll = |ring: &mut Ring, waker: &Waker| match ring.requests[key].result {
        Some(result) => Poll::Ready((ring.requests.remove(key).buffer, result)),
        None => {
            ring.requests[key].waker = Some(waker.clone());
            Poll::Pending
        }
    };
    let (buffer, result) =
        poll_fn(|context| with_ring(|ring| poll(ring, context.waker())).expect("there is a ring"))
            .await;
    Ok((buffer, usize::try_from(result).map_err(|_| io::Error::from_raw_os_error(-result))?))
}

/// For a busy task, between pieces of work. It makes no system call unless one is due.
#[inline]
pub fn attend(now_ns: impl Fn() -> u64) {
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

/// Lets `sleep` wait on the ring, which becomes readable when a request completes.
pub fn while_idle(sleep: impl FnOnce(Option<BorrowedFd>)) {
    RING.with_borrow_mut(|ring| match ring {
        Some(ring) if ring.in_flight > 0 => {
            // Requests that the kernel had no room for would never end the sleep.
            if ring.ring.submission().is_empty() {
                sleep(Some(ring.ring.as_fd()));
            }
            ring.collect();
        }
        _ => sleep(None),
    });
}

impl Ring {
    fn start(
        &mut self,
        kind: Transfer,
        file: &Arc<File>,
        (offset, buffer): Extent,
        from: usize,
    ) -> usize {
        let key = self.requests.insert(Request {
            buffer,
            _file: Arc::clone(file),
            waker: None,
            result: None,
        });
        let (fd, buffer) = (Fd(file.file.as_raw_fd()), &mut self.requests[key].buffer[from..]);
        let offset = offset + from as u64;
        let (bytes, length) = (buffer.as_mut_ptr(), buffer.len().min(1 << 30) as u32);
        let durable = rustix::io::ReadWriteFlags::DSYNC.bits().cast_signed();
        let entry = match kind {
            Transfer::Read => opcode::Read::new(fd, bytes, length).offset(offset).build(),
            Transfer::Write => opcode::Write::new(fd, bytes, length).offset(offset).build(),
            Transfer::DurableWrite => {
                opcode::Write::new(fd, bytes, length).offset(offset).rw_flags(durable).build()
            }
        };
        let entry = entry.user_data(key as u64);
        // SAFETY: the buffer's heap memory and the file stay in `requests`, untouched, until the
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
            let request = &mut self.requests[completion.user_data() as usize];
            request.result = Some(completion.result());
            request.waker.take().into_iter().for_each(Waker::wake);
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
