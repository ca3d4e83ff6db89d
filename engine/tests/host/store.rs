//! Records and inverted lists against a plain map, and the reuse of space.

use std::collections::BTreeMap;

use futures_lite::future::block_on;
use nucmon_engine::api::database::verify;
use nucmon_engine::data::{Key, Kind, Value};
use nucmon_engine::protocol::remote::Request;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::{User, note, open};

#[derive(Clone, Debug)]
enum Step {
    Insert(u8, usize, usize),
    Update(prop::sample::Index, u8, usize, usize),
    Delete(prop::sample::Index),
    Commit,
    Backout,
}

fn steps() -> impl Strategy<Value = Vec<Step>> {
    let (which, name, name_bytes, note_bytes) =
        (any::<prop::sample::Index>, 0..12u8, 0..=253usize, 0..4000usize);
    let step = prop_oneof![
        40 => (name.clone(), name_bytes.clone(), note_bytes.clone()).prop_map(|(a, b, c)| Step::Insert(a, b, c)),
        20 => (which(), name, name_bytes, note_bytes).prop_map(|(at, a, b, c)| Step::Update(at, a, b, c)),
        25 => which().prop_map(Step::Delete),
        2 => Just(Step::Commit),
        1 => Just(Step::Backout),
    ];
    prop::collection::vec(step, 500..1500)
}

fn config(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn a_file_behaves_like_a_map(steps in steps()) {
        let folder = tempfile::tempdir().unwrap();
        let database = open(folder.path());
        let mut user = User::of(&database);
        let (mut committed, mut current) = (BTreeMap::new(), BTreeMap::new());
        let record = |name: u8, name_bytes, note_bytes| {
            note(name.into(), &char::from(b'a' + name).to_string().repeat(name_bytes), note_bytes)
        };
        for step in steps.into_iter().chain([Step::Commit]) {
            let pick = |at: prop::sample::Index| *current.keys().nth(at.index(current.len())).unwrap();
            match step {
                Step::Insert(a, b, c) => drop(current.insert(user.insert(record(a, b, c)), record(a, b, c))),
                Step::Update(..) | Step::Delete(_) if current.is_empty() => {}
                Step::Update(at, a, b, c) => {
                    let (isn, fields, values) = (pick(at), vec![0, 1, 2], record(a, b, c));
                    user.call(Request::Update { file: 0, isn, fields, values, hold: true });
                    current.insert(isn, record(a, b, c));
                }
                Step::Delete(at) => {
                    let isn = pick(at);
                    user.call(Request::Delete { file: 0, isn });
                    current.remove(&isn);
                }
                Step::Commit => {
                    user.commit();
                    committed = current.clone();
                }
                Step::Backout => {
                    user.call(Request::Backout);
                    current = committed.clone();
                }
            }
        }
        let mut through_the_other_nucleus = User::of(&database);
        for (&isn, record) in &committed {
            let key = record.key(1, Kind::Str);
            let same = committed.iter().filter(|(_, other)| other.value(1, Kind::Str) == key.value(Kind::Str));
            let same: Vec<_> = same.map(|(&isn, _)| isn).collect();
            let mut call = |request| through_the_other_nucleus.call(request);
            prop_assert_eq!(&call(Request::Read { file: 0, isn, hold: false }).record, record);
            prop_assert_eq!(call(Request::Find { file: 0, field: 1, key }).isns, same);
        }
        database.close().unwrap();
        let findings = verify(folder.path()).unwrap();
        prop_assert_eq!((findings.problems, findings.records), (vec![], committed.len() as u64));
    }
}

proptest! {
    #![proptest_config(config(500))]

    #[test]
    fn keys_sort_as_their_values_do(
        ints: (i64, i64),
        floats in (any::<f64>(), any::<f64>()),
        texts in prop::array::uniform2(prop::collection::vec(0..2u8, 0..12)),
    ) {
        let order = |a, b| Key::from(a).cmp(&Key::from(b));
        prop_assert_eq!(order(Value::Int(ints.0), Value::Int(ints.1)), ints.0.cmp(&ints.1));
        prop_assert_eq!(Some(order(Value::Float(floats.0), Value::Float(floats.1))), floats.0.partial_cmp(&floats.1));
        prop_assert_eq!(order(Value::Bytes(&texts[0]), Value::Bytes(&texts[1])), texts[0].cmp(&texts[1]));
        let key = Key::from(Value::Float(floats.0));
        prop_assert_eq!(key.value(Kind::Float), Value::Float(floats.0));
    }
}

#[test]
fn a_file_that_is_filled_and_emptied_again_and_again_stops_growing() {
    let folder = tempfile::tempdir().unwrap();
    let blocks_after = |rounds: std::ops::Range<u32>| {
        let database = open(folder.path());
        let mut user = User::of(&database);
        for round in rounds {
            let record =
                |it: u32| note((round * 1000 + it).into(), &format!("{round}-{it:04}"), 100);
            let isns: Vec<_> = (0..1000).map(|it| user.insert(record(it))).collect();
            user.commit();
            isns.into_iter().for_each(|isn| drop(user.call(Request::Delete { file: 0, isn })));
            user.commit();
        }
        database.close().unwrap();
        verify(folder.path()).unwrap().blocks
    };
    let early = blocks_after(0..2);
    assert!(blocks_after(2..8) <= early + 2);
}

#[test]
fn a_descriptor_value_that_is_too_long_gives_56() {
    let folder = tempfile::tempdir().unwrap();
    let database = open(folder.path());
    let mut user = User::of(&database);
    user.insert(note(1.0, &"x".repeat(253), 0));
    let record = note(2.0, &"x".repeat(254), 0);
    let reply = block_on(user.0.call(Request::Insert { file: 0, record }));
    assert_eq!(reply.err().map(|response| response.codes()), Some((56, 0)));
}
