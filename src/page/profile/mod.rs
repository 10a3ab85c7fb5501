//! What sites keep in the browser: cookies and storage.

mod cookie;
mod state;
mod storage;

pub use cookie::Cookie;
pub use state::{OriginStorage, StorageState};
pub use storage::SiteStorage;
