//! What full Chromium with a window needs, beyond what the headless shell does.

use std::path::{Path, PathBuf};

use nix::unistd::User;
use tokio::process::{Child, Command};

use super::display::Display;
use super::extension::{Package, preferences};
use crate::error::{Error, ErrorCode, Result};
use crate::host;
use crate::types::Viewport;

const PROGRAMS: [&str; 5] =
    ["/usr/lib/chromium/chromium", "chromium", "chromium-browser", "google-chrome-stable", "google-chrome"];

const FLAGS: &[&str] = &[
    "--ozone-platform=x11",
    "--window-position=0,0",
    "--no-default-browser-check",
    "--disable-search-engine-choice-screen",
    // Nobody could answer a prompt, since none is part of the page.
    "--deny-permission-prompts",
    "--noerrdialogs",
    // The headless shell opens every popup too.
    "--disable-popup-blocking",
    // The browser outlives its last tab, which is then replaced.
    "--keep-alive-for-test",
];

pub struct Window {
    /// Chromium and Xvfb.
    pub programs: (PathBuf, PathBuf),
    pub viewport: Viewport,
    pub extensions: Vec<Package>,
}

pub fn window_programs(configured: Option<&Path>) -> Result<(PathBuf, PathBuf)> {
    let chromium = configured
        .map_or_else(|| PROGRAMS.iter().find_map(|name| which::which(name).ok()), |path| which::which(path).ok());
    chromium.zip(which::which("Xvfb").ok()).ok_or_else(|| {
        let how = "Debian: apt-get install chromium xvfb; ERRAND_FULL_CHROMIUM names another Chromium";
        Error::conflict(
            ErrorCode::NotSupported,
            format!("a session with a window needs full Chromium and Xvfb ({how})"),
        )
    })
}

impl Window {
    /// Fills the browser's `folder`, adds to its `command`, and returns the display's server and the extensions' folders.
    pub(super) async fn prepare(
        self,
        folder: &Path,
        user: Option<&User>,
        command: &mut Command,
    ) -> anyhow::Result<(Child, Vec<String>)> {
        let (mut ids, mut paths) = (Vec::new(), Vec::new());
        for package in self.extensions {
            let (path, user) = (folder.join(format!("extension-{}", ids.len())), user.cloned());
            paths.push(path.to_string_lossy().into_owned());
            ids.push(tokio::task::spawn_blocking(move || package.unpack(&path, user.as_ref())).await??);
        }
        let file = folder.join("profile/Default/Preferences");
        std::fs::create_dir_all(folder.join("profile/Default"))?;
        std::fs::write(&file, preferences(&ids).to_string())?;
        file.ancestors().take(3).try_for_each(|path| host::give_to(path, user))?;
        let Display { server, name, key_file, width, height } =
            Display::start(&self.programs.1, folder, user, self.viewport).await?;
        command
            .env("DISPLAY", name)
            .env("XAUTHORITY", key_file)
            .args(FLAGS)
            .arg(format!("--window-size={width},{height}"));
        command.arg(if paths.is_empty() { "--disable-extensions" } else { "--enable-unsafe-extension-debugging" });
        Ok((server, paths))
    }
}
