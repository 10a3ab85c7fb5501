//! What a request says, as named values: from its query, and from a body of JSON or of either kind of form.

use std::hash::{DefaultHasher, Hash, Hasher};

use chrono::{DateTime, Utc};
use futures::FutureExt;
use serde_json::Value;

/// Stands in a body for a file, whose bytes the browser does not show.
pub const FILE: &str = "(file)";
const MOST_FIELDS: usize = 5000;
const LONGEST_NAME: usize = 300;

#[derive(Debug, Default)]
pub struct Fields {
    pub all: Vec<(String, String)>,
    /// False if the body was too large or is not text.
    pub is_complete: bool,
}

fn flatten(name: String, value: Value, fields: &mut Vec<(String, String)>) {
    let below = |key: &str| crate::text::clip(format!("{name}.{key}").trim_start_matches('.'), LONGEST_NAME);
    match value {
        _ if fields.len() > MOST_FIELDS => {}
        Value::Object(inner) if !inner.is_empty() => {
            inner.into_iter().for_each(|(key, value)| flatten(below(&key), value, fields))
        }
        Value::Array(items) if !items.is_empty() => {
            items.into_iter().enumerate().for_each(|(index, value)| flatten(below(&index.to_string()), value, fields))
        }
        Value::String(text) => fields.push((name, text)),
        other => fields.push((name, other.to_string())),
    }
}

fn parts_of(body: &[u8], boundary: String) -> Option<Vec<(String, String)>> {
    let whole = futures::stream::iter([Ok::<_, std::io::Error>(body.to_vec())]);
    let (mut form, mut fields) = (multer::Multipart::new(whole, boundary), Vec::new());
    while let Some(part) = form.next_field().now_or_never()?.ok()? {
        let (name, file) = (part.name().unwrap_or_default().to_owned(), part.file_name().map(str::to_owned));
        let bytes = part.bytes().now_or_never()?.ok()?;
        let value = match file {
            Some(file) if !file.is_empty() => format!("{FILE} {file}"),
            _ => String::from_utf8_lossy(&bytes).into_owned(),
        };
        fields.push((name, value));
    }
    Some(fields)
}

fn body_fields(content_type: &str, body: &[u8]) -> Option<Vec<(String, String)>> {
    if let Ok(boundary) = multer::parse_boundary(content_type) {
        return parts_of(body, boundary);
    }
    let mut fields = Vec::new();
    match serde_json::from_slice::<Value>(body) {
        _ if body.is_empty() => {}
        Ok(json) if json.is_object() || json.is_array() => flatten(String::new(), json, &mut fields),
        _ if content_type.starts_with("application/x-www-form-urlencoded") => {
            fields.extend(url::form_urlencoded::parse(body).into_owned())
        }
        _ => fields.push(("body".into(), str::from_utf8(body).ok()?.into())),
    }
    Some(fields)
}

/// Whether a value is the present time, or a random fraction. Pages add those to requests that are otherwise the same.
fn is_stamp(value: &str, now: DateTime<Utc>) -> bool {
    let is_now = |seconds: f64| (seconds - now.timestamp() as f64).abs() < 5.0;
    match value.parse::<f64>() {
        Ok(number) => is_now(number) || is_now(number / 1000.0) || value.starts_with("0.") && value.len() > 12,
        Err(_) => DateTime::parse_from_rfc3339(value).is_ok_and(|time| is_now(time.timestamp() as f64)),
    }
}

impl Fields {
    /// `body` is `None` if the browser did not show it.
    pub fn of(url: &str, content_type: &str, body: Option<&[u8]>) -> Self {
        let query = url.split_once('?').map_or("", |(_, query)| query);
        let mut all: Vec<_> = url::form_urlencoded::parse(query.as_bytes()).into_owned().collect();
        let in_body = body.and_then(|body| body_fields(content_type, body));
        let is_read = in_body.is_some();
        all.extend(in_body.into_iter().flatten());
        let is_complete = is_read && all.len() <= MOST_FIELDS;
        all.truncate(MOST_FIELDS);
        Self { all, is_complete }
    }

    /// The same for two requests that say the same, apart from when they say it.
    pub fn digest(&self, now: DateTime<Utc>) -> Option<u64> {
        let mut hasher = DefaultHasher::new();
        for (name, value) in &self.all {
            (name, Some(value).filter(|value| !is_stamp(value, now))).hash(&mut hasher);
        }
        self.is_complete.then(|| hasher.finish())
    }

    pub fn size(&self) -> usize {
        self.all.iter().map(|(name, value)| name.len() + value.len() + 48).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_usual_body_gives_the_same_fields() {
        let part =
            |name: &str, value: &str| format!("--b\r\nContent-Disposition: form-data; name={name}\r\n\r\n{value}\r\n");
        for (content_type, body) in [
            ("application/x-www-form-urlencoded", "to.name=Zo%C3%AB+B&sum=50".to_owned()),
            ("text/plain", r#"{"to": {"name": "Zoë B"}, "sum": 50}"#.to_owned()),
            ("multipart/form-data; boundary=b", part("\"to.name\"", "Zoë B") + &part("\"sum\"", "50") + "--b--\r\n"),
        ] {
            let fields = Fields::of("http://a.test/pay?id=7", content_type, Some(body.as_bytes()));
            let said: Vec<String> = fields.all.iter().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!((said.join(" "), fields.is_complete), ("id=7 to.name=Zoë B sum=50".into(), true), "{body}");
        }
        assert!(!Fields::of("", "", Some(&[0xff])).is_complete && !Fields::of("", "", None).is_complete);
    }

    #[test]
    fn only_the_time_of_sending_is_left_out_of_a_digest() {
        let digest = |value: i64, at: i64| {
            Fields::of(&format!("/?v={value}"), "", Some(b"")).digest(DateTime::from_timestamp(at, 0).unwrap())
        };
        assert_eq!(digest(1_800_000_000_250, 1_800_000_000), digest(1_800_000_030_900, 1_800_000_031));
        assert_ne!(digest(1_800_003_600, 1_800_000_000), digest(1_800_007_200, 1_800_000_000));
        assert_ne!(digest(17, 1_800_000_000), digest(18, 1_800_000_000));
    }
}
