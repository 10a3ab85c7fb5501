//! A file's text, read in a child process. A stranger's file can make the parser overflow its stack or take all
//! memory, and neither can be caught inside the process that it happens in.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use super::files::{FileText, text_of};
use crate::error::{Error, Result};
use crate::host;

/// The hidden subcommand that runs `serve_parent`.
pub const SUBCOMMAND: &str = "read-file";
const MEMORY: u64 = 1 << 30;
const TIME: Duration = Duration::from_secs(60);
const LONGEST_TEXT: usize = 24_000_000;
static READERS: Semaphore = Semaphore::const_new(4);

/// `unreadable` makes the error of words that follow the file's name.
pub async fn read(
    bytes: Vec<u8>,
    name: &str,
    content_type: &str,
    unreadable: impl Fn(&str) -> Error,
) -> Result<FileText> {
    let _turn = READERS.acquire().await;
    let mut command = host::confined(&host::own_program()?, None, Signal::SIGKILL);
    // Each thread would take a share of the limit on memory.
    command.env("RAYON_NUM_THREADS", "1").env("MALLOC_ARENA_MAX", "1");
    command
        .args([SUBCOMMAND, name, content_type])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .kill_on_drop(true);
    let mut child = command.spawn()?;
    let reading = async {
        if let Some(mut input) = child.stdin.take() {
            // A child that has died says so by its status.
            let _ = input.write_all(&bytes).await;
        }
        child.wait_with_output().await
    };
    let Ok(output) = tokio::time::timeout(TIME, reading).await else {
        return Err(unreadable("takes more than 60 s to read"));
    };
    let output = output?;
    match output.status.code() {
        Some(0) => serde_json::from_slice::<Result<FileText, String>>(&output.stdout)?.map_err(|why| unreadable(&why)),
        Some(_) => Err(unreadable("is damaged")),
        None => Err(unreadable("nests without end, or needs more than 1 GiB to read")),
    }
}

/// The child's side: a file on standard input, whose name and type are its arguments, becomes JSON on standard output.
pub fn serve_parent() -> anyhow::Result<()> {
    host::limit_process(MEMORY, TIME.as_secs() + 1, &[]);
    host::drop_root()?;
    let (mut bytes, [name, content_type]) = (Vec::new(), [2, 3].map(|at| std::env::args().nth(at).unwrap_or_default()));
    std::io::stdin().read_to_end(&mut bytes)?;
    let text = text_of(&bytes, &name, &content_type).and_then(|text| {
        if text.markdown.len() > LONGEST_TEXT { Err("has more than 24 MB of text".into()) } else { Ok(text) }
    });
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&text)?)?)
}
