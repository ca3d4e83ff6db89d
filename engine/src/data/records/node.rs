//! One block of an inverted list: a sorted array of fixed-size entries, with texts in the heap.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use super::data_blocks::Address;
use super::page::{HEADER_BYTES, Page, Role};
use crate::data::{Isn, Key};

/// A key's head, its ISN above the offset of its text, and an address.
const LINE_BYTES: usize = 24;
/// Into how many parts each round of a search divides what is left.
const WAYS: usize = 8;
/// Fewer entries than this are searched by halves.
const NARROW: usize = 16;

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
    let word = page.u64(offset(slot) + 8);
    NodeEntry {
        key: Key::from_parts(head(page, slot), text(page, word)),
        isn: word >> 16,
        target: target(page, slot),
    }
}

#[inline]
pub fn head(page: &Page, slot: usize) -> u64 {
    page.u64(offset(slot))
}

/// Those of these slots that are in use, and whose heads are at most `last`.
#[inline]
pub fn slots_up_to(page: &Page, slots: Range<usize>, last: u64) -> impl Iterator<Item = usize> {
    slots.take_while(move |&slot| slot < page.count() && head(page, slot) <= last)
}

#[inline]
pub fn target(page: &Page, slot: usize) -> Address {
    Address::unpack(page.u64(offset(slot) + 16))
}

/// How the entry in `slot` compares with a key and ISN.
#[inline(always)]
pub fn compare(page: &Page, slot: usize, key: &Key, isn: Isn) -> Ordering {
    head(page, slot).cmp(&key.head).then_with(|| {
        let word = page.u64(offset(slot) + 8);
        let both_numbers = word as u16 == 0 && key.text().is_empty();
        let texts = if both_numbers { Ordering::Equal } else { text(page, word).cmp(key.text()) };
        texts.then((word >> 16).cmp(&isn))
    })
}

/// The first slot whose entry lies past a key and ISN. In a branch it is never 0.
#[inline(always)]
pub fn slot_after(page: &Page, key: &Key, isn: Isn) -> usize {
    let first = Span::whole(page).first_head_from(page, key.head);
    // A search for a number starts before every entry with that head.
    if isn == 0 && key.text().is_empty() { first } else { slot_after_from(page, first, key, isn) }
}

fn slot_after_from(page: &Page, first: usize, key: &Key, isn: Isn) -> usize {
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

/// The slots of a block that a search has yet to choose among.
///
/// The block is rarely in the processor's cache, and a binary search would wait for one line of
/// memory after another. Each round here makes loads that do not depend on each other, and the
/// first round's do not even depend on the header.
#[derive(Clone, Copy)]
pub struct Span {
    low: usize,
    high: usize,
}

impl Span {
    #[inline(always)]
    pub fn whole(page: &Page) -> Self {
        Self { low: 0, high: (page.bytes().len() - HEADER_BYTES) / LINE_BYTES }
    }

    /// The first slot whose head is not below `head`. A branch's first entry counts as below.
    #[inline(always)]
    pub fn first_head_from(mut self, page: &Page, head: u64) -> usize {
        while self.is_wide() {
            self = self.narrow(page, head);
            self.prefetch(page);
        }
        // The rest is on its way from memory, and four halvings need no branch.
        let (lines, mut low) = (lines(page), self.low.max(page.level().min(1)));
        for step in [8, 4, 2, 1] {
            let last = (low + step).min(self.high).saturating_sub(1);
            let is_passed = is_below(&lines[last], head) & (low + step <= self.high);
            low = select_unpredictable(is_passed, low + step, low);
        }
        low
    }

    /// One round of that search.
    #[inline(always)]
    pub fn narrow(self, page: &Page, head: u64) -> Self {
        let (lines, count, step, mut passed) = (lines(page), page.count(), self.step(), 0);
        for slot in self.probes() {
            passed += usize::from(is_below(&lines[slot], head) & (slot < count));
        }
        let low = self.low + passed * step;
        let high = select_unpredictable(passed == WAYS - 1, self.high, low + step);
        Self { low, high: high.min(count) }
    }

    /// Prefetches what the next round reads.
    #[inline(always)]
    pub fn prefetch(self, page: &Page) {
        if self.is_wide() {
            page.prefetch(0);
            for slot in self.probes() {
                page.prefetch(offset(slot));
            }
        } else {
            page.prefetch_range(offset(self.low), NARROW * LINE_BYTES);
        }
    }

    #[inline(always)]
    fn is_wide(self) -> bool {
        self.high - self.low >= NARROW
    }

    #[inline(always)]
    fn step(self) -> usize {
        (self.high - self.low) / WAYS
    }

    #[inline(always)]
    fn probes(self) -> impl Iterator<Item = usize> {
        (1..WAYS).map(move |way| self.low + way * self.step())
    }
}

#[inline(always)]
fn lines(page: &Page) -> &[[u8; LINE_BYTES]] {
    page.bytes()[HEADER_BYTES..].as_chunks().0
}

#[inline(always)]
fn is_below(line: &[u8; LINE_BYTES], head: u64) -> bool {
    line.first_chunk().is_some_and(|it| u64::from_le_bytes(*it) < head)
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
