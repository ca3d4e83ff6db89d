//! A sample: every counter at one moment, in the tables that the console declares.

mod arrivals;
pub mod jobs;
pub mod threads;
mod top;
pub mod users;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Map, Value, json};

use crate::cluster::locks::LOCK_BYTES;
use crate::cluster::roster::Mode;
use crate::cluster::{Cluster, Member};
use crate::data::{Data, FileNo};
use crate::machine::{Account, Machine, MachineUsage};
use crate::metrics::{Activity, Amounts, Code, Counts, Gauge, SIZES_PCT, State, keep_slowest};
use crate::response::Response;
use crate::storage::disks::VolumeTraffic;
use jobs::JobTotals;
use threads::ThreadTotals;

const DETAIL_ROWS: usize = 10;
const BLOCKER_ROWS: usize = 3;
/// In the order of [`State::WAITS`].
const WAIT_COLUMNS: [&str; 6] = [
    "wait_queued_us",
    "wait_read_us",
    "wait_hold_us",
    "wait_log_us",
    "wait_full_us",
    "wait_flush_us",
];

pub type Row = Map<String, Value>;

#[derive(Clone, Serialize)]
pub struct Sample {
    pub t: f64,
    pub tables: BTreeMap<&'static str, Vec<Row>>,
}

impl Sample {
    /// A column of the one row of totals.
    pub fn total(&self, column: &str) -> u64 {
        self.tables["system"][0][column].as_u64().unwrap_or(0)
    }
}

pub fn row(value: impl Serialize) -> Row {
    match serde_json::to_value(value) {
        Ok(Value::Object(row)) => row,
        _ => unreachable!("a row is made from a struct or an object"),
    }
}

fn file_name<M: Machine, D: Data>(cluster: &Cluster<M, D>, file: FileNo) -> &str {
    cluster.catalog.file(file).map_or("", |file| &file.definition.name)
}

/// The columns that nuclei, commands, programs and users all have.
fn usage_row(amounts: Amounts) -> Row {
    let mut columns =
        row(json!({"commands": amounts.commands, "active_us": amounts.active_ns() / 1000}));
    for (name, state) in WAIT_COLUMNS.into_iter().zip(State::WAITS) {
        columns.insert(name.into(), (amounts.time_ns[state as usize] / 1000).into());
    }
    columns
}

/// Keeps the `most` items with the lowest keys, in order.
fn keep_first<T, K: Ord>(items: &mut Vec<T>, most: usize, key: impl Fn(&T) -> K) {
    if items.len() > most {
        items.select_nth_unstable_by_key(most, &key);
        items.truncate(most);
    }
    items.sort_unstable_by_key(key);
}

/// Adds numbers to a row of totals, column by column.
fn add(totals: &mut Row, more: &Row) {
    for (column, value) in more {
        let total = totals.get(column).and_then(Value::as_u64).unwrap_or(0);
        totals.insert(column.clone(), (total + value.as_u64().unwrap_or(0)).into());
    }
}

/// Remembers the previous sample, for the columns that cover only the time since.
#[derive(Clone, Default)]
pub struct Sampler {
    threads: ThreadTotals,
    jobs: JobTotals,
    times: BTreeMap<(Code, FileNo), Counts>,
}

