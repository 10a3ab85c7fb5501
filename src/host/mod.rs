//! This machine: how child processes are confined, and the limits of our own.

mod data_dir;
pub mod memory;

use std::fs::{self, Permissions};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};

use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::Signal;
use nix::unistd::{User, geteuid};
use tokio::process::Command;

pub use data_dir::{DataDir, default_data_dir};

/// The account that a child runs as when the service is root: the first of `names` that exists.
pub fn unprivileged_user(names: &[&str]) -> Option<User> {
    geteuid().is_root().then(|| names.iter().find_map(|name| User::from_name(name).ok().flatten())).flatten()
}

/// Makes `path` a folder that only `user` (or we, with none) can enter.
pub fn private_folder(path: &Path, user: Option<&User>) -> std::io::Result<()> {
    fs::DirBuilder::new().recursive(true).mode(0o700).create(path)?;
    fs::set_permissions(path, Permissions::from_mode(0o700))?;
    user.map_or(Ok(()), |user| std::os::unix::fs::chown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw())))
}

/// A link is not followed. With no user, the path stays ours.
pub fn give_to(path: &Path, user: Option<&User>) -> std::io::Result<()> {
    user.map_or(Ok(()), |user| std::os::unix::fs::lchown(path, Some(user.uid.as_raw()), Some(user.gid.as_raw())))
}

/// A command with none of our environment, in its own process group, that gets `on_our_death` if we die.
pub fn confined(program: &Path, user: Option<&User>, on_our_death: Signal) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", "/usr/local/bin:/usr/bin:/bin").current_dir("/").process_group(0);
    if let Some(user) = user {
        command.uid(user.uid.as_raw()).gid(user.gid.as_raw());
    }
    #[cfg(target_os = "linux")]
    // SAFETY: prctl is async-signal-safe and touches no memory shared with the parent.
    unsafe {
        command.pre_exec(move || Ok(nix::sys::prctl::set_pdeathsig(on_our_death)?));
    }
    #[cfg(not(target_os = "linux"))]
    let _ = on_our_death;
    command
}

/// This very binary, also after an upgrade has replaced its file.
pub fn own_program() -> std::io::Result<PathBuf> {
    if cfg!(target_os = "linux") { Ok("/proc/self/exe".into()) } else { std::env::current_exe() }
}

/// Makes this process `nobody` if it is root. A child does this itself, since `nobody` may not reach our binary.
pub fn drop_root() -> nix::Result<()> {
    let Some(user) = unprivileged_user(&["nobody"]) else { return Ok(()) };
    #[cfg(target_os = "linux")]
    nix::unistd::setgroups(&[])?;
    nix::unistd::setgid(user.gid)?;
    nix::unistd::setuid(user.uid)
}

/// Limits this process, which is a child that reads or runs what a stranger wrote.
pub fn limit_process(memory: u64, cpu_seconds: u64, others: &[(Resource, u64)]) {
    let limits = [(Resource::RLIMIT_AS, memory), (Resource::RLIMIT_CPU, cpu_seconds), (Resource::RLIMIT_CORE, 0)];
    for (resource, limit) in limits.iter().chain(others) {
        // It fails only where the operator's own limit is lower.
        let _ = setrlimit(*resource, *limit, *limit);
    }
}

/// Each session needs several descriptors, and the usual soft limit is 1,024.
pub fn allow_more_descriptors() {
    let _ = getrlimit(Resource::RLIMIT_NOFILE)
        .and_then(|(soft, hard)| setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(65_536)), hard));
}

/// Gives back what many small values took, which glibc otherwise keeps for good.
pub fn return_free_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: malloc_trim touches only memory that is free.
    unsafe {
        nix::libc::malloc_trim(0);
    }
}

/// By default glibc keeps the memory of the largest page ever read, once for each thread that has read one.
pub fn return_large_buffers() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    // SAFETY: mallopt only sets the allocator's own parameters.
    unsafe {
        nix::libc::mallopt(nix::libc::M_MMAP_THRESHOLD, 128 << 10);
        nix::libc::mallopt(nix::libc::M_ARENA_MAX, 2);
    }
}
