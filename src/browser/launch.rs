//! One Chromium process with its own folder and its own proxy, all gone when it is dropped.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, bail};
use chromiumoxide::cdp::browser_protocol::browser::GetVersionParams;
use command_fds::{CommandFdExt, FdMapping};
use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, User};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::net::unix::pipe;
use tokio::process::{Child, ChildStderr};
use tokio_util::task::TaskTracker;

use super::cdp::Cdp;
use super::memory::Memory;
use super::window::Window;
use crate::egress::{Policy, Proxy};
use crate::host;

const HOW_TO_INSTALL: &str = "install it (Debian: apt-get install chromium-headless-shell chromium-sandbox), \
    or set ERRAND_CHROMIUM to a Chromium or Chrome program";

const PROGRAMS: [&str; 7] = [
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "google-chrome-stable",
    "google-chrome",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
];

const FLAGS: &[&str] = &[
    "--remote-debugging-pipe",
    "--site-per-process",
    // Nothing may go around the proxy: not loopback, QUIC, WebRTC (each build reads only one flag) or DNS prefetch.
    "--proxy-bypass-list=<-loopback>",
    "--disable-quic",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--disable-background-networking",
    "--disable-component-update",
    // Full Chromium still asks for some components when it first needs them.
    "--component-updater=url-source=about:blank",
    "--disable-sync",
    "--disable-breakpad",
    "--disable-default-apps",
    // Reports and background fetches are sent by the browser itself, where the guard on writes cannot pause them.
    "--disable-blink-features=BackgroundFetch",
    // RenderDocument builds a new frame for each page of the same site, which costs every navigation a few ms.
    // A spare renderer is one more process that most sessions never use.
    "--disable-features=RenderDocument,SpareRendererForSitePerProcess,Reporting,NetworkErrorLogging,NetworkTimeServiceQuerying,Translate,MediaRouter,OptimizationHints,AutofillServerCommunication,WebUIOmniboxPopup,WebUIOmniboxAimPopup",
    // On Linux the network process has no sandbox, so a process of its own would cost memory and guard nothing.
    "--enable-features=NetworkServiceInProcess2",
    "--no-first-run",
    "--password-store=basic",
    "--use-mock-keychain",
    "--mute-audio",
    // A page that is granted the camera must not get the machine's own.
    "--use-fake-device-for-media-stream",
    "--disable-gpu",
    "--disable-dev-shm-usage",
    "--hide-scrollbars",
    "--disable-smooth-scrolling",
    // A page restored from this cache would come back with refs that were declared stale.
    "--disable-back-forward-cache",
    "--disable-background-timer-throttling",
    "--disable-renderer-backgrounding",
    "--blink-settings=primaryHoverType=2,availableHoverTypes=2,primaryPointerType=4,availablePointerTypes=4",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sandbox {
    On,
    Off,
}

pub struct Launcher {
    pub program: PathBuf,
    pub sandbox: Sandbox,
    pub memory: Arc<Memory>,
    user: Option<User>,
    extra_flags: Vec<String>,
    scratch: PathBuf,
    policy: Arc<Policy>,
    cleanups: TaskTracker,
}

/// Debian's command is a shell script that would stay alive beside every browser, so its binary is run directly.
fn find_program(configured: Option<&Path>) -> anyhow::Result<PathBuf> {
    if let Some(path) = configured {
        return which::which(path)
            .with_context(|| format!("ERRAND_CHROMIUM is {}, which is no program", path.display()));
    }
    let direct = ["/usr/lib/chromium/chromium-headless-shell"];
    let found = direct.iter().chain(&PROGRAMS).find_map(|name| which::which(name).ok());
    found.with_context(|| format!("Chromium was not found: {HOW_TO_INSTALL}"))
}

impl Launcher {
    /// Finds Chromium and starts it once, to learn how it can run here.
    /// Under root it runs as `nobody`, and as root only if that fails and the operator has given up the sandbox.
    pub async fn probe(
        program: Option<&Path>,
        sandbox: Sandbox,
        extra_flags: Vec<String>,
        scratch: &Path,
        policy: Arc<Policy>,
        memory: Arc<Memory>,
    ) -> anyhow::Result<(Self, Browser)> {
        let (program, user) = (find_program(program)?, host::unprivileged_user(&["nobody"]));
        let mut launcher = Self {
            program,
            sandbox,
            memory,
            user,
            extra_flags,
            scratch: scratch.into(),
            policy,
            cleanups: TaskTracker::new(),
        };
        let browser = match launcher.launch().await {
            Ok(browser) => browser,
            Err(cause) if sandbox == Sandbox::On => bail!(
                "{cause:#}\nChromium runs unprivileged and with its sandbox, which needs user namespaces or its setuid \
                 helper (Debian: chromium-sandbox). To go without it, set ERRAND_NO_SANDBOX=true"
            ),
            Err(cause) if launcher.user.take().is_some() => {
                tracing::warn!("Chromium cannot run unprivileged here, so it runs as root: {cause:#}");
                launcher.launch().await?
            }
            Err(cause) => return Err(cause),
        };
        Ok((launcher, browser))
    }

    pub async fn launch(&self) -> anyhow::Result<Browser> {
        self.launch_with(None).await
    }

    pub async fn launch_with(&self, window: Option<Window>) -> anyhow::Result<Browser> {
        let program = window.as_ref().map_or(&self.program, |window| &window.programs.0).clone();
        let folder = tempfile::Builder::new().prefix("browser-").tempdir_in(&self.scratch)?;
        host::private_folder(folder.path(), self.user.as_ref())?;
        let proxy = Proxy::start(self.policy.clone()).await?;
        let ((browser_reads, we_write), (we_read, browser_writes)) = (std::io::pipe()?, std::io::pipe()?);
        let mut command = host::confined(&program, self.user.as_ref(), Signal::SIGKILL);
        let (display, extensions) = match window {
            Some(window) => Some(window.prepare(folder.path(), self.user.as_ref(), &mut command).await?),
            None => None,
        }
        .unzip();
        command.args(["--headless", "--disable-extensions"].iter().filter(|_| display.is_none()));
        // Full Chromium makes a socket there, whose whole path may have only 107 bytes.
        let temporary = if display.is_some() { Path::new("/proc/self/cwd") } else { folder.path() };
        command.env("HOME", folder.path()).env("TMPDIR", temporary).env("LANG", "C.UTF-8");
        let [requests, sockets] = proxy.addresses();
        // Chromium sends WebSockets, and nothing else of a page's, to the proxy that is named `socks`.
        let proxies = format!("http=socks5://{requests};https=socks5://{requests};socks=socks5://{sockets}");
        command.args(FLAGS).arg(format!("--proxy-server={proxies}"));
        // The shell then keeps its profile in memory. Full Chromium would open a second one, which DevTools does not use.
        let is_shell = program.file_name().is_some_and(|name| name.to_string_lossy().ends_with("headless-shell"));
        command.args(["--incognito", "--disk-cache-size=33554432"].iter().filter(|_| is_shell));
        command.current_dir(folder.path());
        command.arg(format!("--user-data-dir={}", folder.path().join("profile").display()));
        command
            .args((self.sandbox == Sandbox::Off).then_some("--no-sandbox"))
            .args(&self.extra_flags)
            .arg("about:blank");
        command.fd_mappings(vec![
            FdMapping { parent_fd: browser_reads.into(), child_fd: 3 },
            FdMapping { parent_fd: browser_writes.into(), child_fd: 4 },
        ])?;
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped());
        let mut child = command.spawn().with_context(|| format!("cannot run {}", program.display()))?;
        drop(command);
        let last_words = tokio::spawn(last_lines(child.stderr.take().context("no standard error")?));
        let cdp =
            Cdp::connect(pipe::Sender::from_owned_fd(we_write.into())?, pipe::Receiver::from_owned_fd(we_read.into())?);
        let extensions = extensions.unwrap_or_default();
        let mut browser = Browser {
            cdp,
            proxy,
            extensions,
            version: String::new(),
            folder: folder.path().into(),
            user: self.user.clone(),
        };
        if let Some(pid) = child.id() {
            // If memory runs out all the same, the kernel is to take a browser and not the service.
            let _ = std::fs::write(format!("/proc/{pid}/oom_score_adj"), "300");
            self.memory.add(pid, browser.cdp.clone());
        }
        self.cleanups.spawn(clean_up_after(browser.cdp.clone(), child, display, folder));
        match tokio::time::timeout(Duration::from_secs(45), browser.cdp.send(None, GetVersionParams {})).await {
            Ok(Ok(version)) => browser.version = version.product,
            _ => {
                drop(browser);
                bail!("{} did not start: {}", program.display(), last_words.await?);
            }
        }
        Ok(browser)
    }

    /// Waits until every browser that was dropped has left nothing behind.
    pub async fn cleaned_up(&self) {
        self.cleanups.close();
        self.cleanups.wait().await;
    }
}

