//! What a session's pages find themselves in: the kind of browser, its device and place, and what it does not load.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::viewport::Viewport;
use crate::error::{Error, Result, check_range};
use crate::ids::ExtensionId;

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Geolocation {
    pub latitude: f64,
    pub longitude: f64,
    /// In metres. Default 10.
    pub accuracy: Option<f64>,
}

/// The camera and the microphone give a test pattern.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Geolocation,
    Notifications,
    Camera,
    Microphone,
}

/// A phone or a tablet has touch, Chrome for Android's user agent, and a default viewport of its own.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Device {
    Desktop,
    Phone,
    Tablet,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ColorScheme {
    Light,
    Dark,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Blocked {
    Ads,
    Trackers,
    Images,
    Fonts,
    Media,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Environment {
    pub geolocation: Option<Geolocation>,
    pub permissions: Option<Vec<Permission>>,
    pub device: Option<Device>,
    pub color_scheme: Option<ColorScheme>,
    pub block: Option<Vec<Blocked>>,
    pub headless: Option<bool>,
    pub extensions: Option<Vec<ExtensionId>>,
}

impl Environment {
    pub fn check(&self) -> Result<()> {
        if let Some(Geolocation { latitude, longitude, accuracy }) = self.geolocation {
            check_range("geolocation.latitude", Some(latitude), -90.0..=90.0)?;
            check_range("geolocation.longitude", Some(longitude), -180.0..=180.0)?;
            check_range("geolocation.accuracy", accuracy, 0.0..=1e7)?;
        }
        check_range("the number of extensions", Some(self.extensions().len()), 0..=10)?;
        if self.headless == Some(true) && !self.extensions().is_empty() {
            return Err(Error::invalid("`extensions` need a window; leave `headless` out"));
        }
        Ok(())
    }

    pub fn extensions(&self) -> &[ExtensionId] {
        self.extensions.as_deref().unwrap_or_default()
    }

    pub fn has_window(&self) -> bool {
        self.headless == Some(false) || !self.extensions().is_empty()
    }

    pub fn has_touch(&self) -> bool {
        matches!(self.device, Some(Device::Phone | Device::Tablet))
    }

    pub fn default_viewport(&self) -> Viewport {
        match self.device {
            Some(Device::Phone) => Viewport { width: 412, height: 840 },
            Some(Device::Tablet) => Viewport { width: 820, height: 1180 },
            Some(Device::Desktop) | None => Viewport::default(),
        }
    }
}
