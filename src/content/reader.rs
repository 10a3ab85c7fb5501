//! The text of a file, a large page or a mail, read in a child process. A stranger's file can make the parser overflow its stack or take all
//! memory, and neither can be caught inside the process that it happens in.

use std::io::{Read, Seek, Write};
use std::process::Stdio;
use std::time::Duration;

use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::task::block_in_place;

use super::file_text::FileText;
use super::files::text_of;
use super::main_content::main_content;
use super::markdown::{mail_to_text, to_markdown};
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::host;
use crate::text::clip;

/// The hidden subcommand that runs `serve_parent`.
pub const SUBCOMMAND: &str = "read-file";
const MEMORY: u64 = 1 << 30;
const TIME: Duration = Duration::from_secs(60);
const LONGEST_TEXT: usize = 24_000_000;
/// Below this, a page's Markdown costs less than starting a process is worth. The browser limits its depth.
const SMALL_PAGE: usize = 300_000;
static READERS: Semaphore = Semaphore::const_new(4);

#[derive(Serialize, Deserialize)]
enum Job {
    File { name: String, content_type: String },
    Page { title: Option<String> },
    Mail,
}

/// `unreadable` makes the error of words that follow the file's name.
pub async fn read(
    file: tokio::fs::File,
    name: &str,
    content_type: &str,
    unreadable: impl Fn(&str) -> Error,
) -> Result<FileText> {
    in_child(file.into_std().await, Job::File { name: name.into(), content_type: content_type.into() }, unreadable)
        .await
}

/// The Markdown of a page, and the HTML that it was made of. With a `title`, that is only the main content.
pub async fn read_page(html: String, title: Option<String>) -> Result<(String, String)> {
    if html.len() < SMALL_PAGE {
        return Ok(tokio::task::spawn_blocking(move || markdown_of_page(html, title.as_deref())).await??);
    }
    let too_large = |why: &str| Error::new(Kind::TooLarge, ErrorCode::PageTooLarge, format!("the page {why}"));
    in_child(on_disk(html).await?, Job::Page { title: title.map(|title| clip(&title, 2000)) }, too_large).await
}

/// A mail's HTML has not been through a browser, so nothing has limited how deep it nests.
pub async fn read_mail(html: String) -> Result<String> {
    in_child(on_disk(html).await?, Job::Mail, |why| Error::invalid(format!("the mail's HTML {why}"))).await
}

async fn on_disk(text: String) -> Result<std::fs::File> {
    let write = move || {
        let mut file = tempfile::tempfile()?;
        file.write_all(text.as_bytes()).and_then(|()| file.rewind()).map(|()| file)
    };
    Ok(tokio::task::spawn_blocking(write).await??)
}

async fn in_child<T: DeserializeOwned>(
    input: std::fs::File,
    job: Job,
    unreadable: impl Fn(&str) -> Error,
) -> Result<T> {
    let _turn = READERS.acquire().await;
    let mut command = host::confined(&host::own_program()?, None, Signal::SIGKILL);
    // Each thread would take a share of the limit on memory.
    command.env("RAYON_NUM_THREADS", "1").env("MALLOC_ARENA_MAX", "1");
    command.args([SUBCOMMAND, &serde_json::to_string(&job)?]);
    command.stdin(input).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
    let reading = command.spawn()?.wait_with_output();
    let Ok(output) = tokio::time::timeout(TIME, reading).await else {
        return Err(unreadable("takes more than 60 s to read"));
    };
    let output = output?;
    match output.status.code() {
        Some(0) => block_in_place(|| serde_json::from_slice::<Result<T, String>>(&output.stdout))?
            .map_err(|why| unreadable(&why)),
        Some(_) => Err(unreadable("is damaged")),
        None => Err(unreadable("nests without end, or needs more than 1 GiB to read")),
    }
}

fn markdown_of_page(html: String, title: Option<&str>) -> std::io::Result<(String, String)> {
    let html = title.map(|title| main_content(&html, title)).unwrap_or(html);
    to_markdown(&html).map(|markdown| (markdown, html))
}

/// The child's side: what is on standard input becomes JSON on standard output.
pub fn serve_parent() -> anyhow::Result<()> {
    host::limit_process(MEMORY, TIME.as_secs() + 1, &[]);
    host::drop_root()?;
    let (mut bytes, job) = (Vec::new(), serde_json::from_str(&std::env::args().nth(2).unwrap_or_default())?);
    std::io::stdin().read_to_end(&mut bytes)?;
    let answer = match job {
        Job::File { name, content_type } => json!(text_of(&bytes, &name, &content_type).and_then(|text| {
            if text.markdown.len() > LONGEST_TEXT { Err("has more than 24 MB of text".into()) } else { Ok(text) }
        })),
        Job::Page { title } => json!({"Ok": markdown_of_page(String::from_utf8(bytes)?, title.as_deref())?}),
        Job::Mail => json!({"Ok": mail_to_text(str::from_utf8(&bytes)?)?}),
    };
    Ok(std::io::stdout().write_all(&serde_json::to_vec(&answer)?)?)
}
