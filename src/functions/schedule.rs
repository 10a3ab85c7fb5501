//! When a function runs by itself.

use chrono::{DateTime, SubsecRound, Utc};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::inputs::GivenInputs;
use crate::error::{Error, Result};

#[derive(Debug, Clone, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Schedule {
    /// Five fields, such as `0 9 * * MON-FRI`, or six with seconds first.
    pub cron: String,
    /// Such as `Europe/Berlin`. Default UTC.
    pub timezone: Option<String>,
    #[serde(default)]
    #[schema(value_type = std::collections::BTreeMap<String, Value>)]
    pub inputs: GivenInputs,
    pub webhook_url: Option<String>,
    /// The webhook gets a run only if its output has changed, or if it failed or is not verified.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub only_changes: bool,
}

impl Schedule {
    fn zone(&self) -> &str {
        self.timezone.as_deref().unwrap_or("UTC").trim()
    }

    pub fn in_words(&self) -> Option<String> {
        let cron: croner::Cron = self.cron.parse().ok()?;
        Some(format!("{} ({})", cron.describe().trim_end_matches('.'), self.zone()))
    }

    pub fn tick_after(&self, moment: DateTime<Utc>) -> Result<DateTime<Utc>> {
        let zone = self.zone();
        let zone: chrono_tz::Tz =
            zone.parse().map_err(|_| Error::invalid(format!("{zone:?} is not a time zone such as Europe/Berlin")))?;
        let invalid = |why: croner::errors::CronError| Error::invalid(format!("`cron` is not a schedule: {why}"));
        let cron: croner::Cron = self.cron.parse().map_err(invalid)?;
        Ok(cron.find_next_occurrence(&moment.trunc_subsecs(0).with_timezone(&zone), false).map_err(invalid)?.to_utc())
    }
}