impl Sampler {
    pub fn sample<M: Machine, D: Data>(
        &mut self,
        cluster: &Cluster<M, D>,
        consume: bool,
    ) -> Sample {
        let mut scratch = (!consume).then(|| self.clone());
        let memory = scratch.as_mut().unwrap_or(self);
        let usage = cluster.machine.settle();
        // Whatever is in progress is counted up to this one moment, which is the sample's time.
        let (now_ns, traffic) = cluster.disks.traffic();
        for (_, member) in cluster.members() {
            member.counters.settle_waits(now_ns);
            member.backlog.lock().advance(now_ns);
        }
        cluster.shared_queue.backlog.lock().advance(now_ns);
        let (system, nuclei) = system_and_nuclei(cluster, &usage, now_ns, consume);
        let users = users::Snapshot::take(cluster);
        let (top_users, files) = top::users_and_files(cluster, users.present(), consume);
        let (commands, response_times) = memory.commands(cluster);
        let tables = BTreeMap::from([
            ("system", vec![system]),
            ("nuclei", nuclei),
            ("threads", threads::busy(cluster, &mut memory.threads)),
            ("tasks", tasks(cluster, &usage, &traffic)),
            ("pools", pools(cluster, consume)),
            ("disks", disks(cluster, &traffic, now_ns)),
            ("miss_curve", miss_curve(cluster)),
            ("jobs", jobs::busy(cluster, &mut memory.jobs)),
            ("flush_reasons", flush_reasons(cluster)),
            ("commands", commands),
            ("response_times", response_times),
            ("responses", responses(cluster)),
            ("slow_commands", slow_commands(cluster, consume)),
            ("users", users.users(DETAIL_ROWS)),
            ("holds", users.holds(DETAIL_ROWS)),
            ("blockers", users.blockers(BLOCKER_ROWS)),
            ("refusals", refusals(cluster)),
            ("command_times", top::commands(cluster)),
            ("programs", top::programs(cluster)),
            ("top_users", top_users),
            ("files", files),
        ]);
        Sample { t: cluster.run_time_s(now_ns), tables }
    }

    fn commands<M: Machine, D: Data>(&mut self, cluster: &Cluster<M, D>) -> (Vec<Row>, Vec<Row>) {
        let (mut times, mut all) = (BTreeMap::<_, Counts>::new(), Counts::default());
        for (code, file, it) in cluster.members().flat_map(|(_, it)| it.counters.by_command()) {
            let counts = it.response_times.counts();
            if counts.commands() > 0 {
                all.add(&counts);
                times.entry((code, file)).or_default().add(&counts);
            }
        }
        let command = |(key, counts): (&(Code, FileNo), &Counts)| {
            let recent = self.times.get(key).map_or_else(|| counts.clone(), |it| counts.since(it));
            row(json!({
                "command": key.0,
                "file": file_name(cluster, key.1),
                "commands": counts.commands(),
                "response_us": counts.total_ns / 1000,
                "p50_ns": recent.quantile_ns(0.5),
                "p99_ns": recent.quantile_ns(0.99),
            }))
        };
        let bucket = |(from, below, count)| {
            row(json!({"from_ns": from, "below_ns": below, "commands": count}))
        };
        let tables = (times.iter().map(command).collect(), all.buckets().map(bucket).collect());
        self.times = times;
        tables
    }
}

fn spent_us(member: &Member, accounts: &[Account]) -> u64 {
    accounts.iter().map(|&account| member.meter.spent_ns(account)).sum::<u64>() / 1000
}

const CFINT: [Account; 4] = [Account::DISPATCH, Account::IO, Account::CACHE, Account::LOCK];

/// The counters that a nucleus has and that `system` totals.
fn work(member: &Member) -> Row {
    let counters = &member.counters;
    let mut amounts = Amounts::default();
    counters.programs.iter().for_each(|program| amounts += program.amounts());
    let threads = (0..counters.threads.len() as u8).map(Account::thread);
    let work_accounts: Vec<_> = threads.chain([Account::USERS]).collect();
    let mut work = row(&counters.work);
    let plus = |column: &str, rest: u64| work[column].as_u64().unwrap_or(0) + rest;
    let cache_reads = plus("cache_hits", counters.cache_misses.get());
    let hold_requests = plus("hold_waits", counters.holds_without_wait.get());
    work.extend(usage_row(amounts));
    add(&mut work, &arrivals::of_backlog(&member.backlog.lock()));
    work.extend(row(json!({
        "cache_reads": cache_reads,
        "hold_requests": hold_requests,
        "commands": counters.commands(),
        "response_us": counters.by_command().map(|(.., it)| it.response_times.total_ns()).sum::<u64>() / 1000,
        "cpu_work_us": spent_us(member, &work_accounts),
        "cpu_dispatch_us": spent_us(member, &[Account::DISPATCH]),
        "cpu_io_us": spent_us(member, &[Account::IO, Account::LOG]),
        "cpu_cache_us": spent_us(member, &[Account::CACHE]),
        "cpu_lock_us": spent_us(member, &[Account::LOCK]),
    })));
    work
}

