//! The child's side: the engine, and the two functions that it is given.

use std::io::{BufRead, Write};

use nix::sys::resource::Resource;
use rquickjs::context::EvalOptions;
use rquickjs::{Context, Ctx, Function, Object, Runtime, Value};
use serde_json::json;
use url::{Position, Url};

use crate::host;

/// The hidden subcommand that runs `serve_parent`.
pub const SUBCOMMAND: &str = "run-code";
pub const CPU_SECONDS: u64 = 5;
const MEMORY: usize = 128 << 20;
const BUNDLE: &str = include_str!("bundle.js");

/// The process ends with its parent's patience, so a line that cannot be had ends it too.
fn read_line() -> String {
    std::io::stdin().lock().lines().next().and_then(Result::ok).unwrap_or_else(|| std::process::exit(0))
}

fn call_host(message: String) -> String {
    let _ = writeln!(std::io::stdout(), "{message}");
    read_line()
}

fn parse_url(url: String, base: String) -> String {
    let parts = |url: Url| {
        let parts = json!({
            "origin": url[..Position::BeforePath], "protocol": format!("{}:", url.scheme()), "pathname": url.path(),
            "host": url[Position::BeforeHost..Position::AfterPort], "hostname": url.host_str(),
            "hash": url[Position::AfterQuery..],
        });
        let pairs: Vec<_> = url.query_pairs().collect();
        json!({"parts": parts, "search": url[Position::AfterPath..Position::AfterQuery], "pairs": pairs})
    };
    json!(Url::options().base_url(Url::parse(&base).ok().as_ref()).parse(&url).ok().map(parts)).to_string()
}

fn prelude_function<'js>(context: &Ctx<'js>, name: &str) -> rquickjs::Result<Function<'js>> {
    context.globals().get::<_, Object>("errand")?.get(name)
}

fn start(context: &Ctx<'_>, code: &str, inputs: String) -> rquickjs::Result<()> {
    let native = Object::new(context.clone())?;
    native.set("callHost", Function::new(context.clone(), call_host)?)?;
    native.set("parseUrl", Function::new(context.clone(), parse_url)?)?;
    context.globals().set("native", native)?;
    context.eval::<(), _>(BUNDLE)?;
    let mut options = EvalOptions::default();
    (options.strict, options.filename) = (false, Some("step".into()));
    // The code begins on the first line, so that the engine's line numbers are its own.
    match context.eval_with_options::<Value, _>(format!("(async () => {{ {code}\n}})"), options) {
        Ok(step) => prelude_function(context, "run")?.call::<_, Value>((step, inputs)).map(drop),
        Err(_) => prelude_function(context, "fail")?.call((context.catch(),)),
    }
}

/// The first line of standard input has the code and its inputs. After that, each line answers one of the child's.
pub fn serve_parent() -> anyhow::Result<()> {
    host::drop_root()?;
    // With only its three streams, it can open no file and no socket.
    let nothing = [(Resource::RLIMIT_NOFILE, 0), (Resource::RLIMIT_NPROC, 0), (Resource::RLIMIT_FSIZE, 0)];
    host::limit_process(1 << 30, CPU_SECONDS, &nothing);
    let (code, inputs): (String, serde_json::Value) = serde_json::from_str(&read_line())?;
    let runtime = Runtime::new()?;
    runtime.set_memory_limit(MEMORY);
    runtime.set_host_promise_rejection_tracker(Some(Box::new(|context, promise, reason, is_handled| {
        let _ = prelude_function(&context, "noteRejection")
            .and_then(|note| note.call::<_, ()>((promise, reason, is_handled)));
    })));
    Ok(Context::full(&runtime)?.with(|context| {
        start(&context, &code, inputs.to_string())?;
        while context.drain_jobs().is_err() {}
        prelude_function(&context, "finish")?.call::<_, ()>(())
    })?)
}
