//! Inverted lists: a B-tree of (value, ISN) for each descriptor, whose root never moves.
//!
//! Blocks are not merged. One that empties is freed.

use super::data_blocks::{self, Address};
use super::node::{self, NodeEntry};
use super::page::{Page, Role};
use super::space;
use crate::block::{BlockId, Rabn};
use crate::data::{Cursor, Entry, Hint, Isn, Key};
use crate::pool::{Pool, Step, View};

/// How many records a sequential read prefetches at a time.
pub const READ_AHEAD: usize = 8;

/// The first entry past the cursor.
#[inline(always)]
pub fn next(view: &mut View<Page>, root: Rabn, owner: u16, cursor: &Cursor) -> Step<Option<Entry>> {
    let after = &cursor.at;
    let (leaf, slot) = (after.hint.leaf, usize::from(after.hint.slot));
    if leaf != 0 {
        // The leaf may have been split, freed or reused since. If the cursor still lies between
        // this entry and the next, none of that matters.
        let page = view.read(BlockId::asso(leaf))?;
        let order = |slot| node::compare(page, slot, &after.key, after.isn);
        if page.is(Role::Index, owner)
            && page.level() == 0
            && slot + 1 < page.count()
            && (order(slot).is_eq() || (order(slot).is_lt() && order(slot + 1).is_gt()))
        {
            let mut entry = list_entry(page, leaf, slot + 1);
            view.read_resident(after.hint.branches.into());
            entry.hint.ahead = match after.hint.ahead {
                0 | 1 => read_ahead(view.pool(), entry.hint, cursor.last_head()),
                ahead => ahead - 1,
            };
            return Ok(Some(entry));
        }
    }
    let mut entry = seek(view, root, after)?;
    if let Some(Entry { hint, .. }) = &mut entry {
        hint.ahead = read_ahead(view.pool(), *hint, cursor.last_head());
    }
    Ok(entry)
}

/// Prefetches the records of the entries that follow, up to a head. Returns [`Hint::ahead`].
fn read_ahead(pool: &Pool<Page>, from: Hint, last_head: u64) -> u8 {
    let Some(leaf) = pool.peek(BlockId::asso(from.leaf)) else { return 0 };
    let first = usize::from(from.slot) + 1;
    for slot in node::slots_up_to(leaf, first..first + READ_AHEAD, last_head) {
        let at = node::target(leaf, slot);
        pool.peek(at.block()).inspect(|page| data_blocks::prefetch(page, at));
    }
    READ_AHEAD as u8
}

fn seek(view: &mut View<Page>, root: Rabn, after: &Entry) -> Step<Option<Entry>> {
    // No block below the root is empty, so what is not in a leaf starts the nearest subtree to its
    // right.
    let (mut rabn, mut to_the_right) = (root, None);
    loop {
        let page = view.read(BlockId::asso(rabn))?;
        let slot = node::slot_after(page, &after.key, after.isn);
        if page.level() > 0 {
            rabn = node::target(page, slot - 1).rabn;
            if slot < page.count() {
                to_the_right = Some(node::target(page, slot).rabn);
            }
        } else if slot < page.count() {
            return Ok(Some(list_entry(page, rabn, slot)));
        } else if let Some(subtree) = to_the_right.take() {
            rabn = subtree;
        } else {
            return Ok(None);
        }
    }
}

#[inline(always)]
fn list_entry(page: &Page, rabn: Rabn, slot: usize) -> Entry {
    let NodeEntry { key, isn, target } = node::entry(page, slot);
    Entry {
        key,
        isn,
        hint: Hint { leaf: rabn, slot: slot as u16, record: target.pack(), ..Hint::default() },
    }
}

pub fn insert(view: &mut View<Page>, root: Rabn, entry: NodeEntry) -> Step<()> {
    let Some(right) = insert_under(view, root, entry)? else { return Ok(()) };
    let old = view.read(BlockId::asso(root))?.clone();
    let left = NodeEntry {
        key: Key::default(),
        isn: 0,
        target: Address::of(space::add_asso(view, old.clone())?),
    };
    let new = node::build(&old, old.level() + 1, &[left, right]).expect("two entries fit");
    view.create(BlockId::asso(root), new);
    Ok(())
}

/// If the block splits, returns the entry that its parent needs for the new right half.
fn insert_under(
    view: &mut View<Page>,
    rabn: Rabn,
    mut entry: NodeEntry,
) -> Step<Option<NodeEntry>> {
    let block = BlockId::asso(rabn);
    let page = view.read(block)?;
    let (level, slot) = (page.level(), node::slot_after(page, &entry.key, entry.isn));
    if level > 0 {
        let child = node::target(page, slot - 1).rabn;
        let Some(right) = insert_under(view, child, entry)? else { return Ok(None) };
        entry = right;
    }
    let page = view.change(block)?;
    if node::insert(page, slot, &entry) {
        return Ok(None);
    }
    let mut entries = node::entries(page);
    entries.insert(slot, entry);
    if let Some(compacted) = node::build(page, level, &entries) {
        *page = compacted;
        return Ok(None);
    }
    let (left, right) = entries.split_at(split_point(&entries, slot));
    let right_page = node::build(page, level, right).expect("half of a block fits in one");
    *page = node::build(page, level, left).expect("half of a block fits in one");
    Ok(Some(NodeEntry {
        target: Address::of(space::add_asso(view, right_page)?),
        ..right[0].clone()
    }))
}

/// In the middle by bytes, except that ascending inserts leave full blocks behind them.
fn split_point(entries: &[NodeEntry], inserted: usize) -> usize {
    if inserted == entries.len() - 1 {
        return inserted;
    }
    let mut left_bytes = entries.iter().map(NodeEntry::size_bytes).sum::<usize>() / 2;
    let fits = |entry: &&NodeEntry| {
        left_bytes = left_bytes.saturating_sub(entry.size_bytes());
        left_bytes > 0
    };
    entries.iter().take_while(fits).count().max(1)
}

pub fn remove(view: &mut View<Page>, root: Rabn, key: &Key, isn: Isn) -> Step<()> {
    if remove_under(view, root, key, isn)? {
        view.change(BlockId::asso(root))?.set_level(0);
    }
    Ok(())
}

/// Returns whether the block is now empty.
fn remove_under(view: &mut View<Page>, rabn: Rabn, key: &Key, isn: Isn) -> Step<bool> {
    let block = BlockId::asso(rabn);
    let page = view.read(block)?;
    let slot = node::slot_after(page, key, isn).wrapping_sub(1);
    if page.level() == 0 {
        let found = slot < page.count() && node::compare(page, slot, key, isn).is_eq();
        assert!(found, "{block} lacks the index entry of ISN {isn}");
    } else {
        let child = node::target(page, slot).rabn;
        if !remove_under(view, child, key, isn)? {
            return Ok(false);
        }
        space::free_asso(view, child)?;
    }
    let page = view.change(block)?;
    node::remove(page, slot);
    Ok(page.count() == 0)
}
