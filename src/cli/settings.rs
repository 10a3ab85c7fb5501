//! Every setting, as a flag and as an environment variable.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;
use clap::Args;
use clap::builder::BoolishValueParser;
use sqlx::postgres::PgConnectOptions;

use crate::api::Client;
use crate::browser::{Memory, MemoryLimits, Sandbox};
use crate::egress::Allowance;
use crate::error::Result;
use crate::host::{self, DataDir};
use crate::model::{ModelSettings, Models, OutputMode};
use crate::page::{FilterList, FilterLists};
use crate::sessions::Offers;
use crate::store::bucket::Bucket;
use crate::store::embedded::{self, EmbeddedPostgres};
use crate::types::web_url;
use crate::vault::{Cipher, MailLogin, Mailbox, OAuthClient, SecretKey};

pub const API_KEY_FILE: &str = "api-key";
pub const SECRET_KEY_FILE: &str = "secret-key";

#[derive(Args)]
#[command(next_help_heading = "Storage")]
pub struct Storage {
    /// Holds the embedded database and the generated keys
    #[arg(long, env = "ERRAND_DATA_DIR", default_value_os_t = host::default_data_dir(), global = true)]
    pub data_dir: PathBuf,
    /// A Postgres to use instead of the embedded one
    #[arg(long, env = "DATABASE_URL", hide_env_values = true, global = true)]
    pub database_url: Option<String>,
    /// s3://bucket/prefix, for new files, screenshots and videos; by default they go in Postgres. Uses the AWS_* variables
    #[arg(long, env = "ERRAND_BLOB_URL", global = true)]
    blob_url: Option<url::Url>,
    /// 32 bytes in base64 that encrypt vaults and profiles; generated only with the embedded database
    #[arg(long, env = "ERRAND_SECRET_KEY", hide_env_values = true)]
    pub secret_key: Option<String>,
    /// Earlier secret keys, separated by commas, which still open what they encrypted
    #[arg(long, env = "ERRAND_OLD_SECRET_KEYS", hide_env_values = true, value_delimiter = ',')]
    old_secret_keys: Vec<String>,
}

/// A database for the length of one command.
pub struct Database {
    pub options: PgConnectOptions,
    started: Option<(EmbeddedPostgres, DataDir)>,
}

impl Database {
    pub async fn close(self) {
        if let Some((postgres, _folder)) = self.started {
            postgres.stop().await;
        }
    }
}

impl Storage {
    pub fn external(&self) -> anyhow::Result<Option<PgConnectOptions>> {
        self.database_url
            .as_deref()
            // PgBouncer refuses this startup parameter, and Postgres has not needed it since version 12.
            .map(|url| url.trim().parse().map(|options: PgConnectOptions| options.extra_float_digits(None)))
            .transpose()
            .context("DATABASE_URL is not a Postgres URL")
    }

    pub async fn bucket(&self) -> anyhow::Result<Option<Bucket>> {
        futures::future::OptionFuture::from(self.blob_url.as_ref().map(Bucket::open)).await.transpose()
    }

    /// The external database, or that of the running service, or else the embedded one, started for the purpose.
    pub async fn database(&self) -> anyhow::Result<Database> {
        if let Some(options) = self.external()? {
            return Ok(Database { options, started: None });
        }
        let started = match DataDir::try_lock(&self.data_dir)? {
            Some(folder) => Some((EmbeddedPostgres::start(&folder).await?, folder)),
            None => None,
        };
        Ok(Database { options: embedded::connect_options(&self.data_dir), started })
    }

    /// A key in the data folder keeps opening what it encrypted after ERRAND_SECRET_KEY is set.
    pub fn cipher(&self) -> anyhow::Result<Option<Cipher>> {
        let path = self.data_dir.join(SECRET_KEY_FILE);
        let kept = path
            .exists()
            .then(|| SecretKey::parse(&std::fs::read_to_string(&path)?, &path.to_string_lossy()))
            .transpose()?;
        let given = self.secret_key.as_deref().map(|key| SecretKey::parse(key, "ERRAND_SECRET_KEY")).transpose()?;
        let earlier = self
            .old_secret_keys
            .iter()
            .map(|key| SecretKey::parse(key, "ERRAND_OLD_SECRET_KEYS"))
            .chain(kept.clone().map(Ok));
        let earlier = earlier.collect::<Result<_, _>>()?;
        Ok(given.or(kept).map(|current| Cipher { current, earlier }))
    }
}

fn debian_list(name: &str) -> PathBuf {
    format!("/usr/share/chromium/extensions/ublock-origin/assets/thirdparties/easylist/{name}.txt").into()
}

