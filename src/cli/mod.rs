//! The `errand` command.

mod action_commands;
mod admin;
mod answers;
mod backup;
mod browser;
mod doctor;
mod functions;
mod model_check;
mod output;
mod reading;
mod run;
mod serve;
mod settings;
mod telemetry;

use std::process::ExitCode;

use clap::{Parser, Subcommand};
use rmcp::ServiceExt;

use self::output::print;
use self::settings::{Remote, Settings, Storage};
use crate::content::{self, reader};
use crate::sandbox;
use crate::schema::validator;

/// A run is one deep future, and an unoptimised build needs more than the usual stack to poll it.
const STACK: usize = 8 << 20;

/// A self-hosted cloud-browser API: Chromium sessions, and agents whose claims are checked in code.
#[derive(Parser)]
#[command(name = "errand", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the service
    Serve(Box<Settings>),
    /// Give the service a task. Exits with 0 if it succeeded, 1 if not, and 2 if it could not be started
    Run(Box<run::Arguments>),
    /// Print a page or document as Markdown, or the JSON that is extracted from it
    Scrape(Box<reading::Scrape>),
    /// Crawl a site, and print each page as a line of JSON. Exits with 1 if the crawl or any page failed
    Crawl(Box<reading::Crawl>),
    /// Drive a browser from the shell: open, snapshot, click, fill and every other action
    #[command(disable_help_flag = true)]
    Browser {
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Make, list, call and export functions
    Function {
        #[command(flatten)]
        remote: Remote,
        #[command(subcommand)]
        command: functions::Command,
    },
    /// Serve MCP on standard input and output, in front of a running service
    Mcp(Remote),
    /// Create, list and revoke API keys
    Key {
        #[command(flatten)]
        storage: Storage,
        #[command(subcommand)]
        command: admin::KeyCommand,
    },
    /// Encrypt everything again with ERRAND_SECRET_KEY, so that ERRAND_OLD_SECRET_KEYS can be dropped
    Reseal(Storage),
    /// Write the whole database to a file. The service may be running
    Backup(backup::Arguments),
    /// Read a backup into a database that is still empty
    Restore(backup::Arguments),
    /// Say what is missing, and how to get it
    Doctor(Box<Settings>),
    /// Print the OpenAPI document
    Openapi,
}

async fn dispatch(command: Command) -> anyhow::Result<bool> {
    match command {
        Command::Run(arguments) => return run::run(*arguments).await,
        Command::Scrape(arguments) => return reading::scrape(*arguments).await,
        Command::Crawl(arguments) => return reading::crawl(*arguments).await,
        Command::Function { remote, command } => return functions::run(&remote.client()?, command).await,
        Command::Browser { arguments } => return browser::run(arguments).await,
        Command::Doctor(settings) => return doctor::examine(&settings).await,
        Command::Serve(settings) => serve::serve(*settings).await?,
        Command::Mcp(remote) => {
            drop(crate::api::mcp::Tools(Some(remote.client()?)).serve(rmcp::transport::stdio()).await?.waiting().await?)
        }
        Command::Key { storage, command } => admin::manage_keys(&storage, command).await?,
        Command::Reseal(storage) => admin::reseal(&storage).await?,
        Command::Backup(arguments) => backup::back_up(&arguments).await?,
        Command::Restore(arguments) => backup::restore(&arguments).await?,
        Command::Openapi => print(crate::api::document()),
    }
    Ok(true)
}

pub fn main() -> ExitCode {
    // Compose files and charts set a variable to nothing to mean that it is not set.
    for (name, _) in std::env::vars_os().filter(|(_, value)| value.is_empty()) {
        // SAFETY: no other thread exists yet.
        unsafe { std::env::remove_var(name) };
    }
    match std::env::args_os().nth(1).as_ref().and_then(|first| first.to_str()) {
        Some(content::FEATURES_SUBCOMMAND) => return ExitCode::from(u8::from(content::print_features().is_err())),
        Some(reader::SUBCOMMAND) => return ExitCode::from(u8::from(reader::serve_parent().is_err())),
        Some(sandbox::SUBCOMMAND) => return ExitCode::from(u8::from(sandbox::serve_parent().is_err())),
        Some(validator::SUBCOMMAND) => return ExitCode::from(u8::from(validator::serve_parent().is_err())),
        _ => {}
    }
    crate::host::return_large_buffers();
    let cli = Cli::parse();
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but sqlx uses it too and it builds anywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let outcome = tokio::runtime::Builder::new_multi_thread()
        .enable_all()
        .thread_stack_size(STACK)
        // A child is killed when the thread that started it ends.
        .thread_keep_alive(std::time::Duration::from_secs(u32::MAX.into()))
        .build()
        .map_err(anyhow::Error::from)
        .and_then(|runtime| {
            let outcome = runtime.block_on(dispatch(cli.command));
            runtime.shutdown_background();
            outcome
        });
    match outcome {
        Ok(succeeded) => ExitCode::from(u8::from(!succeeded)),
        Err(error) => {
            eprintln!("errand: {error:#}");
            ExitCode::from(2)
        }
    }
}