fn system_and_nuclei<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    usage: &MachineUsage,
    now_ns: u64,
    consume: bool,
) -> (Row, Vec<Row>) {
    let (mut system, mut nuclei) = (row(&cluster.flusher.counters), Vec::new());
    system.insert("flush_us".into(), (cluster.flusher.busy_ns(now_ns) / 1000).into());
    for (index, member) in cluster.members() {
        let (counters, pools, mut nucleus) =
            (&member.counters, &member.counters.pools, work(member));
        add(&mut system, &nucleus);
        add(&mut system, &row(&counters.rare));
        let roster = cluster.roster.lock();
        let (running, mode) = (roster.is_running(index), roster.mode(index));
        drop(roster);
        add(&mut system, &row(json!({"nuclei": u8::from(running), "users": pools.nu.used()})));
        let letter = |word: u64| Activity::unpack(word).map_or(State::Idle, |it| it.state).letter();
        let states: String = counters.threads.iter().map(|it| letter(it.activity.get())).collect();
        let waiting_for_hold = counters.waiting_for_hold.used();
        nucleus.extend(row(json!({
            "nucleus": index + 1,
            "state": match (running, mode) {
                (_, Some(Mode::Cancelled)) => "cancelled",
                (_, Some(Mode::Active) | None) => "active",
                (true, _) => "ending",
                (false, _) => "ended",
            },
            "thread_states": states.trim_end_matches(State::Idle.letter()),
            "threads": pools.nt.size(),
            "queued": pools.nc.used().saturating_sub(pools.nt.used() + waiting_for_hold),
            "waiting_for_hold": waiting_for_hold,
        })));
        nuclei.push(nucleus);
    }
    add(&mut system, &arrivals::of_shared_queue(&cluster.shared_queue));
    system.extend(jobs::totals(cluster));
    system.extend(usage.columns.iter().map(|&(name, value)| (name.into(), value.into())));
    let stops = Response::ALL.iter().filter(|it| it.is_stop());
    let stopped: u64 = stops.map(|&it| answered_with(cluster, it)).sum();
    let processors = cluster.machine.processors();
    let structure = cluster.structure.lock();
    let cache = &structure.cache;
    let shared = json!({
        "cpu_io_us": (usage.io_ns + cluster.flusher.cpu_ns()) / 1000,
        "cpu_monitor_us": usage.monitor_ns / 1000,
        "directory_reclaims": cache.reclaims,
        "blocks_changed": cache.blocks_changed,
        "changed_bytes": cluster.full_size(cache.changed_bytes.used() / cache.flush_scale),
        "changed_peak_ppm": cache.changed_bytes.peak_ppm(consume),
        "changed_limit_bytes": cluster.full_size(cache.data_bytes.size() / cache.flush_scale),
        "processors": processors,
        "stopped_commands": stopped,
    });
    drop(structure);
    add(&mut system, &row(shared));
    (system, nuclei)
}

