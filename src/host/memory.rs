//! How much memory groups of processes use, and how much is left. Groups are measured only on Linux.

use std::collections::HashMap;

use nix::unistd::{Pid, getpgid};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

pub const MIB: u64 = 1 << 20;

pub struct Census {
    system: System,
    me: sysinfo::Pid,
}

impl Census {
    pub fn new() -> anyhow::Result<Self> {
        let (mut system, me) = (System::new()?, sysinfo::Pid::from_u32(std::process::id()));
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[me]), false, nothing);
        Ok(Self { system, me })
    }

    pub fn of_groups(&self, is_wanted: impl Fn(u32) -> bool) -> HashMap<u32, u64> {
        let (mut sizes, entries) = (HashMap::new(), std::fs::read_dir("/proc").into_iter().flatten().flatten());
        for pid in entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()) {
            let group = getpgid(Some(Pid::from_raw(pid))).map(|group| group.as_raw() as u32);
            if let Some(group) = group.ok().filter(|group| is_wanted(*group)) {
                *sizes.entry(group).or_default() += private_bytes(pid).unwrap_or(0);
            }
        }
        sizes
    }

    /// On the machine, or in this process's container if that has less. Cached files count as free.
    pub fn free(&mut self) -> u64 {
        self.system.refresh_memory();
        let container = self.system.process(self.me).and_then(sysinfo::Process::cgroup_limits);
        let in_container = container.map_or(u64::MAX, |limits| limits.total_memory.saturating_sub(limits.rss));
        self.system.available_memory().min(in_container)
    }
}

/// Without the program's own code, which all of a browser's processes share.
pub fn private_bytes(pid: i32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let fields = status.lines().filter_map(|line| line.split_once(':'));
    let private = fields.filter(|(name, _)| matches!(*name, "RssAnon" | "RssShmem" | "VmSwap"));
    private.map(|(_, size)| Some(size.split_whitespace().next()?.parse::<u64>().ok()? << 10)).sum()
}
