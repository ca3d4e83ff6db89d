//! One block of an inverted list: a sorted array of fixed-size lines, with texts in the heap.

use std::cmp::Ordering;

use super::page::{HEADER_BYTES, Page, Role};
use crate::block::Rabn;
use crate::data::{Isn, Key};

/// A key's head, then its ISN above the offset of its text. A branch adds a child's RABN.
const LEAF_LINE_BYTES: usize = 16;
const BRANCH_LINE_BYTES: usize = 20;

/// A line, taken out of its block. In a branch, the child holds what lies from this line up to
/// the next; the first line's own key is never compared.
#[derive(Clone, Debug)]
pub struct Line {
    pub key: Key,
    pub isn: Isn,
    pub child: Rabn,
}

impl Line {
    /// The most room it takes in a block.
    pub fn size_bytes(&self) -> usize {
        BRANCH_LINE_BYTES + heap_bytes(&self.key)
    }
}

/// A block like `page`, at `level`, holding `lines`. None if they do not fit.
pub fn build(page: &Page, level: usize, lines: &[Line]) -> Option<Page> {
    let mut new = Page::new(page.bytes().len(), Role::Index, page.owner(), level);
    lines.iter().enumerate().all(|(slot, line)| insert(&mut new, slot, line)).then_some(new)
}

pub fn lines(page: &Page) -> Vec<Line> {
    (0..page.count()).map(|slot| line(page, slot)).collect()
}

#[inline]
pub fn line(page: &Page, slot: usize) -> Line {
    let at = offset(page, slot);
    let word = page.u64(at + 8);

    let child = if page.level() == 0 { 0 } else { child(page, slot) };
    Line { key: Key::from_parts(page.u64(at), text(page, word)), isn: word >> 16, child }
}

#[inline]
pub fn child(page: &Page, slot: usize) -> Rabn {
    page.u32(HEADER_BYTES + slot * BRANCH_LINE_BYTES + LEAF_LINE_BYTES)
}

/// How the line in `slot` compares with a key and ISN.
#[inline]
pub fn compare(page: &Page, slot: usize, key: &Key, isn: Isn) -> Ordering {
    let at = offset(page, slot);
    page.u64(at).cmp(&key.head).then_with(|| {
        let word = page.u64(at + 8);
        let both_numbers = word as u16 == 0 && key.text().is_empty();
        let texts = if both_numbers { Ordering::Equal } else { text(page, word).cmp(key.text()) };
        texts.then((word >> 16).cmp(&isn))
    })
}

/// The first slot whose line lies past a key and ISN. In a branch it is never 0.
#[inline]
pub fn slot_after(page: &Page, key: &Key, isn: Isn) -> usize {
    let count = page.count();
    let low = match page.level() {
        0 => first_head_from::<LEAF_LINE_BYTES>(page, 0, key.head),
        _ => first_head_from::<BRANCH_LINE_BYTES>(page, 1, key.head),
    };
    if low == count || compare(page, low, key, isn).is_gt() {
        return low;
    }
    // Many lines can have one head, but most often just this one has.
    if low + 1 == count || compare(page, low + 1, key, isn).is_gt() {
        return low + 1;
    }
    let (mut low, mut high) = (low + 2, count);
    while low < high {
        let middle = low.midpoint(high);
        if compare(page, middle, key, isn).is_gt() { high = middle } else { low = middle + 1 }
    }
    low
}

/// The first slot from `low` on whose head is not below `head`.
///
/// The block is rarely in the processor's cache, and a binary search would wait for one line of
/// memory after another. Each round here makes loads that do not depend on each other.
#[inline]
fn first_head_from<const STRIDE: usize>(page: &Page, mut low: usize, head: u64) -> usize {
    const WAYS: usize = 8;
    let lines = page.bytes()[HEADER_BYTES..].as_chunks::<STRIDE>().0;
    let below =
        |line: &&[u8; STRIDE]| line.first_chunk().is_some_and(|it| u64::from_le_bytes(*it) < head);
    let mut high = page.count();
    while high - low > WAYS {
        let step = (high - low) / WAYS;
        let passed = (1..WAYS).filter(|way| below(&&lines[low + way * step - 1])).count();
        low += passed * step;
        high = std::hint::select_unpredictable(passed == WAYS - 1, high, low + step);
    }
    low + lines[low..high].iter().filter(below).count()
}

/// False if there is no room. Removed texts count as used until the block is next built.
pub fn insert(page: &mut Page, slot: usize, line: &Line) -> bool {
    let (at, end, stride) = (offset(page, slot), offset(page, page.count()), line_bytes(page));
    if end + stride + heap_bytes(&line.key) > page.heap() {
        return false;
    }
    let mut text_at = 0;
    if !line.key.text().is_empty() {
        text_at = page.heap() - heap_bytes(&line.key);
        page.put(text_at, &[line.key.text().len() as u8]);
        page.put(text_at + 1, line.key.text());
        page.set_heap(text_at);
    }
    let mut packed = [0; BRANCH_LINE_BYTES];
    packed[..8].copy_from_slice(&line.key.head.to_le_bytes());
    packed[8..16].copy_from_slice(&(line.isn << 16 | text_at as u64).to_le_bytes());
    packed[16..].copy_from_slice(&line.child.to_le_bytes());
    page.set_count(page.count() + 1);
    let bytes = page.bytes_mut();
    bytes.copy_within(at..end, at + stride);
    bytes[at..at + stride].copy_from_slice(&packed[..stride]);
    true
}

pub fn remove(page: &mut Page, slot: usize) {
    let (at, end, stride) = (offset(page, slot), offset(page, page.count()), line_bytes(page));
    page.bytes_mut().copy_within(at + stride..end, at);
    page.set_count(page.count() - 1);
}

#[inline]
fn line_bytes(page: &Page) -> usize {
    if page.level() == 0 { LEAF_LINE_BYTES } else { BRANCH_LINE_BYTES }
}

#[inline]
fn offset(page: &Page, slot: usize) -> usize {
    HEADER_BYTES + slot * line_bytes(page)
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