fn tasks<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    usage: &MachineUsage,
    traffic: &[VolumeTraffic],
) -> Vec<Row> {
    let name = |kind: &str, number: usize| {
        let stem = if kind == "line" { "NETWORK".into() } else { kind.to_uppercase() };
        if number == 0 { stem } else { format!("{stem}{number:02}") }
    };
    let task = |kind: &str, nucleus: usize, state: &str, cpu_us: u64, async_io: u64| {
        row(json!({
            "name": name(kind, nucleus),
            "nucleus": nucleus,
            "kind": kind,
            "state": state,
            "cpu_us": cpu_us,
            "async_io": async_io,
        }))
    };
    let flusher = &cluster.flusher;
    let flushed = traffic.iter().filter(|(container, ..)| !matches!(*container, "WORK" | "PLOG"));
    let flush_writes = flushed.map(|(.., traffic)| traffic.writes.requests).sum();
    let io_state = if traffic.iter().any(|(.., it)| it.queue > 0) { "busy" } else { "idle" };
    let mut tasks = vec![
        task("flush", 0, &flusher.doing(), flusher.cpu_ns() / 1000, flush_writes),
        task("io", 0, io_state, usage.io_ns / 1000, 0),
        task("monitor", 0, "idle", usage.monitor_ns / 1000, 0),
    ];
    for &(kind, number, cpu_ns) in &usage.tasks {
        let mut row = task(kind, 0, "", cpu_ns / 1000, 0);
        row.insert("name".into(), name(kind, number).into());
        tasks.push(row);
    }
    // A governed machine has a CFINT task for each processor, and the names are those tasks'.
    let governed = usage.tasks.iter().any(|(kind, ..)| *kind == "cfint");
    for (index, member) in cluster.members() {
        let counters = &member.counters;
        let state = |accounts: &[Account]| {
            if accounts.contains(&member.meter.current()) { "cpu" } else { "idle" }
        };
        let log_state = if counters.log_writes_in_progress.used() > 0 { "write" } else { "idle" };
        let (users, log) = ([Account::USERS], [Account::LOG]);
        let overhead = if governed { "dispatch" } else { "cfint" };
        tasks.push(task(overhead, index + 1, state(&CFINT), spent_us(member, &CFINT), 0));
        tasks.push(task("users", index + 1, state(&users), spent_us(member, &users), 0));
        tasks.push(task(
            "log",
            index + 1,
            log_state,
            spent_us(member, &log),
            counters.log_writes.get(),
        ));
    }
    tasks
}

fn pools<M: Machine, D: Data>(cluster: &Cluster<M, D>, consume: bool) -> Vec<Row> {
    let flush_scale = cluster.config().flush_scale;
    let pool = |nucleus: usize, name: &str, gauge: &Gauge| {
        // A model scales the pools that hold blocks, but not the queues.
        let amount = |count: u64| match name {
            "NT" | "NC" | "NU" | "NH" => count,
            "CLULOCKSIZE" => count.saturating_mul(LOCK_BYTES),
            "LFIOP" | "ELEMENTS" => cluster.full_size(count / flush_scale),
            _ => cluster.full_size(count),
        };
        row(json!({
            "nucleus": nucleus,
            "name": name,
            "unit": if matches!(name, "NT" | "NC" | "NU" | "NH" | "DIRECTORY") { "count" } else { "bytes" },
            "size": amount(gauge.size()).min(i64::MAX as u64),
            "used": amount(gauge.used()),
            "high": amount(gauge.high()),
            "peak_ppm": gauge.peak_ppm(consume),
        }))
    };
    let mut rows = vec![pool(0, "LFIOP", &cluster.flusher.io_pool_bytes)];
    if cluster.config().cluster.is_some() {
        rows.push(pool(0, "CLULOCKSIZE", &cluster.locks.lock().count));
        let cache = &cluster.structure.lock().cache;
        rows.push(pool(0, "DIRECTORY", &cache.entries));
        rows.push(pool(0, "ELEMENTS", &cache.data_bytes));
    }
    for (index, member) in
        cluster.members().filter(|(index, _)| cluster.roster.lock().is_running(*index))
    {
        let pools = &member.counters.pools;
        rows.extend([
            pool(index + 1, "LBP", &pools.lbp),
            pool(index + 1, "NT", &pools.nt),
            pool(index + 1, "NC", &pools.nc),
            pool(index + 1, "NU", &pools.nu),
            pool(index + 1, "NH", &pools.nh),
            pool(index + 1, "LP", &pools.lp),
        ]);
        let private = ["CASSOMAXS", "CDATAMAXS"].into_iter().zip(&pools.private);
        let in_use = private.filter(|(_, gauge)| gauge.size() > 0);
        rows.extend(in_use.map(|(name, gauge)| pool(index + 1, name, gauge)));
    }
    rows
}

