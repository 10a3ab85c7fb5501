//! The service's side: starting the child, and exchanging lines of JSON with it.

use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use futures::StreamExt;
use nix::sys::signal::Signal;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, ChildStdout};
use tokio_util::codec::{FramedRead, LinesCodec};

use super::child::{CPU_SECONDS, SUBCOMMAND};
use crate::error::{Error, ErrorCode, Result};
use crate::host;
use crate::text::repair_json;

const LONGEST_MESSAGE: usize = 16 << 20;

/// The child ends when this is dropped. Nothing that it says is trusted.
pub struct Sandbox {
    child: Child,
    input: ChildStdin,
    output: FramedRead<ChildStdout, LinesCodec>,
}

impl Sandbox {
    pub async fn start(code: &str, inputs: &Value) -> Result<Self> {
        let mut command = host::confined(&host::own_program()?, None, Signal::SIGKILL);
        command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).kill_on_drop(true);
        let mut child = command.spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or_else(|| Error::internal("no pipes"))?;
        let output = FramedRead::new(output, LinesCodec::new_with_max_length(LONGEST_MESSAGE));
        let mut sandbox = Self { child, input, output };
        sandbox.answer(&json!([code, inputs])).await;
        Ok(sandbox)
    }

    /// Runs code that has no page, and returns its output.
    pub async fn evaluate(code: &str, inputs: &Value) -> Result<Value> {
        let (mut sandbox, mut output) = (Self::start(code, inputs).await?, Value::Null);
        let failed = |why: &str| Err(Error::conflict(ErrorCode::ScriptError, why));
        loop {
            let mut call: Value = sandbox.call().await?;
            match call["op"].as_str() {
                Some("output") => output = call["value"].take(),
                Some("end") => return call["error"]["message"].as_str().map_or(Ok(output), failed),
                Some("log") => {}
                _ => return failed("it has no page here"),
            }
            sandbox.answer(&json!({})).await;
        }
    }

    /// A child that has died says so at the next `call`.
    pub async fn answer(&mut self, answer: &Value) {
        let _ = self.input.write_all(format!("{answer}\n").as_bytes()).await;
    }

    /// What the code asks for next. The error says why it can ask for nothing more.
    pub async fn call<T: DeserializeOwned>(&mut self) -> Result<T> {
        let why = match self.output.next().await {
            Some(Ok(line)) => match serde_json::from_str(&repair_json(&line)) {
                Ok(call) => return Ok(call),
                Err(cause) => format!("it gave a function a value that does not fit: {cause}"),
            },
            Some(Err(_)) => "it passed on more than 16 MiB at once".into(),
            None => match self.child.wait().await?.signal().map(Signal::try_from) {
                Some(Ok(Signal::SIGKILL | Signal::SIGXCPU)) => {
                    format!("it computed for more than {CPU_SECONDS} s, as an endless loop does")
                }
                _ => "it ran out of memory".into(),
            },
        };
        Err(Error::conflict(ErrorCode::ScriptError, why))
    }
}