#[derive(Args)]
pub struct Settings {
    /// The address to listen on
    #[arg(long, env = "ERRAND_LISTEN", default_value = "127.0.0.1:8420")]
    pub listen: String,
    /// The default project's key; without it, one is generated into the data folder
    #[arg(long, env = "ERRAND_API_KEY", hide_env_values = true)]
    pub api_key: Option<String>,
    /// Where callers reach the service, for links; by default their Host header
    #[arg(long, env = "ERRAND_PUBLIC_URL")]
    pub public_url: Option<url::Url>,
    /// Where other nodes reach this one; by default from the address or the host name
    #[arg(long, env = "ERRAND_NODE_URL")]
    pub node_url: Option<url::Url>,
    /// Origins whose pages may call the API, separated by commas
    #[arg(long, env = "ERRAND_CORS_ORIGINS", value_delimiter = ',')]
    pub cors_origins: Vec<url::Url>,
    /// Log one JSON object per line
    #[arg(long, env = "ERRAND_LOG_JSON", value_parser = BoolishValueParser::new())]
    pub log_json: bool,
    /// Let Notte's SDKs read passwords and cards back from vaults
    #[arg(long, env = "ERRAND_NOTTE_READ_SECRETS", value_parser = BoolishValueParser::new())]
    pub notte_read_secrets: bool,

    /// provider/name. Providers: openai, openai-responses, azure, azure-responses, anthropic, bedrock, vertex,
    /// vertex-anthropic, gemini, together, openrouter, ollama, compatible, and NAME of each ERRAND_ENDPOINT_NAME_URL
    #[arg(long, env = "ERRAND_MODEL", help_heading = "Model")]
    pub model: Option<String>,
    /// Providers that runs may name although they need no key, such as bedrock; separated by commas
    #[arg(long, env = "ERRAND_PROVIDERS", value_delimiter = ',', help_heading = "Model")]
    providers: Vec<String>,
    /// For a million tokens, as JSON: {"provider/name": {"input": 1, "output": 5, "cached": 0.1, "cache_write": 1.25}}
    #[arg(long, env = "ERRAND_MODEL_PRICES", help_heading = "Model")]
    model_prices: Option<String>,
    /// For compatible: a chat-completions server, ending in /v1
    #[arg(long, env = "ERRAND_MODEL_BASE_URL", help_heading = "Model")]
    model_base_url: Option<String>,
    /// For compatible
    #[arg(long, env = "ERRAND_MODEL_API_KEY", hide_env_values = true, help_heading = "Model")]
    model_api_key: Option<String>,
    /// How a chat-completions server is asked for JSON
    #[arg(long, env = "ERRAND_MODEL_MODE", default_value = "schema", help_heading = "Model")]
    model_mode: OutputMode,
    /// The most tokens in one reply; by default the provider's limit, or 16,000 for Anthropic and Together
    #[arg(long, env = "ERRAND_MODEL_MAX_REPLY_TOKENS", help_heading = "Model")]
    model_max_reply_tokens: Option<u32>,
    /// For one call
    #[arg(long, env = "ERRAND_MODEL_TIMEOUT_SECONDS", default_value_t = 300, help_heading = "Model")]
    model_timeout_seconds: u32,