fn miss_curve<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let counters = || cluster.members().map(|(_, member)| &member.counters);
    let references: u64 = counters().map(|it| it.work.logical_reads.get()).sum();
    let rows = SIZES_PCT.iter().enumerate().map(|(size, pct)| {
        let misses: u64 = counters().map(|it| it.misses[size].get()).sum();
        row(json!({"lbp_pct": pct, "references": references, "misses": misses}))
    });
    rows.collect()
}

fn disks<M: Machine, D: Data>(
    cluster: &Cluster<M, D>,
    traffic: &[VolumeTraffic],
    now_ns: u64,
) -> Vec<Row> {
    let rows = traffic.iter().map(|(container, volume, traffic)| {
        row(json!({
            "container": container,
            "volume": volume,
            // A model does not know the size of its logs.
            "size_bytes": Some(cluster.full_size(traffic.size_bytes())).filter(|&it| it > 0 || D::HAS_BYTES),
            "queue": traffic.queue,
            "reads": traffic.reads.requests,
            "writes": traffic.writes.requests,
            "read_bytes": traffic.reads.bytes,
            "write_bytes": traffic.writes.bytes,
            "read_us": traffic.reads.ns / 1000,
            "write_us": traffic.writes.ns / 1000,
            "busy_us": traffic.busy_ns(now_ns) / 1000,
        }))
    });
    rows.collect()
}

fn flush_reasons<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let reasons = cluster.flusher.reasons.lock();
    reasons
        .iter()
        .map(|(reason, flushes)| row(json!({"reason": reason, "flushes": flushes})))
        .collect()
}

fn answered_with<M: Machine, D: Data>(cluster: &Cluster<M, D>, response: Response) -> u64 {
    cluster.members().map(|(_, it)| it.counters.responses[response as usize].get()).sum()
}

fn refusals<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let queue = |it: Response| {
        row(json!({"queue": it.parameter(), "commands": answered_with(cluster, it)}))
    };
    Response::QUEUE_FULL.map(queue).into()
}

/// A row for each code and subcode. Stops are left out, because their codes would read as timeouts.
fn responses<M: Machine, D: Data>(cluster: &Cluster<M, D>) -> Vec<Row> {
    let reported: Vec<_> = Response::ALL.iter().filter(|it| !it.is_stop()).collect();
    let rows = reported.chunk_by(|a, b| a.codes() == b.codes()).filter_map(|alike| {
        let commands: u64 = alike.iter().map(|&&it| answered_with(cluster, it)).sum();
        let (response, (code, subcode)) = (alike[0], alike[0].codes());
        (commands > 0).then(|| {
            row(json!({
                "code": code,
                "subcode": subcode,
                "meaning": response.to_string(),
                "parameter": response.parameter(),
                "commands": commands,
            }))
        })
    });
    rows.collect()
}

fn slow_commands<M: Machine, D: Data>(cluster: &Cluster<M, D>, forget: bool) -> Vec<Row> {
    let mut slowest = Vec::new();
    for (index, member) in cluster.members() {
        slowest.extend(member.counters.slowest(forget).into_iter().map(|it| (index, it)));
    }
    keep_slowest(&mut slowest, |(_, command)| command.response_ns);
    let rows = slowest.into_iter().map(|(index, command)| {
        row(json!({
            "nucleus": index + 1,
            "user": command.activity.user,
            "name": command.name.as_deref().unwrap_or_default(),
            "program": cluster.programs.name(command.program),
            "isn": (command.isn != 0).then_some(command.isn),
            "command": command.activity.code,
            "file": file_name(cluster, command.activity.file),
            "response_us": command.response_ns / 1000,
            "waited_for": command.activity.state,
        }))
    });
    rows.collect()
}
