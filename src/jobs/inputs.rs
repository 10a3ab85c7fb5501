//! The parts of a request that are kept apart from it until its run ends: files, and the session's credentials.

use std::collections::BTreeMap;
use std::io::Write;

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use serde_json::{Value, json};

use super::request::{GivenFile, RunRequest};
use super::service::Runs;
use crate::egress::{ProxySettings, Upstream};
use crate::error::{Error, Result, check_range};
use crate::ids::{FileId, ProjectId, SessionId};
use crate::store::patiently;
use crate::store::run_inputs::RunInputs;
use crate::store::runs::RunRow;
use crate::types::{File, FileSource, safe_file_name};

type Credentials = (Option<ProxySettings>, Option<BTreeMap<String, String>>);

/// Takes base64 as tools write it: in lines, with or without padding, in either alphabet, or as a data URL.
fn write_contents(GivenFile { name, text, base64 }: &GivenFile, file: &mut std::fs::File) -> Result<()> {
    const LENIENT: GeneralPurposeConfig =
        GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let written = match (text, base64) {
        (Some(text), None) => return Ok(file.write_all(text.as_bytes())?),
        (None, Some(written)) => written.split_once(";base64,").map_or(&**written, |(_, digits)| digits),
        _ => return Err(Error::invalid(format!("give the file {name:?} either `text` or `base64`"))),
    };
    let mut digits = written.bytes().filter(|byte| !byte.is_ascii_whitespace()).map(|byte| match byte {
        b'-' => b'+',
        b'_' => b'/',
        other => other,
    });
    let decoder = GeneralPurpose::new(&base64::alphabet::STANDARD, LENIENT);
    let invalid = |why| Error::invalid(format!("`base64` of the file {name:?} is not base64: {why}"));
    loop {
        let piece: Vec<u8> = digits.by_ref().take(1 << 20).collect();
        if piece.is_empty() {
            return Ok(());
        }
        file.write_all(&decoder.decode(piece).map_err(invalid)?)?;
    }
}

impl Runs {
    /// Takes them out of `body`, which is the request as it will be shown.
    pub(super) async fn set_apart(
        &self,
        project: &ProjectId,
        request: &RunRequest,
        body: &mut Value,
    ) -> Result<Option<RunInputs>> {
        let files = request.files.as_deref().unwrap_or_default();
        check_range("the number of files", Some(files.len()), 0..=20)?;
        if let Some(proxy) = &request.proxy {
            body["proxy"] = json!({"url": Upstream::resolve(proxy, &self.policy).await?.url.as_str()});
        }
        for name in request.headers.iter().flat_map(BTreeMap::keys) {
            body["headers"][name] = "(redacted)".into();
        }
        let credentials =
            (request.proxy.is_some() || request.headers.is_some()).then_some((&request.proxy, &request.headers));
        let mut blobs = Vec::new();
        for given in files {
            let mut file = tempfile::tempfile()?;
            tokio::task::block_in_place(|| write_contents(given, &mut file))?;
            blobs.push(self.store.put_file(&file.into()).await?);
        }
        let inputs = RunInputs {
            sealed: credentials
                .map(|credentials| self.sessions.vaults.seal(project.as_str(), &credentials))
                .transpose()?,
            names: files.iter().map(|file| safe_file_name(&file.name)).collect(),
            blobs,
        };
        Ok((inputs.sealed.is_some() || !files.is_empty()).then_some(inputs))
    }

    /// Puts the credentials back into the request, and returns what was set apart.
    pub(super) async fn put_back(&self, row: &RunRow, request: &mut RunRequest) -> Result<RunInputs> {
        if !row.has_inputs() {
            return Ok(RunInputs::default());
        }
        let inputs = patiently(|| self.store.run_inputs(&row.id)).await?;
        if let Some(sealed) = &inputs.sealed {
            (request.proxy, request.headers) =
                self.sessions.vaults.open::<Credentials>(row.project_id.as_str(), sealed)?;
        }
        Ok(inputs)
    }

    pub(super) async fn give_files(&self, inputs: RunInputs, session: &SessionId) -> Result<Vec<File>> {
        let mut files = Vec::new();
        for (name, blob) in inputs.names.iter().zip(&inputs.blobs) {
            let id = FileId::generate();
            files.push(patiently(|| self.store.add_file(session, &id, name, FileSource::Upload, blob)).await?);
        }
        Ok(files)
    }
}
