//! Validation, in child processes with limits. A small schema can take minutes and gigabytes, or overflow the stack.

use std::io::{BufRead, BufReader, BufWriter, Write};
use std::process::{Child, ChildStdin, ChildStdout, Stdio};
use std::sync::{Condvar, Mutex};

use jsonschema::Validator;
use nix::sys::signal::Signal;
use nix::unistd::alarm;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Error, ErrorCode, Kind, Result};
use crate::host;
use crate::text::clip;

/// The hidden subcommand that runs `serve_parent`.
pub const SUBCOMMAND: &str = "validate";
const MEMORY: u64 = 768 << 20;
const SECONDS_TO_JUDGE: u32 = 10;
const SECONDS_TO_EXPLAIN: u32 = 2;
const MOST_CHILDREN: usize = 6;
/// Its faults get as long to be explained as it had to be judged.
const LARGE_VALUE: usize = 1 << 20;

/// A child answers with lines, and says `Invalid` before it looks for the reasons, which can cost far more.
#[derive(Debug, Serialize, Deserialize)]
pub enum Verdict {
    Valid,
    Invalid,
    /// The first few under the place that was asked about, each with its path.
    Faults(Vec<String>),
    BadSchema(String),
    /// It passed a limit.
    Unknown,
}

fn compile(schema: &Value) -> Result<Validator, String> {
    // Pages give times with no zone, and addresses with letters of any script.
    let is_moment = |text: &str| text.len() > 10 && speedate::DateTime::parse_str_rfc3339(text).is_ok();
    let options = jsonschema::options()
        .with_format("date-time", is_moment)
        .with_format("uri", |text: &str| url::Url::parse(text).is_ok());
    let built = options.offline().should_validate_formats(true).build(schema);
    built.map_err(|why| format!("at {:?}: {}", why.instance_path().to_string(), clip(&why.to_string(), 400)))
}

fn judge(validator: &Result<Validator, String>, question: &Question<Value>, on_invalid: impl FnOnce()) -> Verdict {
    let (validator, value) = match (validator, &question.value[..]) {
        (Err(why), _) => return Verdict::BadSchema(why.clone()),
        (Ok(validator), [value]) if !validator.is_valid(value) => (validator, value),
        _ => return Verdict::Valid,
    };
    on_invalid();
    let describe = |error: jsonschema::ValidationError| {
        let path = Some(error.instance_path().to_string()).filter(|path| path.starts_with(&question.under))?;
        let fault = clip(&error.masked_with(clip(&error.instance().to_string(), 80)).to_string(), 300);
        Some(format!("at {}: {fault}", if path.is_empty() { "the top" } else { &path }))
    };
    Verdict::Faults(validator.iter_errors(value).filter_map(describe).take(3).collect())
}

#[derive(Serialize, Deserialize)]
struct Question<V> {
    schema: V,
    /// None to check only the schema. It is a list, since null is a value.
    value: Vec<V>,
    under: String,
}

/// The child's side. The alarm's signal ends it.
pub fn serve_parent() -> anyhow::Result<()> {
    host::limit_process(MEMORY, u64::MAX, &[]);
    host::drop_root()?;
    let say = |verdict: &Verdict| writeln!(std::io::stdout(), "{}", serde_json::json!(verdict));
    let mut known: Option<(Value, Result<Validator, String>)> = None;
    for line in std::io::stdin().lines() {
        alarm::set(SECONDS_TO_JUDGE);
        let line = line?;
        let mut reader = serde_json::Deserializer::from_str(&line);
        reader.disable_recursion_limit();
        let question = Question::<Value>::deserialize(&mut reader)?;
        known.take_if(|(schema, _)| *schema != question.schema);
        let (_, validator) = known.get_or_insert_with(|| (question.schema.clone(), compile(&question.schema)));
        say(&judge(validator, &question, || {
            alarm::set(if line.len() > LARGE_VALUE { SECONDS_TO_JUDGE } else { SECONDS_TO_EXPLAIN });
            let _ = say(&Verdict::Invalid);
        }))?;
        alarm::cancel();
    }
    Ok(())
}

struct Worker {
    child: Child,
    questions: BufWriter<ChildStdin>,
    answers: BufReader<ChildStdout>,
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Worker {
    fn start() -> Result<Self> {
        let mut command = host::confined(&host::own_program()?, None, Signal::SIGKILL).into_std();
        let mut child =
            command.arg(SUBCOMMAND).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
        let (input, output) = child.stdin.take().zip(child.stdout.take()).ok_or_else(|| Error::internal("no pipes"))?;
        Ok(Self { child, questions: BufWriter::new(input), answers: BufReader::new(output) })
    }

    /// The child's last word, if it dies.
    fn ask(&mut self, question: &Question<&Value>) -> Verdict {
        let _ = serde_json::to_writer(&mut self.questions, question);
        let _ = self.questions.write_all(b"\n").and_then(|()| self.questions.flush());
        let mut next = || serde_json::from_str(&(&mut self.answers).lines().next()?.ok()?).ok();
        match next() {
            Some(Verdict::Invalid) => next().unwrap_or(Verdict::Invalid),
            other => other.unwrap_or(Verdict::Unknown),
        }
    }

    /// A child keeps the memory that a large value took, and is then not used again.
    fn is_fit(&mut self) -> bool {
        let is_small = host::memory::private_bytes(self.child.id() as i32).is_none_or(|size| size < 16 << 20);
        is_small && matches!(self.child.try_wait(), Ok(None))
    }
}

/// The idle workers, and how many are busy.
static WORKERS: Mutex<(Vec<Worker>, usize)> = Mutex::new((Vec::new(), 0));
static FREED: Condvar = Condvar::new();

fn ask_a_worker(question: &Question<&Value>) -> Result<Verdict> {
    let mut workers = FREED.wait_while(WORKERS.lock().unwrap(), |(_, busy)| *busy >= MOST_CHILDREN).unwrap();
    workers.1 += 1;
    let idle = workers.0.pop().and_then(|mut worker| matches!(worker.child.try_wait(), Ok(None)).then_some(worker));
    drop(workers);
    let mut worker = idle.map_or_else(Worker::start, Ok);
    let verdict = worker.as_mut().map(|worker| worker.ask(question)).map_err(|error| error.clone());
    let lives = !matches!(verdict, Ok(Verdict::Invalid | Verdict::Unknown));
    let worker = worker.ok().and_then(|mut worker| (lives && worker.is_fit()).then_some(worker));
    let mut workers = WORKERS.lock().unwrap();
    workers.0.extend(worker);
    workers.1 -= 1;
    FREED.notify_one();
    verdict
}

/// Judges `value`, or with none only the schema. It blocks, and hands this thread's other tasks on meanwhile.
pub fn validate(schema: &Value, value: Option<&Value>, under: &str) -> Result<Verdict> {
    // A unit test's binary has no subcommands.
    if cfg!(test) {
        let question = Question { schema: schema.clone(), value: Vec::from_iter(value.cloned()), under: under.into() };
        return Ok(judge(&compile(schema), &question, || {}));
    }
    // Each holds a thread, of which the runtime has 512.
    static CALLERS: tokio::sync::Semaphore = tokio::sync::Semaphore::const_new(256);
    let busy = |_| Error::new(Kind::Busy, ErrorCode::AtCapacity, "too many schemas are being checked; try again");
    let _caller = CALLERS.try_acquire().map_err(busy)?;
    tokio::task::block_in_place(|| {
        ask_a_worker(&Question { schema, value: Vec::from_iter(value), under: under.into() })
    })
}
