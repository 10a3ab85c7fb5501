//! Callers' extensions, which the operator must allow.

use super::service::Sessions;
use crate::browser::Package;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::ids::{ExtensionId, ProjectId};
use crate::store::extensions::Extension;
use crate::text::clip;

async fn open(file: &tokio::fs::File) -> Result<Package> {
    let file = file.try_clone().await?.into_std().await;
    tokio::task::spawn_blocking(move || Package::open(file)).await?
}

impl Sessions {
    pub fn check_extensions_allowed(&self) -> Result<()> {
        let why = "extensions need the service to be started with ERRAND_ALLOW_EXTENSIONS=true";
        if self.offers.extensions { Ok(()) } else { Err(Error::new(Kind::Forbidden, ErrorCode::NotAllowed, why)) }
    }

    pub async fn add_extension(&self, project: &ProjectId, file: &tokio::fs::File) -> Result<Extension> {
        let name = clip(open(file).await?.name(), 200);
        self.store.add_extension(project, &name, &self.store.put_file(file).await?).await
    }

    pub(super) async fn packages(&self, project: &ProjectId, ids: &[ExtensionId]) -> Result<Vec<Package>> {
        let mut packages = Vec::new();
        for id in ids {
            self.check_extensions_allowed()?;
            let blob = self.store.extension_blob(project, id).await?;
            packages.push(open(&self.store.blob_on_disk(&blob).await?).await?);
        }
        Ok(packages)
    }
}
