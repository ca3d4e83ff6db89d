//! The address converter: a radix tree from ISN to a record's block and slot.
//!
//! ISNs only grow, so blocks of the tree are freed as they empty; a file that is filled at one end
//! and purged at the other stays the same size.

use super::data_blocks::Address;
use super::page::{HEADER_BYTES, Page, Role};
use super::space;
use crate::block::{BlockId, Rabn};
use crate::data::Isn;
use crate::pool::{Step, View};

/// An address. Above the leaves, only its RABN is used, for a child.
const ELEMENT_BYTES: usize = 8;
const NOWHERE: Address = Address::of(0);

pub struct Converter {
    /// `spans[level]` ISNs lie under one element of a block at that level.
    spans: [u64; 8],
}

impl Converter {
    pub fn new(asso_bytes: usize) -> Self {
        let fanout = ((asso_bytes - HEADER_BYTES) / ELEMENT_BYTES) as u64;
        Self { spans: std::array::from_fn(|level| fanout.saturating_pow(level as u32)) }
    }

    #[inline(always)]
    pub fn get(&self, view: &mut View<Page>, root: Rabn, isn: Isn) -> Step<Option<Address>> {
        let mut page = view.read(BlockId::asso(root))?;
        if isn >= self.spans[page.level() + 1] {
            return Ok(None);
        }
        let mut rest = isn;
        for level in (1..=page.level()).rev() {
            let child = element(page, rest / self.spans[level]).rabn;
            if child == 0 {
                return Ok(None);
            }
            rest %= self.spans[level];
            page = view.read(BlockId::asso(child))?;
        }
        Ok(Some(element(page, rest)).filter(|address| address.rabn != 0))
    }

    pub fn set(
        &self,
        view: &mut View<Page>,
        root: Rabn,
        isn: Isn,
        to: Option<Address>,
    ) -> Step<()> {
        loop {
            let page = view.read(BlockId::asso(root))?;
            if isn < self.spans[page.level() + 1] {
                return self.set_under(view, root, isn, to.unwrap_or(NOWHERE)).map(drop);
            }
            // The root keeps its RABN, so the tree grows by pushing the root's contents down.
            let old = page.clone();
            let mut new = like(&old, old.level() + 1);
            if old.count() > 0 {
                set_element(&mut new, 0, Address::of(space::add_asso(view, old)?));
            }
            view.create(BlockId::asso(root), new);
        }
    }

    /// Each element in use of a block, with the first ISN under it.
    pub fn elements(&self, page: &Page, first: Isn) -> Vec<(Isn, Address)> {
        (0..self.spans[1])
            .map(|index| (first + index * self.spans[page.level()], element(page, index)))
            .filter(|(_, address)| address.rabn != 0)
            .collect()
    }

    /// Returns whether the block is now empty.
    fn set_under(&self, view: &mut View<Page>, rabn: Rabn, rest: u64, to: Address) -> Step<bool> {
        let block = BlockId::asso(rabn);
        let page = view.read(block)?;
        let (level, span) = (page.level(), self.spans[page.level()]);
        let index = rest / span;
        if level == 0 {
            return Ok(set_element(view.change(block)?, index, to) == 0);
        }
        let mut child = element(page, index).rabn;
        if child == 0 {
            let empty = like(page, level - 1);
            child = space::add_asso(view, empty)?;
            set_element(view.change(block)?, index, Address::of(child));
        }
        if !self.set_under(view, child, rest % span, to)? {
            return Ok(false);
        }
        space::free_asso(view, child)?;
        Ok(set_element(view.change(block)?, index, NOWHERE) == 0)
    }
}

fn like(page: &Page, level: usize) -> Page {
    Page::new(page.bytes().len(), Role::Converter, page.owner(), level)
}

#[inline]
fn element(page: &Page, index: u64) -> Address {
    Address::unpack(page.u64(HEADER_BYTES + index as usize * ELEMENT_BYTES))
}

/// Returns how many elements are then in use.
fn set_element(page: &mut Page, index: u64, to: Address) -> usize {
    let count =
        page.count() + usize::from(to.rabn != 0) - usize::from(element(page, index).rabn != 0);
    page.put(HEADER_BYTES + index as usize * ELEMENT_BYTES, &to.pack().to_le_bytes());
    page.set_count(count);
    count
}
