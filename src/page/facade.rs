//! One browser with its tabs, put together from parts that each own their state.

use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::extensions::LoadUnpackedParams;
use chromiumoxide::cdp::browser_protocol::target::SetDiscoverTargetsParams;
use chromiumoxide::cdp::js_protocol::runtime::EvaluateParams;
use futures::{Sink, Stream};

use super::act::{Actor, Clipboard};
use super::deadline::within;
use super::devtools::Devtools;
use super::engine::Engine;
use super::events::Events;
use super::network::{Downloads, Guard, Interceptor, Network};
use super::observe::{Extent, Observer, Queries, RuleReader, extent, pdf, screenshot};
use super::profile::SiteStorage;
use super::remote::{Input, LiveState, LiveView, Press, Prompts, deliver, let_go, relay};
use super::tabs::{PageSettings, Tabs, attach_to};
use crate::browser::{Browser, CdpError};
use crate::egress::Proxy;
use crate::error::{Error, ErrorCode, Result};
use crate::redact::Redactor;
use crate::types::{Dialog, Viewport};

/// Callers take turns; see `sessions`.
pub struct Page {
    pub observer: Observer,
    pub actor: Actor,
    pub queries: Queries,
    pub rules: RuleReader,
    pub network: Arc<Network>,
    pub downloads: Arc<Downloads>,
    pub interceptor: Arc<Interceptor>,
    pub guard: Arc<Guard>,
    pub storage: Arc<SiteStorage>,
    pub live: Arc<LiveView>,
    pub prompts: Prompts,
    pub redactor: Arc<Redactor>,
    engine: Arc<Engine>,
    _events: Arc<Events>,
}

impl Page {
    /// Takes over a fresh browser, and returns once its blank tab answers.
    pub async fn open(browser: Browser) -> Result<Self> {
        let page = Self::assemble(Arc::new(Devtools::new(browser)))?;
        let engine = &page.engine;
        engine.cdp().post(None, SetDiscoverTargetsParams::new(true));
        within(Duration::from_secs(45), "the browser did not open a tab", async {
            engine.cdp().send(None, attach_to(&["page", "shared_worker"])).await?;
            engine.devtools.until(|| engine.tabs.list().active_tab().map(drop)).await?;
            Ok(engine.send(&*engine.main_frame()?, EvaluateParams::new("0")).await?)
        })
        .await?;
        page.actor.take_effects(None);
        Ok(page)
    }

    fn assemble(devtools: Arc<Devtools>) -> Result<Self> {
        let tabs = Arc::new(Tabs::new(devtools.clone()));
        let engine = Arc::new(Engine::new(devtools.clone(), tabs.clone()));
        let network = Arc::new(Network::new(devtools.clone(), tabs));
        let guard = Arc::new(Guard::new(devtools.clone(), network.clone()));
        let events = Events {
            downloads: Arc::new(Downloads::start(devtools.clone(), network.clone())?),
            interceptor: Interceptor::start(devtools.clone(), network.clone(), guard.clone()),
            guard: guard.clone(),
            storage: Arc::new(SiteStorage::new(devtools.clone())),
            live: Arc::new(LiveView::new(engine.clone())),
            console: Arc::default(),
            native: Arc::default(),
            engine: engine.clone(),
            network: network.clone(),
        };
        let actor = Actor {
            engine: engine.clone(),
            network: network.clone(),
            downloads: events.downloads.clone(),
            guard: guard.clone(),
            console: events.console.clone(),
            native: events.native.clone(),
            clipboard: Clipboard::default(),
            last_input: Default::default(),
        };
        let prompts = Prompts {
            engine: engine.clone(),
            network: network.clone(),
            native: events.native.clone(),
            downloads: events.downloads.clone(),
            interceptor: events.interceptor.clone(),
        };
        Ok(Self {
            prompts,
            observer: Observer::new(engine.clone()),
            actor,
            queries: Queries(engine.clone()),
            rules: RuleReader(engine.clone()),
            network,
            downloads: events.downloads.clone(),
            interceptor: events.interceptor.clone(),
            guard,
            storage: events.storage.clone(),
            live: events.live.clone(),
            redactor: devtools.redactor.clone(),
            engine,
            _events: events.listen(),
        })
    }

