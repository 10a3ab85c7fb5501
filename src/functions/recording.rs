//! Loading what a run did, to make a program of it.

use super::compile::{Recording, not_convertible, trees_from_text};
use super::passwords::OriginalRequest;
use crate::error::Result;
use crate::store::originals::original_of_step;
use crate::store::runs::RunRow;
use crate::store::{Store, Window, patiently};
use crate::types::{Conclusion, FileSource, Step};
use crate::vault::Vaults;

pub async fn load_recording(store: &Store, vaults: &Vaults, run: &RunRow, conclusion: Conclusion) -> Result<Recording> {
    let (originals, mut steps) = (patiently(|| store.originals(&run.id)).await?, Vec::new());
    let OriginalRequest { request, passwords } = match originals.get(run.id.as_str()) {
        Some(sealed) if sealed.is_empty() => {
            return Err(not_convertible("it had a password, which a service with no ERRAND_SECRET_KEY does not keep"));
        }
        Some(sealed) => vaults.open(run.id.as_str(), sealed)?,
        None => OriginalRequest { request: run.request.clone(), passwords: Vec::new() },
    };
    for stored in patiently(|| store.steps_with_trees(&run.id)).await? {
        let id = original_of_step(&run.id, stored.0["number"].as_i64().unwrap_or_default() as i32);
        let (record, trees) = originals.get(&id).map_or(Ok(stored), |sealed| vaults.open(&id, sealed))?;
        let mut step: Step = serde_json::from_value(record)?;
        let trees = match trees {
            Some(trees) => serde_json::from_value(trees)?,
            None => trees_from_text(&step),
        };
        step.observation.tree = trees.before;
        step.final_observation.iter_mut().zip(trees.after).for_each(|(page, tree)| page.tree = tree);
        steps.push(step);
    }
    // The session may have been deleted since.
    let session = match &run.session_id {
        Some(id) => store.session(&run.project_id, id).await.ok().map(|session| session.settings),
        None => None,
    };
    let mut files = match &run.session_id {
        Some(id) => store.files(id, &Window { before: None, limit: 1000 }).await?,
        None => Vec::new(),
    };
    files.retain(|file| matches!(file.source, FileSource::Upload));
    Ok(Recording {
        files,
        request: serde_json::from_value(request)?,
        passwords,
        session: session.map(serde_json::from_value).transpose()?,
        steps,
        conclusion,
    })
}
