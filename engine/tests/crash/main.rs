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

use story::{Coverage, tell};

fn seeds() -> Range<u64> {
    let Ok(text) = std::env::var("CRASH_SEEDS") else { return 0..250 };
    let number = |text: &str| text.parse::<u64>().expect("CRASH_SEEDS is N or FIRST..END");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

#[test]
fn every_acknowledged_commit_survives_and_nothing_else_does() {
    let (seeds, total) = (seeds(), parking_lot::Mutex::new(Coverage::default()));
    let next = AtomicU64::new(seeds.start);
    std::thread::scope(|scope| {
        for _ in 0..std::thread::available_parallelism().unwrap().get() {
            scope.spawn(|| {
                while let seed = next.fetch_add(1, Relaxed)
                    && seed < seeds.end
                {
                    match catch_unwind(|| tell(seed, None)).unwrap_or(Err("it panicked".into())) {
                        Ok(coverage) => total.lock().add(&coverage),
                        Err(why) => {
                            next.store(seeds.end, Relaxed);
                            panic!("CRASH_SEEDS={seed} fails: {why}");
                        }
                    }
                }
            });
        }
    });
    let total = total.into_inner();
    println!("{} seeds: {total:#?}", seeds.end - seeds.start);
    if seeds.end - seeds.start >= 100 {
        assert_eq!(total.never_met(), Vec::<&str>::new(), "the stories have become too tame");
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