    /// Has the blank tab load its fonts and compile the engine, which the first real page then finds done.
    pub async fn rehearse(&self) {
        let _ = within(Duration::from_secs(10), "no answer", self.engine.call_main::<()>("rehearse", ())).await;
    }

    /// Applies a session's settings to the blank tab, and to every tab and frame after it.
    pub async fn configure(&self, mut settings: PageSettings) -> Result<()> {
        if settings == PageSettings::default() {
            return Ok(());
        }
        settings.name_device(self.browser_version());
        let (headers, sites) = (settings.headers.clone(), settings.header_sites.clone());
        if settings.environment.has_window() {
            self.interceptor.answer_challenges().await?;
        }
        self.engine.tabs.configure(&self.engine.main_frame()?.session, settings).await?;
        self.interceptor.add_headers(headers, sites).await
    }

    /// An extension acts as soon as it is loaded, so every policy must be in force by now.
    pub async fn load_extensions(&self) -> Result<()> {
        for folder in &self.engine.devtools.browser.extensions {
            self.engine.cdp().send(None, LoadUnpackedParams::new(folder)).await.map_err(|error| match error {
                CdpError::Refused(why) => {
                    Error::invalid(format!("an extension cannot be loaded: {}", why.replace(folder, "")))
                }
                other => other.into(),
            })?;
        }
        Ok(())
    }

    /// The active tab's URL.
    pub fn url(&self) -> String {
        self.engine.tabs.url()
    }

    /// The HTTP status of the active tab's document, if it is that of an error.
    pub fn error_status(&self) -> Option<u16> {
        self.engine.tabs.list().active_tab()?.status.filter(|status| *status >= 400)
    }

    /// The confirm or prompt that waits in the active tab.
    pub fn dialog(&self) -> Option<Dialog> {
        self.engine.tabs.dialog()
    }

    pub fn viewport(&self) -> Viewport {
        self.engine.tabs.viewport()
    }

    pub async fn extent(&self) -> Result<Extent> {
        extent(&self.engine).await
    }

    pub async fn screenshot(&self, full_page: bool) -> Result<Vec<u8>> {
        Box::pin(screenshot(&self.engine, full_page)).await
    }

    pub async fn pdf(&self) -> Result<Vec<u8>> {
        pdf(&self.engine).await
    }

    pub async fn input(&self, input: Input) -> Result<()> {
        deliver(&self.engine, &self.network, input).await
    }

    pub fn live_state(&self) -> Result<LiveState> {
        let (chooser, sign_in) = (self.prompts.chooser(), self.prompts.asks_login());
        Ok(LiveState {
            tabs: self.engine.tabs.listed()?,
            dialog: self.dialog(),
            viewport: self.viewport(),
            chooser,
            sign_in,
        })
    }

    pub fn let_go(&self, press: &Press) {
        let_go(&self.engine, press);
    }

    pub async fn relay(
        &self,
        from_client: impl Stream<Item = String> + Unpin,
        to_client: impl Sink<String> + Unpin,
        on_message: impl Fn(),
    ) -> Result<()> {
        relay(self.engine.cdp(), from_client, to_client, on_message).await
    }

    pub fn proxy(&self) -> &Proxy {
        &self.engine.devtools.browser.proxy
    }

    pub fn browser_version(&self) -> &str {
        &self.engine.devtools.browser.version
    }

    pub fn is_alive(&self) -> bool {
        !self.engine.cdp().is_closed()
    }

    pub fn is_out_of_memory(&self) -> bool {
        Error::from(self.engine.cdp().why_closed()).code == ErrorCode::OutOfMemory
    }

    /// Resolves when the browser has ended, for any reason.
    pub async fn ended(&self) -> Error {
        self.engine.cdp().closed().await;
        self.engine.cdp().why_closed().into()
    }

    /// Resolves when the browser or its active tab has died.
    pub async fn crashed(&self) -> Error {
        let tab =
            self.engine.devtools.until(|| self.engine.tabs.list().active_tab().filter(|tab| tab.crashed).map(drop));
        let why = tab.await.err().filter(|error| error.code == ErrorCode::OutOfMemory);
        why.unwrap_or_else(|| Error::conflict(ErrorCode::BrowserCrashed, "the browser crashed"))
    }

    pub fn close(&self) {
        self.engine.cdp().close();
    }
}
