//! Getting a reply: what is waited out, what is asked another way, and when another model is asked.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use base64::prelude::*;
use tokio::time::Instant;

use super::attempt::Target;
use super::dialects::Dialect;
use super::failure::{Cause, Failure};
use super::message::{Effort, Prompt, Reply};
use super::notices::{Notice, Notices};
use super::protocols::Call;
use super::rate_limits::RateLimits;
use crate::clock;
use crate::error::{Error, ErrorCode, Result};

const MOST_RETRIES: u32 = 4;
/// For a call that is no part of a run.
const PATIENCE: Duration = Duration::from_secs(120);
const PATIENCE_WITH_FALLBACK: Duration = Duration::from_secs(10);

/// A job's own settings for its calls.
#[derive(Clone, Default)]
pub struct Tuning {
    pub effort: Option<Effort>,
    pub temperature: Option<f64>,
    /// On the job's clock. Rate limits are waited out until then.
    pub deadline: Option<Instant>,
    pub notices: Notices,
}

/// The parts of a request that it can do without.
#[derive(Clone, Copy, Default, PartialEq)]
struct Omitted {
    cache: bool,
    image: bool,
    strictness: bool,
    schema: bool,
}

impl Omitted {
    fn names(self) -> Vec<&'static str> {
        let all = [("image", self.image), ("strict_schema", self.strictness && !self.schema), ("schema", self.schema)];
        all.into_iter().filter(|(_, is_omitted)| *is_omitted).map(|(name, _)| name).collect()
    }

    /// Ways to ask with less than `call` has, the least loss first. Providers word their refusals as they like, so
    /// only a request that then succeeds shows what was refused.
    fn lighter(self, call: &Call, only_cache: bool) -> Vec<Self> {
        let (has_image, has_schema) = (call.image.is_some() && !only_cache, call.schema.is_some() && !only_cache);
        let is_strict = has_schema && call.schema.as_ref().is_some_and(|schema| schema.is_strict);
        let ways = [
            (true, self),
            (has_image, Self { image: true, ..self }),
            (is_strict, Self { strictness: true, ..self }),
            (has_schema, Self { schema: true, ..self }),
            (has_image && has_schema, Self { image: true, schema: true, ..self }),
        ];
        let ways = ways.into_iter().filter(|(applies, _)| *applies).map(|(_, way)| way);
        let uncached = |way| [way].into_iter().chain(call.controls_cache.then_some(Self { cache: true, ..way }));
        ways.flat_map(uncached).skip(1).collect()
    }
}

/// One model for one job. It remembers what the provider refused, so that no refusal is earned twice.
struct Asked {
    target: Target,
    omitted: Mutex<Omitted>,
}

pub struct Model {
    first: Asked,
    fallback: Option<Asked>,
    /// For the rest of the job, which keeps its cache and its style.
    has_fallen_back: AtomicBool,
    tuning: Tuning,
    rate_limits: Arc<RateLimits>,
}

impl Asked {
    fn new(target: Target) -> Self {
        let Target { endpoint, name, .. } = &target;
        let cache = !endpoint.provider.controls_cache || endpoint.uncached.lock().unwrap().contains(name);
        Self { target, omitted: Mutex::new(Omitted { cache, ..Omitted::default() }) }
    }

    fn call<'a>(&'a self, prompt: &'a Prompt, tuning: &Tuning, omitted: Omitted) -> Call<'a> {
        let Target { name, endpoint, max_reply_tokens, .. } = &self.target;
        let dialect = if omitted.strictness { Dialect::Plain } else { endpoint.provider.dialect };
        Call {
            model: name,
            prompt,
            schema: (!omitted.schema).then(|| dialect.write(&prompt.schema)),
            image: prompt.jpeg.as_ref().filter(|_| !omitted.image).map(|jpeg| BASE64_STANDARD.encode(jpeg)),
            controls_cache: !omitted.cache,
            mode: endpoint.mode,
            max_tokens: max_reply_tokens.or(endpoint.provider.reply_tokens),
            effort: tuning.effort,
            temperature: tuning.temperature,
        }
    }

    /// Asks with less and less. The error is `refusal`, unless the provider has since failed in another way.
    async fn ask_with_less(&self, prompt: &Prompt, tuning: &Tuning, refusal: Failure) -> Result<Reply, Failure> {
        let before = *self.omitted.lock().unwrap();
        // Bedrock forbids a cache point for a model that has no cache.
        for way in before.lighter(&self.call(prompt, tuning, before), refusal.status == Some(403)) {
            // A 500 may have passed by now, and must not end caching for good.
            if refusal.status == Some(500) && way.cache != before.cache {
                continue;
            }
            let reply = match self.target.attempt(&self.call(prompt, tuning, way)).await {
                Ok(reply) => reply,
                Err(other) if other.cause == Cause::Busy => return Err(other),
                Err(other) if other.cause == Cause::Request || other.status == refusal.status => continue,
                Err(other) => return Err(other),
            };
            let Target { full_name, name, endpoint, .. } = &self.target;
            if way.cache != before.cache {
                tracing::info!("{full_name} cannot be told what to cache, and {}", refusal.words);
                endpoint.uncached.lock().unwrap().insert(name.clone());
            }
            if way.names() != before.names() {
                tuning.notices.tell(Notice::Downgraded {
                    model: full_name.clone(),
                    without: way.names(),
                    reason: refusal.words,
                });
            }
            *self.omitted.lock().unwrap() = way;
            return Ok(reply);
        }
        Err(refusal)
    }

