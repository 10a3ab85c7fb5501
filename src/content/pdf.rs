//! A PDF's text, read in a child process. A stranger's file can make the parser overflow its stack or take all
//! memory, and neither can be caught inside the process that it happens in.

use std::io::{Read, Write};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::io::AsyncWriteExt;
use tokio::sync::Semaphore;

use crate::error::{Error, Result};
use crate::host;

/// The hidden subcommand that runs `serve_parent`.
pub const SUBCOMMAND: &str = "read-pdf";
const MEMORY: u64 = 1 << 30;
const TIME: Duration = Duration::from_secs(60);
const LONGEST_TEXT: usize = 24_000_000;
static READERS: Semaphore = Semaphore::const_new(4);

/// `unreadable` makes the error of words that follow the file's name.
pub async fn text_of(pdf: Vec<u8>, unreadable: impl Fn(&str) -> Error) -> Result<String> {
    let _turn = READERS.acquire().await;
    let mut command = host::confined(&host::own_program()?, None, Signal::SIGKILL);
    command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let mut child = command.spawn()?;
    let reading = async {
        if let Some(mut input) = child.stdin.take() {
            // A child that has died says so by its status.
            let _ = input.write_all(&pdf).await;
        }
        child.wait_with_output().await
    };
    let Ok(output) = tokio::time::timeout(TIME, reading).await else {
        return Err(unreadable("is a PDF that takes more than 60 s to read"));
    };
    let output = output?;
    match output.status.code() {
        Some(0) if output.stdout.len() > LONGEST_TEXT => Err(unreadable("is a PDF with more than 24 MB of text")),
        Some(0) => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        Some(_) => Err(unreadable("is a PDF that is damaged or needs a password")),
        None => Err(unreadable("is a PDF that nests without end, or needs more than 1 GiB to read")),
    }
}

/// The child's side: a PDF on standard input becomes text on standard output.
pub fn serve_parent() -> anyhow::Result<()> {
    host::limit_process(MEMORY, TIME.as_secs() + 1, &[]);
    host::drop_root()?;
    let mut pdf = Vec::new();
    std::io::stdin().read_to_end(&mut pdf)?;
    let text = pdf_extract::extract_text_from_mem(&pdf)?;
    Ok(std::io::stdout().write_all(&text.as_bytes()[..text.len().min(LONGEST_TEXT + 1)])?)
}
