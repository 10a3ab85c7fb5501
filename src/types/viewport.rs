//! The size of a session's window.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::error::{Result, check_range};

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
