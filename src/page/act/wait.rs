//! Waiting for text or an element to come or go.

use std::time::Duration;

use crate::error::{ErrorCode, Result};
use crate::page::deadline::{not_yet, retry};
use crate::page::engine::{Engine, locate};
use crate::page::observe::shows;
use crate::types::Gone;

const DEFAULT_WAIT_MS: u32 = 10_000;

pub async fn wait(
    engine: &Engine,
    text: Option<&str>,
    gone: Option<&Gone>,
    selector: Option<&str>,
    ms: Option<u32>,
) -> Result<()> {
    let limit = Duration::from_millis(ms.unwrap_or(DEFAULT_WAIT_MS).into());
    let present = gone != Some(&Gone::Invert(true));
    let mut texts: Vec<(&str, bool)> = text.map(|text| (text, present)).into_iter().collect();
    if let Some(Gone::Text(text)) = gone {
        texts.push((text, false));
    }
    if texts.is_empty() && selector.is_none() {
        tokio::time::sleep(limit).await;
        return Ok(());
    }
    let unmet = |what: &str, wanted: bool| {
        not_yet(
            ErrorCode::Timeout,
            format!("{what:?} did not {} within {} ms", if wanted { "appear" } else { "go" }, limit.as_millis()),
        )
    };
    let texts = &texts;
    retry(limit, |_| async move {
        let check = async {
            for (text, wanted) in texts {
                if shows(engine, text, false).await? != *wanted {
                    return Err(unmet(text, *wanted));
                }
            }
            match selector {
                Some(selector) if (locate(engine, selector).await?.visible > 0) != present => {
                    Err(unmet(selector, present))
                }
                _ => Ok(()),
            }
        };
        check.await.map_err(|error| {
            if error.code == ErrorCode::PageChanged {
                not_yet(ErrorCode::Timeout, "the page kept navigating")
            } else {
                error
            }
        })
    })
    .await
}