    /// Private hosts, host:port pairs or CIDR ranges that browsers and webhooks may reach, separated by commas
    #[arg(long, env = "ERRAND_ALLOW_PRIVATE", help_heading = "Browsers")]
    allow_private: Option<String>,
    /// The Chromium or Chrome program; by default it is looked for
    #[arg(long, env = "ERRAND_CHROMIUM", help_heading = "Browsers")]
    pub chromium: Option<PathBuf>,
    /// The program for sessions with a window; by default it is looked for
    #[arg(long, env = "ERRAND_FULL_CHROMIUM", help_heading = "Browsers")]
    pub full_chromium: Option<PathBuf>,
    /// Let callers upload extensions, and load them in their sessions
    #[arg(long, env = "ERRAND_ALLOW_EXTENSIONS", value_parser = BoolishValueParser::new(), help_heading = "Browsers")]
    allow_extensions: bool,
    /// Filter lists for sessions that block ads, separated by commas; by default Debian's EasyList
    #[arg(long, env = "ERRAND_AD_LISTS", value_delimiter = ',', default_values_os_t = [debian_list("easylist")], hide_default_value = true, help_heading = "Browsers")]
    ad_lists: Vec<PathBuf>,
    /// The same for trackers; by default Debian's EasyPrivacy
    #[arg(long, env = "ERRAND_TRACKER_LISTS", value_delimiter = ',', default_values_os_t = [debian_list("easyprivacy")], hide_default_value = true, help_heading = "Browsers")]
    tracker_lists: Vec<PathBuf>,
    /// More flags for Chromium, separated by spaces
    #[arg(
        long,
        env = "ERRAND_CHROMIUM_FLAGS",
        value_delimiter = ' ',
        allow_hyphen_values = true,
        help_heading = "Browsers"
    )]
    pub chromium_flags: Vec<String>,
    /// Turn Chromium's sandbox off
    #[arg(long, env = "ERRAND_NO_SANDBOX", value_parser = BoolishValueParser::new(), help_heading = "Browsers")]
    no_sandbox: bool,

    /// Browsers in use at once on this node
    #[arg(long, env = "ERRAND_MAX_SESSIONS", default_value_t = 16, value_parser = clap::value_parser!(u16).range(1..), help_heading = "Limits")]
    pub max_sessions: u16,
    /// Browsers, besides those, of runs that have waited for a person; by default as many again
    #[arg(long, env = "ERRAND_MAX_WAITING_RUNS", value_parser = clap::value_parser!(u16).range(1..), help_heading = "Limits")]
    pub max_waiting_runs: Option<u16>,
    /// A browser that takes more is ended with its session
    #[arg(long, env = "ERRAND_BROWSER_MEMORY_MIB", default_value_t = 2048, value_parser = clap::value_parser!(u32).range(128..), help_heading = "Limits")]
    browser_memory_mib: u32,
    /// For all of this node's browsers together; by default what the machine or container has
    #[arg(long, env = "ERRAND_ALL_BROWSERS_MEMORY_MIB", value_parser = clap::value_parser!(u32).range(512..), help_heading = "Limits")]
    all_browsers_memory_mib: Option<u32>,
    /// Browsers kept ready
    #[arg(long, env = "ERRAND_WARM_BROWSERS", default_value_t = 2, help_heading = "Limits")]
    pub warm_browsers: u16,
    /// One project's open sessions, and its executing runs, across all nodes
    #[arg(long, env = "ERRAND_PROJECT_CONCURRENCY", default_value_t = 200, value_parser = clap::value_parser!(u32).range(1..), help_heading = "Limits")]
    pub project_concurrency: u32,
    /// One project's queued runs
    #[arg(long, env = "ERRAND_MAX_QUEUED_RUNS", default_value_t = 10_000, help_heading = "Limits")]
    pub max_queued_runs: u32,
    /// Delete runs and sessions this many days after they end; by default nothing is deleted
    #[arg(long, env = "ERRAND_RETENTION_DAYS", value_parser = clap::value_parser!(u16).range(1..), help_heading = "Limits")]
    pub retention_days: Option<u16>,
    /// How long runs and requests get to finish after SIGTERM
    #[arg(long, env = "ERRAND_DRAIN_SECONDS", default_value_t = 600, help_heading = "Limits")]
    pub drain_seconds: u32,
    /// Also wait for open sessions to be closed while draining
    #[arg(long, env = "ERRAND_DRAIN_SESSIONS", value_parser = BoolishValueParser::new(), help_heading = "Limits")]
    pub drain_sessions: bool,

    /// The mailbox that personas' mail arrives in: imaps://host[:port][/folder]
    #[arg(long, env = "ERRAND_IMAP_URL", requires = "imap_address", help_heading = "Mail")]
    imap_url: Option<String>,
    /// Its address. Each persona gets a plus-address of it
    #[arg(long, env = "ERRAND_IMAP_ADDRESS", help_heading = "Mail")]
    imap_address: Option<String>,
    /// By default the address
    #[arg(long, env = "ERRAND_IMAP_USER", help_heading = "Mail")]
    imap_user: Option<String>,
    #[arg(long, env = "ERRAND_IMAP_PASSWORD", hide_env_values = true, help_heading = "Mail")]
    imap_password: Option<String>,
    /// For OAuth in place of a password: where tokens are issued
    #[arg(long, env = "ERRAND_IMAP_TOKEN_URL", requires_all = ["imap_client_id", "imap_client_secret"], conflicts_with = "imap_password", help_heading = "Mail")]
    imap_token_url: Option<url::Url>,
    #[arg(long, env = "ERRAND_IMAP_CLIENT_ID", help_heading = "Mail")]
    imap_client_id: Option<String>,
    #[arg(long, env = "ERRAND_IMAP_CLIENT_SECRET", hide_env_values = true, help_heading = "Mail")]
    imap_client_secret: Option<String>,
    /// For Exchange Online: https://outlook.office365.com/.default
    #[arg(long, env = "ERRAND_IMAP_SCOPE", help_heading = "Mail")]
    imap_scope: Option<String>,
    /// For a mailbox that its user has granted, as Gmail's are
    #[arg(long, env = "ERRAND_IMAP_REFRESH_TOKEN", hide_env_values = true, help_heading = "Mail")]
    imap_refresh_token: Option<String>,

    #[command(flatten)]
    pub storage: Storage,
}

