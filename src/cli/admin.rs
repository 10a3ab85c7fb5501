//! What an operator does straight in the database: API keys, and changing the secret key.

use anyhow::Context;

use super::output::print;
use super::settings::Storage;
use crate::ids::KeyId;
use crate::store::Store;
use crate::store::keys::{DEFAULT_PROJECT, generate_key};
use crate::text::name;

#[derive(clap::Subcommand)]
pub enum KeyCommand {
    /// Print a new key. It is shown only now
    Create {
        /// Made if it does not exist. One project never sees another's resources
        #[arg(long, default_value = DEFAULT_PROJECT)]
        project: String,
        /// What the key is for
        #[arg(long, default_value = "unnamed")]
        name: String,
    },
    /// A dormant key came from ERRAND_API_KEY, and works only while a running node has it
    List,
    Revoke {
        id: KeyId,
    },
}

async fn with_store(storage: &Storage, work: impl AsyncFnOnce(Store) -> anyhow::Result<()>) -> anyhow::Result<()> {
    let database = storage.database().await?;
    let outcome = async { work(Store::open(database.options.clone(), None).await?).await }.await;
    database.close().await;
    outcome
}

pub async fn manage_keys(storage: &Storage, command: KeyCommand) -> anyhow::Result<()> {
    with_store(storage, async |store| {
        match command {
            KeyCommand::Create { project, name: purpose } => {
                let key = generate_key();
                let record = store.add_key(name(&project)?, name(&purpose)?, &key, false).await?;
                eprintln!("Made {} in the project {:?}.", record.id, record.project);
                print(key);
            }
            KeyCommand::List => {
                for key in store.keys(None).await? {
                    let state = match (key.revoked_at, store.principal(&key.id).await?) {
                        (Some(_), _) => "revoked",
                        (None, Some(_)) => "active ",
                        (None, None) => "dormant",
                    };
                    print(format!(
                        "{}  {state}  …{}  {}  {:?}  {:?}",
                        key.id,
                        key.hint,
                        key.created_at.date_naive(),
                        key.project,
                        key.name
                    ));
                }
            }
            KeyCommand::Revoke { id } => store.revoke_key(None, &id).await?,
        }
        Ok(())
    })
    .await
}

pub async fn reseal(storage: &Storage) -> anyhow::Result<()> {
    let cipher = storage.cipher()?.context("set ERRAND_SECRET_KEY to the new key")?;
    with_store(storage, async |store| {
        let changed =
            store.reseal(&cipher.current_key_id(), |row, sealed| cipher.seal(row, &cipher.open(row, sealed)?)).await?;
        print(format!("{changed} values were encrypted again. Nothing needs an older key now."));
        Ok(())
    })
    .await
}
