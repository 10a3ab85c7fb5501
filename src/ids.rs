//! Prefixed UUIDv7 ids. Each resource has its own type, so ids cannot be swapped, and they sort by age.

use crate::error::Result;

macro_rules! ids {
    ($($name:ident $prefix:literal,)*) => {$(
        #[derive(Debug, Clone, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, sqlx::Type, utoipa::ToSchema)]
        #[serde(try_from = "String")]
        #[sqlx(transparent)]
        pub struct $name(String);

        impl $name {
            pub fn generate() -> Self {
                Self(format!("{}_{}", $prefix, uuid::Uuid::now_v7().simple()))
            }

            #[allow(dead_code, reason = "only some ids name a topic or a sealed row")]
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                text.parse()
            }
        }

        impl std::str::FromStr for $name {
            type Err = String;

            fn from_str(text: &str) -> Result<Self, String> {
                let uuid = text.trim().strip_prefix(concat!($prefix, "_")).and_then(|rest| uuid::Uuid::try_parse(rest).ok());
                let uuid = uuid.ok_or_else(|| format!("{text:?} is not an id of the form {}_…", $prefix))?;
                Ok(Self(format!("{}_{}", $prefix, uuid.simple())))
            }
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                out.write_str(&self.0)
            }
        }
    )*};
}

ids! {
    BatchId "bat",
    BlobId "blob",
    CrawlId "crl",
    DeliveryId "msg",
    ExtensionId "ext",
    FileId "file",
    FunctionId "fn",
    ItemId "item",
    KeyId "key",
    MessageId "mail",
    NodeId "node",
    PersonaId "per",
    ProfileId "pro",
    ProjectId "prj",
    RunId "run",
    SessionId "ses",
    VaultId "vlt",
    WaitId "wait",
}

/// 192 random bits, safe in a URL.
pub fn random_token() -> String {
    hex::encode(rand::random::<[u8; 24]>())
}
