//! Takes a batch of searches through the index together, so that their waits for memory overlap.
//!
//! Each pass over the batch starts the loads that the next will need. Nothing here has to be right:
//! a search that meets a missing block is dropped, and a command checks its hint before using it.

use super::data_blocks;
use super::index::READ_AHEAD;
use super::node::{self, Span};
use super::page::Page;
use crate::block::{BlockId, Rabn};
use crate::data::{Hint, Search};
use crate::pool::Pool;

/// A search on its way down, in one block.
struct Descent<'a> {
    search: &'a mut Search,
    rabn: Rabn,
    page: &'a Page,
    span: Span,
    branches: u8,
}

pub fn run(pool: &Pool<Page>, searches: &mut [Search]) {
    let mut descents = Vec::with_capacity(searches.len());
    for search in searches {
        let rabn = search.root;
        let Some(page) = pool.get(BlockId::asso(rabn)) else { continue };
        descents.push(Descent { search, rabn, page, span: Span::whole(page), branches: 0 });
    }
    let mut records = Vec::with_capacity(READ_AHEAD * descents.len());
    while !descents.is_empty() {
        for Descent { page, span, .. } in &mut descents {
            *span = Span::whole(page);
            span.prefetch(page);
        }
        for Descent { search, page, span, .. } in &mut descents {
            *span = span.narrow(page, search.first);
            span.prefetch(page);
        }
        descents.retain_mut(|it| {
            let slot = it.span.first_head_from(it.page, it.search.first);
            if it.page.level() > 0 {
                (it.rabn, it.branches) = (node::target(it.page, slot - 1).rabn, it.branches + 1);
                pool.prefetch_frame(BlockId::asso(it.rabn));
                return true;
            }
            for slot in node::slots_up_to(it.page, slot..slot + READ_AHEAD, it.search.last) {
                let at = node::target(it.page, slot);
                pool.prefetch_frame(at.block());
                records.push(at);
            }
            // A hint holds only between two entries of one leaf.
            if (1..it.page.count()).contains(&slot) {
                let (leaf, slot, branches, ahead) =
                    (it.rabn, slot as u16 - 1, it.branches, READ_AHEAD as u8);
                it.search.hint = Hint { leaf, slot, branches, ahead, record: 0 };
            }
            false
        });
        descents
            .retain_mut(|it| pool.get(BlockId::asso(it.rabn)).map(|page| it.page = page).is_some());
    }
    let mut found = Vec::with_capacity(records.len());
    for at in records {
        found.extend(pool.peek(at.block()).map(|page| (page, at)));
    }
    for &(page, at) in &found {
        data_blocks::prefetch(page, at);
    }
    for &(page, at) in &found {
        data_blocks::prefetch_slot(page, at.slot);
    }
}

#[cfg(test)]
mod tests {
    use super::super::Records;
    use super::*;
    use crate::block::Device;
    use crate::data::{Change, Cursor, Data, Definition, File, Index, Isn, Kind, Record, Value};
    use crate::pool::{Draft, Step, View};

    /// Runs a step and keeps its changes. Returns its result and its logical reads.
    fn apply<T>(pool: &mut Pool<Page>, step: impl FnOnce(&mut View<Page>) -> Step<T>) -> (T, u64) {
        let mut draft = Draft::default();
        let value = step(&mut View::new(pool, &mut draft)).unwrap();
        draft.changed.into_iter().for_each(|(block, page)| drop(pool.put(block, page)));
        (value, draft.read.len() as u64 + draft.resident_reads)
    }

    #[test]
    fn a_hint_leads_to_the_same_entry_in_as_many_reads_however_old_it_is() {
        const KEYS: i64 = 20_000;
        let device = Device::new(3380).unwrap();
        let (data, pool) = (Records::new(device), &mut Pool::new(device));
        let definition = Definition::new("numbers", &[("key", Kind::Int, Index::Descriptor)]);
        apply(pool, |view| data.format(view));
        let (roots, _) = apply(pool, |view| data.create_file(view, 0, &definition));
        let (file, mut rng) = (File { number: 0, definition, roots }, fastrand::Rng::with_seed(1));
        let mut insert = |pool: &mut _, isn: Isn| {
            let after = Some(Record::new(&[Value::Int(rng.i64(0..KEYS))]));
            apply(pool, |view| {
                data.write(view, &file, &Change { file: 0, isn, before: None, after })
            });
        };
        let next = |pool: &mut _, cursor: &Cursor, hint| {
            let mut cursor = cursor.clone();
            cursor.at.hint = hint;
            apply(pool, |view| Ok(data.next(view, &file, &cursor)?.map(|entry| entry.isn)))
        };

        (1..=8000).for_each(|isn| insert(pool, isn));
        let cursors =
            Vec::from_iter((-1..=KEYS).step_by(7).map(|key| Cursor::equal(0, 0, key.into())));
        let mut searches = Vec::from_iter(cursors.iter().map(|it| data.search(&file, it).unwrap()));
        run(pool, &mut searches);
        let hinted = searches.iter().filter(|search| search.hint.branches == 2).count();
        assert!(hinted > searches.len() * 9 / 10, "only {hinted} searches have a hint");
        for (cursor, search) in cursors.iter().zip(&searches) {
            assert_eq!(next(pool, cursor, search.hint), next(pool, cursor, Hint::default()));
        }

        (8001..=8500).for_each(|isn| insert(pool, isn));
        for (cursor, search) in cursors.iter().zip(&searches) {
            assert_eq!(next(pool, cursor, search.hint).0, next(pool, cursor, Hint::default()).0);
        }
    }
}
