//! What an outside DevTools client may ask of a session's browser.

use serde_json::Value;

/// Domains that only concern pages. Any other, such as Tracing, SystemInfo, Extensions, PWA or Tethering, is refused,
/// and so is any that a later Chromium adds.
const PAGE_DOMAINS: [&str; 27] = [
    "Accessibility",
    "Animation",
    "Audits",
    "CSS",
    "CacheStorage",
    "Console",
    "DOM",
    "DOMDebugger",
    "DOMSnapshot",
    "DOMStorage",
    "Debugger",
    "Emulation",
    "Fetch",
    "HeapProfiler",
    "IO",
    "IndexedDB",
    "Input",
    "Inspector",
    "Log",
    "Network",
    "Overlay",
    "Page",
    "Performance",
    "Profiler",
    "Runtime",
    "Storage",
    "WebAuthn",
];
const TARGET_METHODS: [&str; 11] = [
    "activateTarget",
    "attachToBrowserTarget",
    "attachToTarget",
    "closeTarget",
    "createTarget",
    "detachFromTarget",
    "getBrowserContexts",
    "getTargetInfo",
    "getTargets",
    "setAutoAttach",
    "setDiscoverTargets",
];
const BROWSER_METHODS: [&str; 9] = [
    "cancelDownload",
    "getVersion",
    "getWindowBounds",
    "getWindowForTarget",
    "grantPermissions",
    "resetPermissions",
    "setContentsSize",
    "setPermission",
    "setWindowBounds",
];

#[derive(Debug, PartialEq)]
pub enum Ruling {
    Pass,
    /// Answer as if it had been done: the session already does this its own way.
    Absorb,
    /// Disconnect the client, and leave the browser running.
    Disconnect,
    Refuse(&'static str),
}

fn is_web(url: &Value) -> bool {
    let parsed = url.as_str().and_then(|url| url::Url::parse(url).ok());
    url == "" || url == "about:blank" || parsed.is_some_and(|url| matches!(url.scheme(), "http" | "https" | "data"))
}

pub fn judge(method: &str, params: &Value) -> Ruling {
    const FILES: Ruling =
        Ruling::Refuse("it reads the host's files; upload through the session's files, or pass the contents");
    match method {
        "Browser.close" => Ruling::Disconnect,
        "Browser.setDownloadBehavior" | "Page.setDownloadBehavior" => Ruling::Absorb,
        "Security.enable" | "Security.disable" => Ruling::Pass,
        "Security.setIgnoreCertificateErrors" if params["ignore"] == false => Ruling::Absorb,
        "Target.createBrowserContext" => Ruling::Refuse(
            "a session has one context, which holds its proxy; use the default context or another session",
        ),
        "DOM.setFileInputFiles" | "DOM.getFileInfo" | "Page.handleFileChooser" | "Network.loadNetworkResource" => FILES,
        "Input.dispatchDragEvent" if params["data"]["files"].as_array().is_some_and(|files| !files.is_empty()) => FILES,
        "Page.navigate" | "Target.createTarget" | "Fetch.continueRequest" | "Network.continueInterceptedRequest"
            if params.get("url").is_some_and(|url| !is_web(url)) =>
        {
            Ruling::Refuse("only http, https and data URLs can be opened")
        }
        "Target.attachToTarget" | "Target.setAutoAttach"
            if params["flatten"] != true && params["autoAttach"] != false =>
        {
            Ruling::Refuse("only flat sessions are supported; pass flatten: true")
        }
        _ => match method.split_once('.') {
            Some(("Target", name)) if TARGET_METHODS.contains(&name) => Ruling::Pass,
            Some(("Browser", name)) if BROWSER_METHODS.contains(&name) => Ruling::Pass,
            Some((domain, _)) if PAGE_DOMAINS.contains(&domain) => Ruling::Pass,
            _ => Ruling::Refuse("it reaches beyond this session's pages"),
        },
    }
}
