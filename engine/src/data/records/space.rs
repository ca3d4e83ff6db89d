//! Handing out blocks. The general control block knows how far each container reaches, and heads
//! the chain of free ASSO blocks.

use super::page::{HEADER_BYTES, Page, Role};
use crate::block::{BlockId, Rabn};
use crate::pool::{Step, View};

pub const CONTROL: BlockId = BlockId::asso(1);
pub const ASSO_TOP: usize = HEADER_BYTES;
pub const DATA_TOP: usize = HEADER_BYTES + 4;

pub fn format(view: &mut View<Page>, asso_bytes: usize) {
    view.create(CONTROL, Page::new(asso_bytes, Role::Control, 0, 0)).set_u32(ASSO_TOP, 1);
}

/// Stores a new ASSO block, in a free one if there is any.
pub fn add_asso(view: &mut View<Page>, page: Page) -> Step<Rabn> {
    let rabn = match view.read(CONTROL)?.link() {
        0 => extend(view, ASSO_TOP)?,
        free => {
            let next = view.read(BlockId::asso(free))?.link();
            view.change(CONTROL)?.set_link(next);
            free
        }
    };
    view.create(BlockId::asso(rabn), page);
    Ok(rabn)
}

pub fn free_asso(view: &mut View<Page>, rabn: Rabn) -> Step<()> {
    let control = view.change(CONTROL)?;
    let mut free = Page::new(control.bytes().len(), Role::Free, 0, 0);
    free.set_link(control.link());
    control.set_link(rabn);
    view.create(BlockId::asso(rabn), free);
    Ok(())
}

/// Stores a new DATA block. It stays with its file for good, which reuses it when it has room.
pub fn add_data(view: &mut View<Page>, page: Page) -> Step<Rabn> {
    let rabn = extend(view, DATA_TOP)?;
    view.create(BlockId::data(rabn), page);
    Ok(rabn)
}

fn extend(view: &mut View<Page>, top: usize) -> Step<Rabn> {
    let control = view.change(CONTROL)?;
    let rabn = control.u32(top) + 1;
    assert!(rabn <= BlockId::MAX_RABN, "a container has run out of block numbers");
    control.set_u32(top, rabn);
    Ok(rabn)
}
