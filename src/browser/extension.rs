//! Checking a caller's extension, and unpacking it for one browser.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use nix::unistd::User;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use zip::ZipArchive;

use crate::error::{Error, Result};
use crate::host;

const LARGEST_UNPACKED: u64 = 300 << 20;
const MOST_FILES: usize = 20_000;
const LARGEST_MANIFEST: u64 = 1 << 20;
/// Those that reach nothing outside the browser's own pages and profile. Others, such as `proxy`, `privacy`,
/// `debugger` and `nativeMessaging`, would get round the network guard.
const PERMISSIONS: &str = "activeTab alarms bookmarks browsingData contextMenus cookies declarativeContent \
    declarativeNetRequest declarativeNetRequestFeedback declarativeNetRequestWithHostAccess favicon history idle \
    notifications offscreen scripting sessions sidePanel storage tabGroups tabs unlimitedStorage webNavigation webRequest";

pub struct Package {
    archive: ZipArchive<File>,
    /// The folder that has the manifest, since people zip the folder as often as its contents.
    root: PathBuf,
    manifest: Value,
}

fn invalid(why: impl std::fmt::Display) -> Error {
    Error::invalid(format!("the extension {why}"))
}

impl Package {
    /// A ZIP or a CRX. It blocks.
    pub fn open(file: File) -> Result<Self> {
        let mut archive = ZipArchive::new(file).map_err(|why| invalid(format!("is no ZIP or CRX file: {why}")))?;
        if archive.len() > MOST_FILES || archive.decompressed_size().is_some_and(|size| size > LARGEST_UNPACKED.into())
        {
            return Err(invalid("may have 20,000 files, and 300 MiB when it is unpacked"));
        }
        let paths =
            (0..archive.len()).filter_map(|index| Some((archive.by_index_raw(index).ok()?.enclosed_name()?, index)));
        let found =
            paths.filter(|(path, _)| path.ends_with("manifest.json")).min_by_key(|(path, _)| path.components().count());
        let (path, index) = found.ok_or_else(|| invalid("has no manifest.json"))?;
        let mut text = String::new();
        let entry = archive.by_index(index).map_err(|why| invalid(format!("cannot be read: {why}")))?;
        entry
            .take(LARGEST_MANIFEST)
            .read_to_string(&mut text)
            .map_err(|why| invalid(format!("cannot be read: {why}")))?;
        let manifest: Value =
            crate::json::parse(&text).map_err(|why| invalid(format!("has a bad manifest.json: {why}")))?;
        if manifest["manifest_version"] != 3 || !manifest["name"].is_string() || !manifest["version"].is_string() {
            return Err(invalid("needs `manifest_version` 3, a `name` and a `version` in its manifest.json"));
        }
        let mut asked = manifest["permissions"].as_array().into_iter().flatten();
        if let Some(refused) = asked.find(|name| !PERMISSIONS.split(' ').any(|allowed| *name == allowed)) {
            return Err(invalid(format!("asks for the permission {refused}, which could reach beyond its session")));
        }
        Ok(Self { archive, root: path.parent().map(Path::to_owned).unwrap_or_default(), manifest })
    }

    pub fn name(&self) -> &str {
        self.manifest["name"].as_str().unwrap_or_default()
    }

    /// It blocks. Returns the extension's id in the browser, which is made from its folder's path.
    pub(super) fn unpack(mut self, into: &Path, user: Option<&User>) -> Result<String> {
        let mut room = LARGEST_UNPACKED;
        for index in 0..self.archive.len() {
            let entry = self.archive.by_index(index).map_err(|why| invalid(format!("cannot be read: {why}")))?;
            let inner = entry.enclosed_name().and_then(|path| Some(path.strip_prefix(&self.root).ok()?.to_owned()));
            // Chromium refuses the store's own signatures in an unpacked extension.
            let Some(inner) = inner.filter(|path| entry.is_file() && !path.starts_with("_metadata")) else { continue };
            let path = into.join(inner);
            std::fs::create_dir_all(path.parent().unwrap_or(into))?;
            let written = std::io::copy(&mut entry.take(room + 1), &mut File::create(&path)?);
            let written = written.map_err(|why| invalid(format!("cannot be unpacked: {why}")))?;
            room = room.checked_sub(written).ok_or_else(|| invalid("may have 300 MiB when it is unpacked"))?;
            path.ancestors().take_while(|own| own.starts_with(into)).try_for_each(|own| host::give_to(own, user))?;
        }
        // Chromium reads what was checked. With a key, the extension would choose its own id.
        let left_out = ["key", "optional_permissions", "update_url", "devtools_page", "chrome_url_overrides"];
        self.manifest
            .as_object_mut()
            .into_iter()
            .for_each(|fields| fields.retain(|name, _| !left_out.contains(&&**name)));
        std::fs::write(into.join("manifest.json"), self.manifest.to_string())?;
        let hash = Sha256::digest(into.canonicalize()?.as_os_str().as_encoded_bytes());
        Ok(hash[..16].iter().flat_map(|byte| [byte >> 4, byte & 15]).map(|digit| char::from(b'a' + digit)).collect())
    }
}

/// A profile's first preferences. An unpacked extension could otherwise read the machine's files.
pub(super) fn preferences(ids: &[String]) -> Value {
    let settings: Value = ids.iter().map(|id| (id.clone(), json!({"newAllowFileAccess": false}))).collect();
    json!({
        "extensions": {"settings": settings},
        "credentials_enable_service": false,
        "autofill": {"profile_enabled": false, "credit_card_enabled": false},
        "translate": {"enabled": false},
        "signin": {"allowed": false},
        "net": {"network_prediction_options": 2},
        "plugins": {"always_open_pdf_externally": true},
    })
}
