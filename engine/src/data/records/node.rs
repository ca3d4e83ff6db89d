//! One block of an inverted list: a sorted array of fixed-size entries, with texts in the heap.

use std::cmp::Ordering;

use super::data_blocks::Address;
use super::page::{HEADER_BYTES, Page, Role};
use crate::data::{Isn, Key};

/// A key's head, its ISN above the offset of its text, and an address.
const LINE_BYTES: usize = 24;
/// Into how many parts each round of a search divides what is left.
const WAYS: usize = 8;

/// An entry, taken out of its block.
#[derive(Clone, Debug)]
pub struct NodeEntry {
    pub key: Key,
    pub isn: Isn,
    /// In a branch, the child that holds what lies from this entry up to the next; the first
    /// entry's own key is never compared. In a leaf, where the record was when the entry was made.
    pub target: Address,
}

impl NodeEntry {
    pub fn size_bytes(&self) -> usize {
        LINE_BYTES + heap_bytes(&self.key)
    }
}

/// A block like `page`, at `level`, holding `entries`. None if they do not fit.
pub fn build(page: &Page, level: usize, entries: &[NodeEntry]) -> Option<Page> {
    let mut new = Page::new(page.bytes().len(), Role::Index, page.owner(), level);
    entries.iter().enumerate().all(|(slot, entry)| insert(&mut new, slot, entry)).then_some(new)
}

pub fn entries(page: &Page) -> Vec<NodeEntry> {
    (0..page.count()).map(|slot| entry(page, slot)).collect()
}

#[inline(always)]
pub fn entry(page: &Page, slot: usize) -> NodeEntry {
    let (head, word) = (page.u64(offset(slot)), page.u64(offset(slot) + 8));
    NodeEntry {
        key: Key::from_parts(head, text(page, word)),
        isn: word >> 16,
        target: target(page, slot),
    }
}

#[inline]
pub fn target(page: &Page, slot: usize) -> Address {
    Address::unpack(page.u64(offset(slot) + 16))
}

/// How the entry in `slot` compares with a key and ISN.
#[inline(always)]
pub fn compare(page: &Page, slot: usize, key: &Key, isn: Isn) -> Ordering {
    page.u64(offset(slot)).cmp(&key.head).then_with(|| {
        let word = page.u64(offset(slot) + 8);
        let both_numbers = word as u16 == 0 && key.text().is_empty();
        let texts = if both_numbers { Ordering::Equal } else { text(page, word).cmp(key.text()) };
        texts.then((word >> 16).cmp(&isn))
    })
}

/// The first slot whose entry lies past a key and ISN. In a branch it is never 0.
#[inline]
pub fn slot_after(page: &Page, key: &Key, isn: Isn) -> usize {
    let first = first_head_from(page, key.head);
    let past = |slot| slot == page.count() || compare(page, slot, key, isn).is_gt();
    // Many entries can have one head, but most often one has at most.
    if let Some(slot) = (first..first + 2).find(|&slot| past(slot)) {
        return slot;
    }
    let (mut low, mut high) = (first + 2, page.count());
    while low < high {
        let middle = low.midpoint(high);
        if past(middle) { high = middle } else { low = middle + 1 }
    }
    low
}

/// The first slot whose head is not below `head`. A branch's first entry counts as below.
///
/// The block is rarely in the processor's cache, and a binary search would wait for one line of
/// memory after another. Each round here makes loads that do not depend on each other, and the
/// first round's do not even depend on the header.
#[inline]
fn first_head_from(page: &Page, head: u64) -> usize {
    let entries = page.bytes()[HEADER_BYTES..].as_chunks::<LINE_BYTES>().0;
    let below = |entry: &[u8; LINE_BYTES]| {
        entry.first_chunk().is_some_and(|it| u64::from_le_bytes(*it) < head)
    };
    let (count, mut low, mut high) = (page.count(), 0, entries.len());
    while high - low >= 2 * WAYS {
        let step = (high - low) / WAYS;
        let probes = (1..WAYS).map(|way| low + way * step);
        let passed: usize =
            probes.map(|slot| usize::from(below(&entries[slot]) & (slot < count))).sum();
        low += passed * step;
        high = count.min(std::hint::select_unpredictable(passed == WAYS - 1, high, low + step));
    }
    let low = low.max(page.level().min(1));
    low + entries[low..high].iter().filter(|entry| below(entry)).count()
}

/// False if there is no room. Removed texts count as used until the block is next built.
pub fn insert(page: &mut Page, slot: usize, entry: &NodeEntry) -> bool {
    let (at, end, text) = (offset(slot), offset(page.count()), entry.key.text());
    if end + entry.size_bytes() > page.heap() {
        return false;
    }
    let mut text_at = 0;
    if !text.is_empty() {
        text_at = page.heap() - heap_bytes(&entry.key);
        page.put(text_at, &[text.len() as u8]);
        page.put(text_at + 1, text);
        page.set_heap(text_at);
    }
    let words = [entry.key.head, entry.isn << 16 | text_at as u64, entry.target.pack()];
    page.set_count(page.count() + 1);
    page.bytes_mut().copy_within(at..end, at + LINE_BYTES);
    page.put(at, words.map(u64::to_le_bytes).as_flattened());
    true
}

pub fn remove(page: &mut Page, slot: usize) {
    let count = page.count();
    page.bytes_mut().copy_within(offset(slot + 1)..offset(count), offset(slot));
    page.set_count(count - 1);
}

#[inline]
fn offset(slot: usize) -> usize {
    HEADER_BYTES + slot * LINE_BYTES
}

fn heap_bytes(key: &Key) -> usize {
    if key.text().is_empty() { 0 } else { 1 + key.text().len() }
}

#[inline]
fn text(page: &Page, word: u64) -> &[u8] {
    match usize::from(word as u16) {
        0 => &[],
        at => &page.bytes()[at + 1..][..page.bytes()[at].into()],
    }
}
