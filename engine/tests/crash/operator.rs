//! An operator who changes everything, all the time.

use fastrand::Rng;
use nucmon_engine::cluster::roster::Mode;
use nucmon_engine::config::{
    ClusterConfig, Config, FlushConfig, Mix, NucleusConfig, Routing, WorkloadConfig,
};
use nucmon_engine::storage::folder::Label;
use nucmon_engine::user::FIRST_REMOTE_USER;

use crate::story::{Engine, pause};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// Sizes go down to a few blocks, well below what the console allows.
pub fn settings(rng: &mut Rng, label: Label) -> Config {
    let (clustered, lot) = (rng.u8(..4) > 0, rng.usize(..Mix::ALL.len()));
    let nuclei = (0..if clustered { rng.usize(1..=4) } else { 1 }).map(|_| NucleusConfig {
        lbp_bytes: pick(rng, &[10_000, 80_000, 400_000, 8 << 20]),
        asso_cache_bytes: pick(rng, &[0, 0, 10_000, 1 << 20]),
        data_cache_bytes: pick(rng, &[0, 0, 20_000, 1 << 20]),
        nt: pick(rng, &[1, 3, 20]),
        nc: pick(rng, &[4, 200, 200]),
        nu: 100,
        nh: pick(rng, &[10, 500, 500]),
        nisnhq: pick(rng, &[4, 20, 20]),
        tt_ms: pick(rng, &[15, 900_000, 900_000]),
        tnaa_ms: 900_000,
        tnae_ms: pick(rng, &[15, 900_000, 900_000]),
        tnax_ms: 900_000,
        lp_blocks: pick(rng, &[4, 20, 200]),
        nwork1buffers: pick(rng, &[1, 20]),
        nplogbuffers: pick(rng, &[1, 20]),
        nplog: pick(rng, &[0, 2, 3]),
        plog_blocks: 16,
    });
    Config {
        nuclei: nuclei.collect(),
        device: label.device,
        cluster: clustered.then(|| ClusterConfig {
            entries: pick(rng, &[2.0, 30.0, 300.0, 2500.0, 40_000.0]),
            elements: pick(rng, &[2.0, 18.0, 120.0, 1000.0, 16_000.0]),
            entry_bytes: 400,
            lock_bytes: 128 << 10,
            keep_unchanged: rng.bool(),
        }),
        element_bytes: 1024,
        flush: FlushConfig {
            lfiop_bytes: pick(rng, &[0, 10_000, 80_000, 1 << 20]),
            fmxio: pick(rng, &[1, 4, 16]),
            asytvs: rng.bool(),
        },
        read_only: false,
        workload: label.warehouses.map(|warehouses| WorkloadConfig {
            mix: pick(rng, &[Mix::UpdateHeavy, Mix::ALL[lot]]),
            users: rng.u32(..12),
            think_us: pick(rng, &[0, 2000]),
            rate: pick(rng, &[0.0, 0.0, 3000.0]),
            routing: pick(rng, &[Routing::Fixed, Routing::Shared]),
            hot_pct: 0.0,
            favoured_jobs: 1,
            favoured_pct: Some(5.0),
            batch_pct: None,
            warehouses,
            batch_jobs: 2,
            heavy_jobs: 1,
            interactive_pct: None,
        }),
        dynamic_priorities: rng.bool(),
        flush_scale: 1,
        merged_phase_bytes: 0,
        command_limit: None,
    }
}

/// Goes on until the engine has ended. A refused command is as good as any other.
pub async fn meddle(engine: &Engine, label: Label, mut rng: Rng) {
    while engine.finished() == Ok(false) {
        pause(engine, &mut rng, 20_000_000).await;
        let nucleus = rng.usize(1..=4);
        let mode = pick(&mut rng, &[Mode::Ending, Mode::Halting, Mode::Cancelled, Mode::Cancelled]);
        let peers = engine.cluster().roster.lock().active().count() > 1;
        let _ = match rng.u8(..40) {
            0..12 => engine.configure(settings(&mut rng, label)),
            12..20 if peers => engine.end(mode, Some(nucleus)),
            20..28 => engine.start_nucleus(nucleus),
            28..31 => engine.stop_user(FIRST_REMOTE_USER + rng.u32(..8)),
            31..33 => engine.synchronise(),
            33 => engine.switch_plog(),
            34 => engine.end(mode, None),
            35 => engine.inspect("holds", engine.sample(true).tables.len()).map(drop),
            _ => {
                engine.flush();
                Ok(())
            }
        };
    }
}
