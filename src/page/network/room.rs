//! A queue of log entries with limited room.

use std::collections::VecDeque;

#[derive(Default)]
pub struct Room {
    kept: VecDeque<(u64, usize)>,
    used: usize,
}

impl Room {
    /// Returns the oldest entries, for which there is no room any more.
    pub fn add(&mut self, order: u64, size: usize, room: usize) -> Vec<u64> {
        self.kept.push_back((order, size));
        self.used += size;
        let mut pushed_out = Vec::new();
        while let Some((old, size)) = self.kept.pop_front_if(|_| self.used > room) {
            self.used -= size;
            pushed_out.push(old);
        }
        pushed_out
    }
}
