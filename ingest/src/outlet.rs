//! Hands a text's blocks on as they are read, since short blocks take many times the memory of their text.

use lorebase_document::{Block, Extracted, Failure, Host};

const BLOCKS_IN_AN_OFFER: usize = 1_000;

pub(crate) struct Outlet<'a> {
    /// `None` for a file inside another, whose blocks go where that file's reader puts them.
    pub host: Option<&'a mut dyn Host>,
}

impl Outlet<'_> {
    /// Returns the blocks that the host did not take. The last is always among them.
    pub fn pass(self, blocks: impl Iterator<Item = Block>) -> Result<Extracted, Failure> {
        let Some(host) = self.host else { return Ok(Vec::from_iter(blocks).into()) };
        let mut left = Vec::new();
        for (number, block) in blocks.enumerate() {
            if number > 0 && number % BLOCKS_IN_AN_OFFER == 0 {
                host.offer_blocks(&mut left)?;
            }
            left.push(block);
        }
        Ok(left.into())
    }
}
