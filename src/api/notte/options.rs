//! Notte's session options as Errand's.

use serde_json::{Value, json};

use super::wire::cloud_only;
use crate::error::{Error, Result};
use crate::json::convert;
use crate::sessions::SessionOptions;

fn is_set(value: &Value) -> bool {
    !(value.is_null() || *value == false || value.as_array().is_some_and(Vec::is_empty))
}

/// `proxies: true` and `solve_captchas: true` are what the SDK sends by default, so they ask for nothing.
pub fn session_options(start: &Value) -> Result<SessionOptions> {
    if let Some(name) = ["web_bot_auth", "advanced_stealth", "auth_ids"].into_iter().find(|name| is_set(&start[name])) {
        return Err(cloud_only(name));
    }
    if let Some(name) = ["chrome_args", "cdp_url"].into_iter().find(|name| is_set(&start[name])) {
        return Err(Error::invalid(format!("{name} would let a caller get round the network guard, and is refused")));
    }
    if start["browser_type"] == "firefox" {
        return Err(Error::invalid("Errand runs Chromium only, not firefox"));
    }
    let proxy = match start["proxies"].as_array().map(Vec::as_slice) {
        Some([own]) if own["type"] == "external" && !is_set(&own["bypass"]) => {
            json!({"url": own["server"], "username": own["username"], "password": own["password"]})
        }
        Some([_, ..]) => return Err(cloud_only("any proxy setting but one external proxy with no bypass")),
        _ if start["proxies"].is_string() => return Err(cloud_only("a proxy by country")),
        _ => Value::Null,
    };
    let seconds = |names: &[&str], default: u64| {
        names.iter().find_map(|name| start[name].as_u64()).unwrap_or(default).saturating_mul(60)
    };
    let height = if start["aspect_ratio"] == "5:4" { 1024 } else { 720 };
    let side = |name: &str, default: u64| start[name].as_u64().unwrap_or(default);
    convert(json!({
        "idle_timeout_seconds": seconds(&["idle_timeout_minutes", "timeout_minutes"], 3),
        "max_duration_seconds": seconds(&["max_duration_minutes"], 15),
        "viewport": {"width": side("viewport_width", 1280), "height": side("viewport_height", height)},
        "user_agent": start["user_agent"],
        "headers": start["extra_http_headers"],
        "vault_id": start["vault_id"],
        "profile": start["profile"].is_object().then(|| json!({"id": start["profile"]["id"], "persist": start["profile"]["persist"]})),
        "proxy": proxy,
    }))
}
