//! A virtual display for one browser. Programs on one display can read each other's clipboard, keys and pixels.

use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::Duration;

use anyhow::Context;
use nix::sys::signal::Signal;
use nix::unistd::User;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use crate::host;
use crate::types::Viewport;

/// Room for the window's own tabs and address bar.
const FRAME: u32 = 200;

pub struct Display {
    pub server: Child,
    /// For `DISPLAY` and `XAUTHORITY`.
    pub name: String,
    pub key_file: PathBuf,
    pub width: u32,
    pub height: u32,
}

/// An entry of an X authority file, for any address and display.
fn authority(key: &[u8]) -> Vec<u8> {
    let fields: [&[u8]; 4] = [b"", b"", b"MIT-MAGIC-COOKIE-1", key];
    let counted = |field: &[u8]| [&(field.len() as u16).to_be_bytes(), field].concat();
    [0xff, 0xff].into_iter().chain(fields.into_iter().flat_map(counted)).collect()
}

impl Display {
    /// `folder` is the browser's own.
    pub async fn start(program: &Path, folder: &Path, user: Option<&User>, viewport: Viewport) -> anyhow::Result<Self> {
        let (key_file, width, height) = (folder.join("xauthority"), viewport.width, viewport.height + FRAME);
        tokio::fs::write(&key_file, authority(&rand::random::<[u8; 16]>())).await?;
        host::give_to(&key_file, user)?;
        let mut command = host::confined(program, user, Signal::SIGKILL);
        // It takes a free display, and writes its number. An abstract socket leaves no file behind.
        command.args(["-displayfd", "1", "-nolisten", "tcp", "-nolisten", "unix", "-auth"]).arg(&key_file);
        command.args(["-screen", "0", &format!("{width}x{height}x24")]).current_dir(folder);
        let mut server =
            command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true).spawn()?;
        let mut lines = BufReader::new(server.stdout.take().context("no standard output")?).lines();
        let number = tokio::time::timeout(Duration::from_secs(30), lines.next_line()).await??;
        Ok(Self { server, name: format!(":{}", number.context("Xvfb did not start")?), key_file, width, height })
    }
}
