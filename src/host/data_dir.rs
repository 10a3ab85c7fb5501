//! The data folder and the scratch space, which one process holds at a time.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::Write;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};
use nix::sys::signal::{Signal, kill};
use nix::unistd::{Pid, geteuid};

/// Root gets a system folder, because an unprivileged Postgres cannot enter root's home.
pub fn default_data_dir() -> PathBuf {
    let platform = directories::ProjectDirs::from("", "", "errand").filter(|_| !geteuid().is_root());
    platform.map_or_else(|| "/var/lib/errand".into(), |folders| folders.data_dir().to_owned())
}

/// The data folder, held by one process at a time.
pub struct DataDir {
    path: PathBuf,
    scratch: tempfile::TempDir,
    _lock: File,
}

/// Each browser, with its helper processes, runs in a folder of its own inside the scratch folder.
fn browsers_in(scratch: &Path) -> Vec<Pid> {
    let uses_it = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?);
        let folder = fs::read_link(entry.path().join("cwd")).ok()?;
        folder.strip_prefix(scratch).ok()?.to_str()?.starts_with("browser-").then_some(pid)
    };
    fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(uses_it).collect()
}

/// A browser that is starting or dying writes to its profile, which fails a removal or undoes it.
fn remove_scratch(path: &Path) -> std::io::Result<()> {
    for _ in 0..200 {
        let browsers = browsers_in(path);
        if browsers.is_empty() {
            match fs::remove_dir_all(path) {
                Err(cause) if cause.kind() == std::io::ErrorKind::DirectoryNotEmpty => {}
                ended => return ended,
            }
        }
        for browser in browsers {
            let _ = kill(browser, Signal::SIGKILL);
        }
        std::thread::sleep(std::time::Duration::from_millis(50));
    }
    fs::remove_dir_all(path)
}

impl Drop for DataDir {
    fn drop(&mut self) {
        let _ = remove_scratch(self.scratch.path());
    }
}

impl DataDir {
    /// `None` if another process holds the folder.
    pub fn try_lock(path: &Path) -> anyhow::Result<Option<Self>> {
        let context = || format!("cannot use {} as the data folder (ERRAND_DATA_DIR)", path.display());
        fs::DirBuilder::new().recursive(true).mode(0o711).create(path).with_context(context)?;
        let path = path.canonicalize()?;
        let lock = File::create(path.join("lock")).with_context(context)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(cause)) => return Err(cause).with_context(context),
        }
        let scratch = Self::replace_scratch(&Self::scratch_link(&path))?;
        Ok(Some(Self { path, scratch, _lock: lock }))
    }

    pub fn lock(path: &Path) -> anyhow::Result<Self> {
        match Self::try_lock(path)? {
            Some(folder) => Ok(folder),
            None => bail!(
                "another errand process is using the data folder {}; stop it, or set ERRAND_DATA_DIR to another folder",
                path.display()
            ),
        }
    }

    /// Scratch lives in the temporary folder, where socket paths are short and other accounts can reach their part.
    /// The link lets the next start remove what a killed process left.
    fn replace_scratch(link: &Path) -> anyhow::Result<tempfile::TempDir> {
        if let Ok(old) = fs::read_link(link) {
            let named_by_us = old.file_name().is_some_and(|name| name.to_string_lossy().starts_with("errand-scratch-"));
            // A copied data folder points at the scratch of its original, which may be in use.
            let ours = fs::read_link(old.join("owner")).is_ok_and(|owner| owner == link);
            if named_by_us && ours && fs::symlink_metadata(&old)?.uid() == geteuid().as_raw() {
                remove_scratch(&old).with_context(|| format!("cannot remove {}", old.display()))?;
            }
            fs::remove_file(link)?;
        }
        let scratch = tempfile::Builder::new().prefix("errand-scratch-").tempdir()?;
        fs::set_permissions(scratch.path(), Permissions::from_mode(0o711))?;
        std::os::unix::fs::symlink(link, scratch.path().join("owner"))?;
        std::os::unix::fs::symlink(scratch.path(), link)?;
        Ok(scratch)
    }

    pub fn scratch_link(data_dir: &Path) -> PathBuf {
        data_dir.join("scratch")
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn scratch(&self) -> &Path {
        self.scratch.path()
    }

    pub fn read(&self, name: &str) -> anyhow::Result<Option<String>> {
        match fs::read_to_string(self.path.join(name)) {
            Ok(text) => Ok(Some(text.trim().to_owned())),
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => Ok(None),
            Err(cause) => Err(cause).with_context(|| format!("cannot read {}", self.path.join(name).display())),
        }
    }

    /// Writes a file that only we can read, whole or not at all.
    pub fn write(&self, name: &str, text: &str) -> anyhow::Result<()> {
        let mut file = tempfile::NamedTempFile::new_in(&self.path)?;
        writeln!(file, "{text}")?;
        file.as_file().sync_all()?;
        file.persist(self.path.join(name))?;
        Ok(File::open(&self.path)?.sync_all()?)
    }
}