    fn error(&self, failure: &Failure) -> Error {
        let code = if failure.cause == Cause::Filter { ErrorCode::ModelRefused } else { ErrorCode::ModelError };
        Error::upstream(code, format!("{} {}", self.target.full_name, failure.words))
    }
}

fn backoff(tries: u32) -> Duration {
    Duration::from_millis(400 << tries.min(7)).mul_f64(rand::random_range(0.75..1.0))
}

impl Model {
    pub(super) fn new(first: Target, fallback: Option<Target>, tuning: Tuning, rate_limits: Arc<RateLimits>) -> Self {
        let (first, fallback) = (Asked::new(first), fallback.map(Asked::new));
        Self { first, fallback, has_fallen_back: false.into(), tuning, rate_limits }
    }

    fn in_use(&self) -> &Asked {
        self.fallback.as_ref().filter(|_| self.has_fallen_back.load(Relaxed)).unwrap_or(&self.first)
    }

    /// `provider/name`.
    pub fn full_name(&self) -> &str {
        &self.in_use().target.full_name
    }

    /// True until the provider has refused an image.
    pub fn may_see(&self) -> bool {
        !self.in_use().omitted.lock().unwrap().image
    }

    /// Whether the provider is told what to cache.
    pub fn controls_cache(&self) -> bool {
        !self.in_use().omitted.lock().unwrap().cache
    }

    /// The name of one of its models whose price is not known.
    pub fn unpriced(&self) -> Option<&str> {
        let targets = [&self.first].into_iter().chain(&self.fallback).map(|asked| &asked.target);
        targets.filter(|target| target.price.is_none()).map(|target| &*target.full_name).next()
    }

    pub async fn complete(&self, prompt: &Prompt) -> Result<Reply> {
        let deadline = self.tuning.deadline.unwrap_or_else(|| clock::now() + PATIENCE);
        if let Some(fallback) = self.fallback.as_ref().filter(|_| !self.has_fallen_back.load(Relaxed)) {
            let failure = match self.ask(&self.first, prompt, deadline.min(clock::now() + PATIENCE_WITH_FALLBACK)).await
            {
                Ok(reply) => return Ok(reply),
                Err(failure) if failure.cause == Cause::Filter => return Err(self.first.error(&failure)),
                Err(failure) => failure,
            };
            let [model, fallback_model] = [&self.first, fallback].map(|asked| asked.target.full_name.clone());
            self.tuning.notices.tell(Notice::Fallback { model, fallback_model, reason: failure.words });
            self.has_fallen_back.store(true, Relaxed);
        }
        self.ask(self.in_use(), prompt, deadline).await.map_err(|failure| self.in_use().error(&failure))
    }

    async fn ask(&self, asked: &Asked, prompt: &Prompt, deadline: Instant) -> Result<Reply, Failure> {
        let (full_name, tuning) = (&asked.target.full_name, &self.tuning);
        // A prompt can be too large for the limit, so the pause that grows holds back only this call.
        let (own_limit, mut waits, mut retries) = (RateLimits::default(), 0, 0);
        loop {
            while let Some((pause, reason)) = self.rate_limits.remaining(full_name).max(own_limit.remaining(full_name))
            {
                if clock::now() + pause > deadline {
                    let words = format!("{reason}; there is no time left to wait {:.0} s for it", pause.as_secs_f64());
                    return Err(Failure { cause: Cause::Busy, status: None, words, pause: None });
                }
                let seconds = (pause.as_secs_f64() * 10.0).ceil() / 10.0;
                tuning.notices.tell(Notice::Waiting { model: full_name.clone(), seconds, reason });
                // Those who waited together do not all come back at once.
                tokio::time::sleep(pause + pause.min(Duration::from_secs(20)).mul_f64(rand::random_range(0.0..0.2)))
                    .await;
            }
            let omitted = *asked.omitted.lock().unwrap();
            let answer = match asked.target.attempt(&asked.call(prompt, tuning, omitted)).await {
                // Local servers answer 500 to an image that their model cannot see.
                Err(failure)
                    if failure.cause == Cause::Request || failure.status == Some(500) && retries == MOST_RETRIES =>
                {
                    asked.ask_with_less(prompt, tuning, failure).await
                }
                answer => answer,
            };
            match answer {
                Err(Failure { cause: Cause::Busy, pause, words, .. }) => {
                    self.rate_limits.hold(full_name, pause.unwrap_or(backoff(0)), words.clone());
                    own_limit.hold(full_name, backoff(waits), words);
                    waits += 1;
                }
                Err(Failure { cause: Cause::Outage, .. }) if retries < MOST_RETRIES && clock::now() < deadline => {
                    tokio::time::sleep(backoff(retries)).await;
                    retries += 1;
                }
                answer => return answer,
            }
        }
    }
}
