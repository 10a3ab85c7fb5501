//! How every tab and frame of a session is set up.

use std::collections::BTreeMap;

use chromiumoxide::cdp::browser_protocol::target::{FilterEntry, SetAutoAttachParams, TargetFilter};
use chromiumoxide::cdp::browser_protocol::{browser, emulation, network, page};
use chromiumoxide::cdp::js_protocol::runtime;

use crate::browser::{Cdp, CdpError};
use crate::error::{Error, Result};
use crate::injected::{BRIDGE, ENGINE, HOOK, NO_PREFETCH, WORLD};
use crate::types::{ColorScheme, Device, Environment, Permission, Viewport};

/// In bytes. The browser leaves a longer body out of its event.
pub const LONGEST_REQUEST_BODY: usize = 256_000;
/// The browser keeps an answer only until the log has read it.
const LARGEST_ANSWER: i64 = 10_000_000;
/// What the bridge calls with the text of a password field.
pub const PASSWORD_BINDING: &str = "errandPassword";

pub fn attach_to(kinds: &[&str]) -> SetAutoAttachParams {
    let filter = TargetFilter::new(
        kinds.iter().map(|kind| FilterEntry { exclude: None, r#type: Some((*kind).into()) }).collect::<Vec<_>>(),
    );
    SetAutoAttachParams { flatten: Some(true), filter: Some(filter), ..SetAutoAttachParams::new(true, true) }
}

/// Has a tab, frame or worker tell of its requests, and of the frames and workers that it starts.
pub fn watch_requests(cdp: &Cdp, session: Option<&str>) {
    let limits = network::EnableParams::builder()
        .max_total_buffer_size(LARGEST_ANSWER * 2)
        .max_resource_buffer_size(LARGEST_ANSWER)
        .max_post_data_size(LONGEST_REQUEST_BODY as i64);
    cdp.post(session, limits.build());
    // Workers are held at their start whatever the filter says, and only an attached one can be let go.
    cdp.post(session, attach_to(&["iframe", "worker", "worklet", "service_worker"]));
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct PageSettings {
    pub viewport: Viewport,
    pub environment: Environment,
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
        watch_requests(cdp, session);
        let binding = runtime::AddBindingParams::new(PASSWORD_BINDING);
        cdp.post(session, runtime::AddBindingParams { execution_context_name: Some(WORLD.into()), ..binding });
        cdp.post(session, runtime::EnableParams {});
        cdp.post(session, page::SetInterceptFileChooserDialogParams::new(true));
        if is_tab {
            cdp.post(session, emulation::SetFocusEmulationEnabledParams::new(true));
        }
        self.emulate(cdp, session, is_tab);
    }

    /// Applies the settings to a tab that is already open. Only the browser knows which zones and locales it takes.
    pub(super) async fn apply(&self, cdp: &Cdp, session: &str) -> Result<()> {
        let refused = |field: &'static str| {
            move |error| match error {
                CdpError::Refused(why) => Error::invalid(format!("`{field}` is not accepted: {why}")),
                other => other.into(),
            }
        };
        if let Some(timezone) = &self.timezone {
            let timezone = emulation::SetTimezoneOverrideParams::new(timezone);
            cdp.send(Some(session), timezone).await.map_err(refused("timezone"))?;
        }
        if self.locale.is_some() {
            let locale = emulation::SetLocaleOverrideParams { locale: self.locale.clone() };
            cdp.send(Some(session), locale).await.map_err(refused("locale"))?;
        }
        let Environment { permissions, geolocation, .. } = &self.environment;
        for permission in permissions.iter().flatten().chain(geolocation.map(|_| &Permission::Geolocation)) {
            let name = browser::PermissionDescriptor::new(format!("{permission:?}").to_lowercase());
            cdp.send(None, browser::SetPermissionParams::new(name, browser::PermissionSetting::Granted)).await?;
        }
        self.emulate(cdp, Some(session), true);
        Ok(())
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
        let Environment { geolocation, color_scheme, device, .. } = self.environment;
        if let Some(place) = geolocation {
            let position =
                emulation::SetGeolocationOverrideParams::builder().latitude(place.latitude).longitude(place.longitude);
            cdp.post(session, position.accuracy(place.accuracy.unwrap_or(10.0)).build());
        }
        if let Some(scheme) = color_scheme {
            let feature = emulation::MediaFeature::new(
                "prefers-color-scheme",
                if scheme == ColorScheme::Dark { "dark" } else { "light" },
            );
            cdp.post(session, emulation::SetEmulatedMediaParams::builder().feature(feature).build());
        }
        // The page is never scaled to fit as on a phone, so that boxes, clicks and masks keep one unit.
        if self.environment.has_touch() {
            cdp.post(session, emulation::SetTouchEmulationEnabledParams { enabled: true, max_touch_points: Some(5) });
        }
        if self.user_agent.is_some() || self.locale.is_some() {
            let hints = self
                .environment
                .has_touch()
                .then(|| {
                    let android = emulation::UserAgentMetadata::builder().platform("Android").platform_version("10");
                    android.architecture("").model("K").mobile(device == Some(Device::Phone)).build().ok()
                })
                .flatten();
            let agent = emulation::SetUserAgentOverrideParams::new(self.user_agent.clone().unwrap_or_default());
            let accept_language = self.locale.clone();
            cdp.post(
                session,
                emulation::SetUserAgentOverrideParams { accept_language, user_agent_metadata: hints, ..agent },
            );
        }
    }

    /// Gives a phone or a tablet the user agent that this version of Chrome has on Android, unless it has its own.
    pub fn name_device(&mut self, browser_version: &str) {
        let major = browser_version.split(['/', '.']).nth(1).unwrap_or_default();
        let mobile = if self.environment.device == Some(Device::Phone) { "Mobile " } else { "" };
        let system = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko)";
        if self.environment.has_touch() {
            self.user_agent.get_or_insert(format!("{system} Chrome/{major}.0.0.0 {mobile}Safari/537.36"));
        }
    }
}