async fn last_lines(stderr: ChildStderr) -> String {
    let (mut lines, mut kept) = (BufReader::new(stderr).split(b'\n'), VecDeque::new());
    while let Ok(Some(line)) = lines.next_segment().await {
        kept.push_back(crate::text::clip(&String::from_utf8_lossy(&line), 400));
        if kept.len() > 4 {
            kept.remove(2);
        }
    }
    Vec::from(kept).join("\n")
}

async fn clean_up_after(cdp: Cdp, mut child: Child, display: Option<Child>, folder: TempDir) {
    cdp.closed().await;
    // The group is killed before its leader is reaped, while its id cannot have been reused.
    if let Some(pid) = child.id() {
        let _ = killpg(Pid::from_raw(pid as i32), Signal::SIGKILL);
    }
    let _ = child.wait().await;
    if let Some(mut display) = display {
        let _ = display.kill().await;
    }
    // Helpers that are still dying can write one more file.
    for _ in 0..50 {
        if tokio::fs::remove_dir_all(folder.path()).await.is_ok() || !folder.path().exists() {
            break;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

pub struct Browser {
    pub cdp: Cdp,
    pub proxy: Proxy,
    pub version: String,
    /// The folders of those that are to be loaded.
    pub extensions: Vec<String>,
    folder: PathBuf,
    user: Option<User>,
}

impl Browser {
    /// A folder that the browser can use and that ends with it.
    pub fn subfolder(&self, name: &str) -> std::io::Result<PathBuf> {
        let path = self.folder.join(name);
        std::fs::create_dir(&path)?;
        host::give_to(&path, self.user.as_ref())?;
        Ok(path)
    }

    /// Puts a file where the browser can read it, in a new folder so that its name can be anything.
    pub async fn give_file(&self, name: &str, content: tokio::fs::File) -> std::io::Result<PathBuf> {
        let path = self.subfolder(&crate::ids::random_token())?.join(name);
        let mut file = tokio::fs::File::create_new(&path).await?;
        tokio::io::copy_buf(&mut BufReader::with_capacity(1 << 20, content), &mut file).await?;
        if let Some(user) = &self.user {
            std::os::unix::fs::fchown(&file, Some(user.uid.as_raw()), Some(user.gid.as_raw()))?;
        }
        Ok(path)
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.cdp.close();
    }
}
