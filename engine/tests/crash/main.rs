//! Deterministic crash testing: the real engine and real records on the modelled machine.
//!
//! A seed decides everything: the work, the live changes, the timing of every I/O, when the power
//! goes and which sectors survive. `CRASH_SEEDS=1234` runs one seed, `CRASH_SEEDS=0..10000` a range.

mod clerk;
mod operator;
mod oracle;
mod story;

use std::ops::Range;
use std::panic::catch_unwind;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustix::time::{ClockId, clock_gettime};
use story::{Coverage, tell};

const SEEDS_A_REPORT: u64 = 1000;
/// A long run goes on after a failure, since the next may have another cause.
const MOST_FAILURES: usize = 10;

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("CRASH_SEEDS") else { return 0..250 };
    let number = |text: &str| text.parse::<u64>().expect("CRASH_SEEDS is N or FIRST..END");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

/// What the seeds of a run have found so far.
#[derive(Default)]
struct Results {
    told: u64,
    coverage: Coverage,
    failures: Vec<String>,
}

impl Results {
    fn add(&mut self, seed: u64, outcome: Result<Coverage, String>) {
        self.told += 1;
        match outcome {
            Ok(coverage) => self.coverage.add(&coverage),
            Err(why) => {
                let failure = format!("CRASH_SEEDS={seed} fails: {why}");
                println!("{failure}");
                self.failures.push(failure);
            }
        }
    }

    fn report(&self, seeds: u64, elapsed: Duration) {
        let (told, failed) = (self.told, self.failures.len());
        let cpu = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap();
        let cpu_ms = cpu.as_secs_f64() * 1e3 / told as f64;
        let (spent_s, left_s) = (elapsed.as_secs(), elapsed.as_secs() * (seeds - told) / told);
        println!(
            "{told} of {seeds} seeds in {spent_s} s, {failed} failed, {cpu_ms:.1} ms of CPU each, \
             {left_s} s to go"
        );
    }
}

#[test]
fn every_acknowledged_commit_survives_and_nothing_else_does() {
    let (seeds, started) = (seeds(), Instant::now());
    let (count, next) = (seeds.end - seeds.start, AtomicU64::new(seeds.start));
    let results = Mutex::new(Results::default());
    let work = || {
        while let seed = next.fetch_add(1, Relaxed)
            && seed < seeds.end
            && results.lock().failures.len() < MOST_FAILURES
        {
            let outcome = catch_unwind(|| tell(seed, None)).unwrap_or(Err("it panicked".into()));
            let mut results = results.lock();
            results.add(seed, outcome);
            if results.told.is_multiple_of(SEEDS_A_REPORT) || results.told == count {
                results.report(count, started.elapsed());
            }
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(work);
        }
    });
    let Results { coverage, failures, .. } = results.into_inner();
    println!("{coverage:#?}");
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    if count >= 100 {
        assert_eq!(coverage.never_met(), Vec::<&str>::new(), "the stories have become too tame");
    }
}

#[test]
fn a_seed_tells_the_same_story_every_time() {
    for seed in 0..5 {
        assert_eq!(tell(seed, None), tell(seed, None));
    }
}

#[test]
fn leaving_out_any_fsync_is_caught() {
    for file in ["WORK", "JOURNAL", "CHECKPOINT.1", "CHECKPOINT.2", "ASSO", "DATA"] {
        let fails =
            |&seed: &u64| !catch_unwind(|| tell(seed, Some(file))).is_ok_and(|it| it.is_ok());
        let seed = (0..2000).find(fails);
        println!("without the fsync of {file}, seed {seed:?} is the first to fail");
        assert!(seed.is_some(), "no seed noticed that {file} is never synced");
    }
}
