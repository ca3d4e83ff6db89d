//! Threads that make blocking system calls for the tasks, started as they are needed.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::{start_thread, thread_cpu_ns};

/// The most requests in progress at once: FMXIO's limit, and room for reads and logs beside it.
const MAX_WORKERS: usize = 192;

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
        let mut queue = self.queue.lock();
        while !(queue.closed && queue.calls.is_empty()) {
            let Some(call) = queue.calls.pop_front() else {
                self.work.wait(&mut queue);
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
