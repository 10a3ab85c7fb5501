//! What a browser shows outside its page, and so outside the live view's picture: pickers, the file chooser, the
//! sign-in box and the clipboard. The viewer stands in for them.

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use crate::error::{Error, ErrorCode, Result};
use crate::ids::FileId;
use crate::page::act::{NativeUi, Point, attach, given_files, moved_to};
use crate::page::engine::Engine;
use crate::page::network::{Deed, Downloads, Interceptor, Network};

pub struct Prompts {
    pub(in crate::page) engine: Arc<Engine>,
    pub(in crate::page) network: Arc<Network>,
    pub(in crate::page) native: Arc<NativeUi>,
    pub(in crate::page) downloads: Arc<Downloads>,
    pub(in crate::page) interceptor: Arc<Interceptor>,
}

impl Prompts {
    /// The first frame's answer that is not null, redacted.
    async fn ask(&self, name: &str) -> Result<Option<Value>> {
        let asking = self.engine.call_everywhere::<Option<Value>>(name, json!({}));
        let answers = self.engine.tabs.in_time(Duration::from_secs(2), asking).await?.answers;
        self.engine.redactor().scrub(answers.into_iter().rev().find_map(|(.., found)| found))
    }

    /// The select or picker that a press here would open.
    pub async fn picker_at(&self, x: f64, y: f64) -> Option<Value> {
        let tab = self.engine.main_frame().ok()?;
        let moving = async { Ok(self.engine.send(&tab, moved_to(Point { x, y })).await?) };
        self.engine.tabs.in_time(Duration::from_secs(2), moving).await.ok()?;
        self.ask("hoveredPicker").await.ok()?
    }

    /// A selection can be any part of a secret, which the redactor would not know.
    pub async fn selected_text(&self) -> Result<Option<Value>> {
        if !self.engine.redactor().is_empty() {
            return Err(Error::invalid("nothing can be copied out of a session that has secrets"));
        }
        Ok(self.ask("selectedText").await.unwrap_or_default())
    }

    /// A real one would take all input for as long as it is open.
    pub fn close_chooser(&self) {
        self.native.take_chooser();
    }

    /// Whether the file chooser that is open takes several files.
    pub fn chooser(&self) -> Option<bool> {
        self.native.chooser().map(|chooser| chooser.takes_several)
    }

    /// With no files, the chooser is only closed.
    pub async fn choose_files(&self, ids: &[FileId]) -> Result<()> {
        let chooser = self.native.take_chooser();
        let chooser =
            chooser.ok_or_else(|| Error::conflict(ErrorCode::NotAFileInput, "the page no longer asks for a file"))?;
        if ids.is_empty() {
            return Ok(());
        }
        let (_, paths) = given_files(&self.engine, &self.downloads, ids).await?;
        let tab = self.engine.main_frame()?;
        self.network.log().note(Deed::Input, &tab.tab);
        attach(&self.engine, chooser, paths).await
    }

    /// The origin whose page has asked for HTTP authentication.
    pub fn asks_login(&self) -> Option<String> {
        let url = self.engine.tabs.list().active_tab()?.url.clone();
        let origin = url::Url::parse(&url).ok()?.origin().ascii_serialization();
        self.network.log().header_from(&url, "www-authenticate").map(|_| origin)
    }

    /// It holds for that origin until the session ends, and for the next load of its page.
    pub async fn give_login(&self, username: String, password: String) -> Result<()> {
        let origin =
            self.asks_login().ok_or_else(|| Error::conflict(ErrorCode::NoDialog, "the page asks for no login"))?;
        self.interceptor.give_login(origin, username, password).await
    }
}