impl Settings {
    pub fn models(&self) -> anyhow::Result<Models> {
        Models::new(ModelSettings {
            default: self.model.clone(),
            chosen: self.providers.clone(),
            prices: self.model_prices.clone(),
            base_url: self.model_base_url.clone(),
            api_key: self.model_api_key.clone(),
            mode: self.model_mode,
            max_reply_tokens: self.model_max_reply_tokens,
            timeout: Duration::from_secs(self.model_timeout_seconds.into()),
        })
    }

    pub fn allowances(&self) -> anyhow::Result<Vec<Allowance>> {
        let entries = self
            .allow_private
            .iter()
            .flat_map(|list| list.split([',', ' ', '\n']))
            .filter(|entry| !entry.trim().is_empty());
        entries.map(|entry| entry.parse().map_err(|why| anyhow::anyhow!("ERRAND_ALLOW_PRIVATE: {why}"))).collect()
    }

    pub fn memory(&self) -> anyhow::Result<Arc<Memory>> {
        let (each_mib, all_mib) = (self.browser_memory_mib.into(), self.all_browsers_memory_mib.map(Into::into));
        Memory::watch(MemoryLimits { each_mib, all_mib })
    }

    pub fn offers(&self) -> Offers {
        let lists = FilterLists {
            ads: FilterList::new("ERRAND_AD_LISTS", self.ad_lists.clone()),
            trackers: FilterList::new("ERRAND_TRACKER_LISTS", self.tracker_lists.clone()),
        };
        Offers { lists, extensions: self.allow_extensions, full_chromium: self.full_chromium.clone() }
    }

    pub fn sandbox(&self) -> Sandbox {
        if self.no_sandbox { Sandbox::Off } else { Sandbox::On }
    }

    pub fn mailbox(&self) -> anyhow::Result<Option<Mailbox>> {
        let (Some(url), Some(address)) = (&self.imap_url, &self.imap_address) else { return Ok(None) };
        let login = match (&self.imap_token_url, &self.imap_client_id, &self.imap_client_secret) {
            (Some(token_url), Some(id), Some(secret)) => MailLogin::OAuth(OAuthClient {
                token_url: token_url.clone(),
                id: id.clone(),
                secret: secret.clone(),
                scope: self.imap_scope.clone(),
                refresh_token: self.imap_refresh_token.clone(),
            }),
            _ => MailLogin::Password(
                self.imap_password
                    .clone()
                    .context("ERRAND_IMAP_URL needs ERRAND_IMAP_PASSWORD or ERRAND_IMAP_TOKEN_URL")?,
            ),
        };
        Mailbox::new(url, address, self.imap_user.as_deref(), login).map(Some)
    }
}

/// How to reach a running service.
#[derive(Args)]
#[command(next_help_heading = "Service")]
pub struct Remote {
    /// Where the service is; by default at ERRAND_LISTEN
    #[arg(long, env = "ERRAND_URL", global = true)]
    server: Option<String>,
    #[arg(long, env = "ERRAND_LISTEN", default_value = "127.0.0.1:8420", hide = true)]
    listen: String,
    /// By default the key that a service on this machine generated
    #[arg(long, env = "ERRAND_API_KEY", hide_env_values = true, global = true)]
    api_key: Option<String>,
    #[arg(long, env = "ERRAND_DATA_DIR", default_value_os_t = host::default_data_dir(), hide = true)]
    data_dir: PathBuf,
}

impl Remote {
    pub fn client(&self) -> anyhow::Result<Client> {
        let generated =
            || std::fs::read_to_string(self.data_dir.join(API_KEY_FILE)).ok().filter(|_| self.server.is_none());
        let key = self.api_key.clone().or_else(generated).context("no API key was found; set ERRAND_API_KEY")?;
        let url = web_url(&self.server.clone().unwrap_or_else(|| format!("http://{}", self.listen)))?;
        let mut http = reqwest::Client::builder();
        if url.scheme() == "http" {
            // Reading the system's certificates would take longer than most commands do.
            http = http.tls_certs_only([]);
        }
        Ok(Client::new(if self.server.is_none() { http.no_proxy() } else { http }.build()?, url.as_str(), &key))
    }
}
