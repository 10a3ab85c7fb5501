//! Loading the rest of a list by scrolling past its end.

use serde_json::{Value, json};

use super::watch::Watch;
use crate::error::{Error, ErrorCode, Result};
use crate::page::deadline::REPLAY_PATIENCE;
use crate::page::engine::Engine;

/// One turn of scrolling. Gives the options for the next, or nothing at the end of the list.
pub async fn scroll_for_rows(engine: &Engine, watch: &mut Watch<'_>, mut options: Value) -> Result<Option<Value>> {
    let Some(reached) = engine.call::<Option<Value>>(&watch.frame, "scrollForRows", &options).await? else {
        return Ok(None);
    };
    // On a page that is not known to load rows, a change may be only a header that follows the scroll.
    let reacted = watch.settle(false).await? && options["is_known"] == true
        || engine.call(&watch.frame, "expectsMore", ()).await?;
    if let Some(request) = watch.pending().first().filter(|_| reacted) {
        return Err(Error::conflict(ErrorCode::RuleFailed, format!("{request} did not end")));
    }
    // A page that reacted without adding rows may be about to.
    options["patience"] = json!(if reacted { REPLAY_PATIENCE.as_millis() } else { 0 });
    options["last"] = reached;
    Ok(Some(options))
}
