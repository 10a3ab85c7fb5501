//! Keeping a project's secrets out of data that leaves the service with no session around it.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::keyring::placeholder;
use super::vaults::Vaults;
use crate::error::Result;
use crate::ids::ProjectId;
use crate::redact::{DISTINCTIVE_LENGTH, Redactor};
use crate::store::Window;

impl Vaults {
    /// `subject` without any password, card number or named secret of the project.
    pub async fn without_secrets<T: Serialize + DeserializeOwned>(&self, project: &ProjectId, subject: T) -> Result<T> {
        let redactor = Redactor::default();
        for vault in self.store.vaults(project, &Window { before: None, limit: i64::MAX }).await? {
            for item in self.store.items(&vault.id).await? {
                for (field, value) in self.fields(&item)? {
                    if !matches!(&*field, "username" | "email" | "card_name")
                        && value.chars().count() >= DISTINCTIVE_LENGTH
                    {
                        redactor.add(&value, &placeholder(&field))?;
                    }
                }
            }
        }
        redactor.scrub(subject)
    }
}
