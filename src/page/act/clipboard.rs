//! Who may use the clipboard. A headless browser has one of its own, so no other session can see it.

use std::sync::Mutex;

use chromiumoxide::cdp::browser_protocol::browser::{PermissionDescriptor, PermissionSetting, SetPermissionParams};
use url::Url;

use crate::browser::Cdp;

/// Any site may write. Only the site that is being acted in may read, and only what was copied there: a person
/// would have been asked first.
#[derive(Default)]
pub struct Clipboard(Mutex<Origins>);

#[derive(Default)]
struct Origins {
    is_writable: bool,
    reader: Option<String>,
    /// Where the last copy was made.
    source: Option<String>,
}

fn permit(cdp: &Cdp, name: &str, origin: Option<String>, setting: PermissionSetting) {
    cdp.post(
        None,
        SetPermissionParams { origin, ..SetPermissionParams::new(PermissionDescriptor::new(name), setting) },
    );
}

fn origin_of(url: &str) -> Option<String> {
    Url::parse(url)
        .ok()
        .map(|url| url.origin())
        .filter(url::Origin::is_tuple)
        .map(|origin| origin.ascii_serialization())
}

impl Clipboard {
    /// In a session that `has_secrets` no site may read, since a copy can be made where we do not see it.
    pub fn before_action(&self, cdp: &Cdp, page_url: &str, has_secrets: bool) {
        let mut origins = self.0.lock().unwrap();
        if !std::mem::replace(&mut origins.is_writable, true) {
            permit(cdp, "clipboard-write", None, PermissionSetting::Granted);
        }
        let reader = origin_of(page_url)
            .filter(|origin| !has_secrets && origins.source.as_ref().is_none_or(|source| source == origin));
        if reader == origins.reader {
            return;
        }
        let former = std::mem::replace(&mut origins.reader, reader.clone());
        for (origin, setting) in [(former, PermissionSetting::Denied), (reader, PermissionSetting::Granted)] {
            if origin.is_some() {
                permit(cdp, "clipboard-read", origin, setting);
            }
        }
    }

    /// With no page, the copy was made in a frame, and nobody may read it.
    pub fn copied_on(&self, page_url: Option<&str>) {
        self.0.lock().unwrap().source = Some(page_url.and_then(origin_of).unwrap_or_default());
    }
}
