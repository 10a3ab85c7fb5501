//! Loading what a run did, to make a program of it.

use super::compile::{Recording, trees_from_text};
use crate::error::Result;
use crate::store::runs::RunRow;
use crate::store::{Store, Window, patiently};
use crate::types::{Conclusion, FileSource, Step};

pub async fn load_recording(store: &Store, run: &RunRow, conclusion: Conclusion) -> Result<Recording> {
    let mut steps = Vec::new();
    for (record, trees) in patiently(|| store.steps_with_trees(&run.id)).await? {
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
        request: serde_json::from_value(run.request.clone())?,
        session: session.map(serde_json::from_value).transpose()?,
        steps,
        conclusion,
    })
}
