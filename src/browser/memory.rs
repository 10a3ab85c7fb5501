//! Holding each browser to its limit of memory, and all of them to what the node has.
//!
//! It measures and kills, since a container is seldom allowed to make control groups of its own.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::cdp::Cdp;
use crate::host::memory::{Census, MIB};

/// What a session is taken to use until it is seen to use more.
const PER_SESSION: u64 = 128 * MIB;
const FOR_A_NEW_SESSION: u64 = 256 * MIB;
/// With less than this left, the kernel would soon choose what to kill.
const LAST_RESERVE: u64 = 160 * MIB;

#[derive(Clone, Copy)]
pub struct MemoryLimits {
    pub each_mib: u64,
    pub all_mib: Option<u64>,
}

pub struct Memory {
    limits: MemoryLimits,
    /// By process group.
    browsers: Mutex<HashMap<u32, Cdp>>,
    used: AtomicU64,
    free: AtomicU64,
}

impl Memory {
    pub fn watch(limits: MemoryLimits) -> anyhow::Result<Arc<Self>> {
        let memory = Arc::new(Self { limits, browsers: Mutex::default(), used: 0.into(), free: 0.into() });
        let (watched, mut census, mut ended) = (Arc::downgrade(&memory), Census::new()?, Vec::new());
        memory.measure(&mut census, &mut ended);
        std::thread::spawn(move || {
            while let Some(pause) = watched.upgrade().map(|memory| memory.measure(&mut census, &mut ended)) {
                std::thread::sleep(pause);
            }
        });
        Ok(memory)
    }

    pub(super) fn add(&self, group: u32, cdp: Cdp) {
        self.browsers.lock().unwrap().insert(group, cdp);
    }

    /// How many more sessions there is memory for, besides those that are `open`.
    pub fn room_for(&self, open: usize) -> usize {
        let promised = (open as u64 * PER_SESSION).saturating_sub(self.used.load(Relaxed));
        let spare = self.free.load(Relaxed).checked_sub(promised + FOR_A_NEW_SESSION);
        spare.map_or(0, |spare| 1 + (spare / PER_SESSION) as usize)
    }

    /// Returns when to look again: sooner when a limit is near, since a page can take gigabytes a second.
    /// `ended` has the groups that were killed and may still be dying.
    fn measure(&self, census: &mut Census, ended: &mut Vec<u32>) -> Duration {
        let browsers = {
            let mut all = self.browsers.lock().unwrap();
            all.retain(|_, cdp| !cdp.is_closed());
            all.clone()
        };
        let mut sizes = census.of_groups(|group| browsers.contains_key(&group) || ended.contains(&group));
        ended.retain(|group| sizes.contains_key(group));
        // No other browser is to pay for memory that is on its way back.
        let returning: u64 = ended.iter().filter_map(|group| sizes.remove(group)).sum();
        let (used, MemoryLimits { each_mib, all_mib }) = (sizes.values().sum(), self.limits);
        let free = (census.free() + returning).min(all_mib.map_or(u64::MAX, |all| (all * MIB).saturating_sub(used)));
        self.used.store(used, Relaxed);
        self.free.store(free, Relaxed);
        let Some((group, size)) = sizes.into_iter().max_by_key(|(_, size)| *size) else {
            return Duration::from_millis(200);
        };
        let why = if size > each_mib * MIB {
            format!("the browser took more than {each_mib} MiB (ERRAND_BROWSER_MEMORY_MIB)")
        } else if free < LAST_RESERVE && size > FOR_A_NEW_SESSION {
            format!("the node ran out of memory, and this browser was its largest, with {} MiB", size / MIB)
        } else {
            let is_near = size > FOR_A_NEW_SESSION && free.min(each_mib * MIB - size) < 1024 * MIB;
            return Duration::from_millis(if is_near { 30 } else { 200 });
        };
        tracing::warn!("a session was ended: {why}");
        browsers[&group].close_for_memory(why);
        ended.push(group);
        Duration::ZERO
    }
}
