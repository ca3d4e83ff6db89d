//! Threads that make blocking system calls for the tasks. They are started as they are needed, and
//! end after a while, because each keeps a stack and a share of the allocator's memory.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{start_thread, thread_cpu_ns};

/// The most requests in progress at once: FMXIO's limit, and room for reads and logs beside it.
const MAX_WORKERS: usize = 192;
/// A worker of this age ends as soon as nothing waits. Time spent idle would be no guide, because
/// the workers take turns, and a trickle of calls would keep them all.
const LIFETIME: Duration = Duration::from_secs(5);

type Call = Box<dyn FnOnce() + Send>;

#[derive(Default)]
struct Queue {
    calls: VecDeque<Call>,
    workers: usize,
    /// Workers that are not running a job.
    free: usize,
    closed: bool,
}

#[derive(Default)]
struct WorkerPool {
    queue: Mutex<Queue>,
    work: Condvar,
    cpu_ns: AtomicU64,
}

#[derive(Default)]
pub struct Workers(Arc<WorkerPool>);

impl Workers {
    pub async fn run<T: Send + 'static>(&self, call: impl FnOnce() -> T + Send + 'static) -> T {
        let (sender, result) = oneshot::async_channel();
        self.submit(Box::new(move || drop(sender.send(call()))));
        result.await.expect("an I/O worker died")
    }

    pub fn cpu_ns(&self) -> u64 {
        self.0.cpu_ns.load(Relaxed)
    }

    /// Each worker ends once no job is left.
    pub fn stop(&self) {
        self.0.queue.lock().closed = true;
        self.0.work.notify_all();
    }

    fn submit(&self, call: Call) {
        let mut queue = self.0.queue.lock();
        queue.calls.push_back(call);
        let short_handed = queue.calls.len() > queue.free && queue.workers < MAX_WORKERS;
        if short_handed {
            queue.workers += 1;
            queue.free += 1;
        }
        drop(queue);
        if short_handed {
            let shared = Arc::clone(&self.0);
            start_thread("io", move || shared.serve()).expect("the system has no thread to spare");
        } else {
            self.0.work.notify_one();
        }
    }
}

impl WorkerPool {
    fn serve(&self) {
        let mut booked_ns = 0;
        let retirement = Instant::now() + LIFETIME;
        let mut queue = self.queue.lock();
        loop {
            let Some(call) = queue.calls.pop_front() else {
                if queue.closed || Instant::now() >= retirement {
                    break;
                }
                self.work.wait_until(&mut queue, retirement);
                continue;
            };
            queue.free -= 1;
            MutexGuard::unlocked(&mut queue, || {
                call();
                let used_ns = thread_cpu_ns();
                self.cpu_ns.fetch_add(used_ns - booked_ns, Relaxed);
                booked_ns = used_ns;
            });
            queue.free += 1;
        }
        queue.free -= 1;
        queue.workers -= 1;
    }
}

#[cfg(test)]
mod tests {
    use futures_lite::future::block_on;

    use super::*;

    #[test]
    fn a_worker_ends_when_it_is_old_and_a_new_one_takes_the_next_call() {
        let workers = Workers::default();
        let thread_id = || std::thread::current().id();
        let first = block_on(workers.run(thread_id));
        while workers.0.queue.lock().workers > 0 {
            std::thread::sleep(LIFETIME / 10);
        }
        assert_ne!(block_on(workers.run(thread_id)), first);
        workers.stop();
    }
}
