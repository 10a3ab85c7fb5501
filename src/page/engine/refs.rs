//! Ref numbers are counted here, so that none is used twice in a session, whatever documents come and go.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::frame::Frame;

const RESERVED: u64 = 200_000;
const REMEMBERED_BLOCKS: usize = 5000;

pub enum RefOwner {
    Frame(Arc<Frame>),
    /// It is too old to remember.
    Forgotten,
    NeverGiven,
}

#[derive(Default)]
pub struct Refs {
    used: u64,
    /// The frame of each block of numbers, by its first.
    blocks: BTreeMap<u64, Arc<Frame>>,
}

impl Refs {
    /// Sets a block aside and returns its first number. A call that we give up on may still run and use it.
    pub fn reserve(&mut self) -> u64 {
        self.used += RESERVED;
        self.used - RESERVED + 1
    }

    /// Notes that `frame` used the numbers from `first` up to `next`, and takes back the rest of the block.
    pub fn settle(&mut self, first: u64, next: u64, frame: &Arc<Frame>) {
        if self.used == first + RESERVED - 1 {
            self.used = next.max(first) - 1;
        }
        if next > first && self.blocks.insert(first, frame.clone()).is_none() && self.blocks.len() > REMEMBERED_BLOCKS {
            self.blocks.pop_first();
        }
    }

    pub fn owner(&self, reference: &str) -> RefOwner {
        let number = reference.strip_prefix('e').and_then(|number| number.parse().ok());
        let Some(number) = number.filter(|number| (1..=self.used).contains(number)) else {
            return RefOwner::NeverGiven;
        };
        self.blocks
            .range(..=number)
            .next_back()
            .map_or(RefOwner::Forgotten, |(_, frame)| RefOwner::Frame(frame.clone()))
    }
}
