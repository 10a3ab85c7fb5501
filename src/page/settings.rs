//! How every tab and frame of a session is set up.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::{emulation, network, page};
use chromiumoxide::cdp::js_protocol::runtime;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::scripts::{BRIDGE, ENGINE, HOOK, NO_PREFETCH, WORLD};
use super::{Page, attach_to};
use crate::browser::{Cdp, CdpError};
use crate::error::{Error, Result, check_range};

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Viewport {
    #[schema(minimum = 200, maximum = 3840)]
    pub width: u32,
    #[schema(minimum = 200, maximum = 2160)]
    pub height: u32,
}

impl Viewport {
    pub fn check(&self) -> Result<()> {
        check_range("viewport.width", Some(self.width), 200..=3840)?;
        check_range("viewport.height", Some(self.height), 200..=2160)
    }
}

impl Default for Viewport {
    fn default() -> Self {
        Self { width: 1280, height: 720 }
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PageSettings {
    pub viewport: Viewport,
    pub locale: Option<String>,
    pub timezone: Option<String>,
    pub user_agent: Option<String>,
    pub headers: BTreeMap<String, String>,
    /// Where `headers` go. With none, they go to the first site that is opened.
    pub header_sites: Vec<String>,
}

impl PageSettings {
    /// Queues a new target's set-up. It is paused until this has been applied, so its first script is already watched.
    pub(super) fn prepare(&self, cdp: &Cdp, session: &str, is_tab: bool) {
        let session = Some(session);
        cdp.post(session, page::EnableParams::default());
        for (source, world) in
            [(BRIDGE, Some(WORLD)), (HOOK, None)].into_iter().chain(is_tab.then_some((ENGINE, Some(WORLD))))
        {
            let world_name = world.map(str::to_owned);
            let script = page::AddScriptToEvaluateOnNewDocumentParams::new(source);
            cdp.post(
                session,
                page::AddScriptToEvaluateOnNewDocumentParams { world_name, run_immediately: Some(true), ..script },
            );
        }
        // Bodies are never read, so the browser need not keep them.
        let small =
            network::EnableParams::builder().max_total_buffer_size(0).max_resource_buffer_size(0).max_post_data_size(1);
        cdp.post(session, small.build());
        cdp.post(session, runtime::EnableParams {});
        cdp.post(session, page::SetInterceptFileChooserDialogParams::new(true));
        // Workers are held at their start whatever the filter says, and only an attached one can be let go.
        cdp.post(session, attach_to(&["iframe", "worker", "worklet", "service_worker"]));
        if is_tab {
            cdp.post(session, emulation::SetFocusEmulationEnabledParams::new(true));
        }
        self.emulate(cdp, session, is_tab);
    }

    fn emulate(&self, cdp: &Cdp, session: Option<&str>, is_tab: bool) {
        if is_tab {
            let (width, height) = (i64::from(self.viewport.width), i64::from(self.viewport.height));
            let metrics = emulation::SetDeviceMetricsOverrideParams::new(width, height, 1.0, false);
            cdp.post(
                session,
                emulation::SetDeviceMetricsOverrideParams {
                    screen_width: Some(width),
                    screen_height: Some(height),
                    ..metrics
                },
            );
        }
        if is_tab && !self.headers.is_empty() {
            let script = page::AddScriptToEvaluateOnNewDocumentParams::new(NO_PREFETCH);
            cdp.post(
                session,
                page::AddScriptToEvaluateOnNewDocumentParams { world_name: Some(WORLD.into()), ..script },
            );
        }
        if self.locale.is_some() {
            cdp.post(session, emulation::SetLocaleOverrideParams { locale: self.locale.clone() });
        }
        if let Some(timezone) = &self.timezone {
            cdp.post(session, emulation::SetTimezoneOverrideParams::new(timezone));
        }
        if self.user_agent.is_some() || self.locale.is_some() {
            let agent = emulation::SetUserAgentOverrideParams::new(self.user_agent.clone().unwrap_or_default());
            cdp.post(session, emulation::SetUserAgentOverrideParams { accept_language: self.locale.clone(), ..agent });
        }
    }
}

impl Page {
    /// Applies a session's settings to the blank tab, and to every tab and frame after it.
    pub async fn configure(&self, settings: PageSettings) -> Result<()> {
        if settings == PageSettings::default() {
            return Ok(());
        }
        let frame = self.main_frame()?;
        let refused = |field: &'static str| {
            move |error| match error {
                CdpError::Refused(why) => Error::invalid(format!("`{field}` is not accepted: {why}")),
                other => other.into(),
            }
        };
        if let Some(timezone) = &settings.timezone {
            self.send(&frame, emulation::SetTimezoneOverrideParams::new(timezone))
                .await
                .map_err(refused("timezone"))?;
        }
        if settings.locale.is_some() {
            let locale = emulation::SetLocaleOverrideParams { locale: settings.locale.clone() };
            self.send(&frame, locale).await.map_err(refused("locale"))?;
        }
        settings.emulate(self.cdp(), Some(&frame.session), true);
        let has_headers = !settings.headers.is_empty();
        self.tracker.state().settings = settings;
        if has_headers { self.intercept().await } else { Ok(()) }
    }

    pub fn viewport(&self) -> Viewport {
        self.tracker.state().settings.viewport
    }
}
