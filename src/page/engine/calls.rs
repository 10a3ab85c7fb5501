//! Calls into the engine that runs in each frame's isolated world.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, ReleaseObjectParams,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::frame::{Frame, FrameElement, Placement};
use super::refs::{RefOwner, Refs};
use crate::browser::{Cdp, CdpError};
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::injected::{BRIDGE, ENGINE, START_ENGINE, WORLD};
use crate::page::deadline::within;
use crate::page::devtools::{Devtools, text};
use crate::page::tabs::Tabs;
use crate::redact::Redactor;
use crate::text::repair_json;

const DEEPEST_FRAME: usize = 4;
const MOST_FRAMES: usize = 20;
pub const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

/// The calls that can make refs. A refusal may be followed by an observation, but makes none itself.
const MAKES_REFS: &[&str] = &[
    "beginDate",
    "stepToDay",
    "tagToRemove",
    "chosenControl",
    "refOfHandle",
    "snapshot",
    "findText",
    "locate",
    "describeTarget",
    "findByLocator",
    "controlAt",
    "focusedControl",
    "inspectField",
    "findOption",
    "unwantedOptions",
];

/// The codes that the engine may refuse with. A page that got hold of it still cannot claim that the browser crashed.
const REFUSALS: [ErrorCode; 19] = {
    use ErrorCode::*;
    [
        ValueNotSet,
        StaleRef,
        StaleCursor,
        Covered,
        Disabled,
        ReadOnly,
        NotVisible,
        NotStable,
        NotFocusable,
        NotEditable,
        NotSelectable,
        NotCheckable,
        NoSuchOption,
        AmbiguousOption,
        InvalidValue,
        InvalidSelector,
        PageChanged,
        PageTooLarge,
        RuleFailed,
    ]
};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Refusal {
    code: ErrorCode,
    message: String,
    may_pass: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    #[serde(borrow, default, deserialize_with = "crate::json::present")]
    value: Option<&'a serde_json::value::RawValue>,
    refusal: Option<Refusal>,
    next_ref: u64,
}

pub struct Everywhere<T> {
    pub answers: Vec<(Arc<Frame>, Placement, T)>,
    /// The boxes of the frames that could not be asked.
    pub missed: Vec<[f64; 4]>,
}

pub struct Engine {
    pub devtools: Arc<Devtools>,
    pub tabs: Arc<Tabs>,
    /// The engine's object id, by frame.
    objects: Mutex<HashMap<String, String>>,
    refs: Mutex<Refs>,
    /// Until a page has had a frame, none is looked for, which would take a walk of the whole document.
    pub has_had_frames: AtomicBool,
}

impl Engine {
    pub fn new(devtools: Arc<Devtools>, tabs: Arc<Tabs>) -> Self {
        Self {
            devtools,
            tabs,
            objects: Mutex::default(),
            refs: Mutex::default(),
            has_had_frames: AtomicBool::new(false),
        }
    }

    pub fn cdp(&self) -> &Cdp {
        self.devtools.cdp()
    }

    pub fn redactor(&self) -> &Redactor {
        &self.devtools.redactor
    }

    /// The frame's document is gone, and its engine with it.
    pub fn forget(&self, frame: &str) {
        self.objects.lock().unwrap().remove(frame);
    }

    pub fn owner_of(&self, reference: &str) -> RefOwner {
        self.refs.lock().unwrap().owner(reference)
    }

    pub fn main_frame(&self) -> Result<Arc<Frame>> {
        if self.cdp().is_closed() {
            return Err(self.cdp().why_closed().into());
        }
        let tabs = self.tabs.list();
        let (id, session) = (tabs.active.clone(), tabs.session_of(&tabs.active).ok_or(CdpError::Detached)?);
        Ok(Arc::new(Frame { tab: id.clone(), id, session, parent: None, depth: 0 }))
    }

    pub async fn send(&self, frame: &Frame, command: impl chromiumoxide::Command) -> Result<Value, CdpError> {
        self.cdp().send_as(Some(&frame.session), command).await
    }

    async fn world(&self, frame: &Frame) -> Result<ExecutionContextId, CdpError> {
        let world = CreateIsolatedWorldParams {
            world_name: Some(WORLD.into()),
            ..CreateIsolatedWorldParams::new(frame.id.clone())
        };
        Ok(self.cdp().send(Some(&frame.session), world).await?.execution_context_id)
    }

    /// A tab's documents come with the engine's source. A frame in another process is sent it when first used.
    async fn object_in(&self, frame: &Frame) -> Result<String, CdpError> {
        if let Some(known) = self.objects.lock().unwrap().get(&frame.id) {
            return Ok(known.clone());
        }
        let context_id = Some(self.world(frame).await?);
        let evaluate = |source: String| self.send(frame, EvaluateParams { context_id, ..EvaluateParams::new(source) });
        let mut loaded = evaluate(START_ENGINE.into()).await?;
        if loaded["result"].get("objectId").is_none() {
            loaded = evaluate([BRIDGE, ENGINE, START_ENGINE].join("\n")).await?;
        }
        if let Some(thrown) = loaded.get("exceptionDetails") {
            return Err(CdpError::Refused(format!("the engine did not load: {}", thrown["exception"]["description"])));
        }
        let object = text(&loaded["result"]["objectId"]).to_owned();
        self.objects.lock().unwrap().insert(frame.id.clone(), object.clone());
        Ok(object)
    }

    async fn invoke(&self, frame: &Frame, method: &str, arguments: Vec<CallArgument>) -> Result<Value, CdpError> {
        let call = CallFunctionOnParams {
            object_id: Some(self.object_in(frame).await?.into()),
            arguments: Some(arguments),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(format!("function (...all) {{ return this.{method}(...all) }}"))
        };
        let answer = self.send(frame, call).await;
        if matches!(answer, Err(CdpError::Detached)) {
            self.forget(&frame.id);
        }
        Ok(answer?["result"].take())
    }

    /// Calls the engine's function `name`. `engine.js` lists them.
    pub async fn call<T: DeserializeOwned>(
        &self,
        frame: &Arc<Frame>,
        name: &str,
        options: impl Serialize,
    ) -> Result<T> {
        serde_json::from_str(&self.call_for_json(frame, name, json!(options)).await?).map_err(unreadable)
    }

    async fn call_for_json(&self, frame: &Arc<Frame>, name: &str, options: Value) -> Result<String> {
        let first = MAKES_REFS.contains(&name).then(|| self.refs.lock().unwrap().reserve());
        let arguments = [json!(name), options, json!(first.unwrap_or_default())];
        let arguments = arguments.map(|value| CallArgument::builder().value(value).build());
        let used_up_to =
            |next| first.into_iter().for_each(|first| self.refs.lock().unwrap().settle(first, next, frame));
        // A document that went away never showed anyone its numbers.
        let result = self.invoke(frame, "call", arguments.into()).await.inspect_err(|_| used_up_to(0))?;
        let repaired = repair_json(text(&result["value"]));
        let answer: Answer = serde_json::from_str(&repaired).map_err(unreadable)?;
        used_up_to(answer.next_ref);
        let Some(Refusal { code, message, may_pass }) = answer.refusal else {
            return Ok(answer.value.map_or("null", |raw| raw.get()).into());
        };
        let code = if REFUSALS.contains(&code) { code } else { ErrorCode::ScriptError };
        Err(Error::new(if may_pass { Kind::NotYet } else { Kind::Conflict }, code, message))
    }

    pub async fn call_main<T: DeserializeOwned>(&self, name: &str, options: impl Serialize) -> Result<T> {
        self.call(&self.main_frame()?, name, options).await
    }

    /// The browser's description of the element behind one of the engine's handles.
    pub async fn node(&self, frame: &Frame, handle: usize) -> Result<Value> {
        let element = self.invoke(frame, "element", vec![CallArgument::builder().value(handle).build()]).await?;
        let object = element["objectId"].as_str().ok_or(CdpError::Detached)?.to_owned();
        let described =
            self.send(frame, DescribeNodeParams::builder().object_id(object.clone()).depth(0).build()).await;
        self.cdp().post(Some(&frame.session), ReleaseObjectParams::new(object));
        Ok(described?["node"].take())
    }

    /// Hands the engine the closed shadow root of an element, and says whether there was one.
    pub async fn adopt_shadow_root(&self, frame: &Frame, handle: usize) -> Result<bool> {
        let node = self.node(frame, handle).await?;
        let root = &node["shadowRoots"][0];
        let Some(id) = root["backendNodeId"].as_i64().filter(|_| root["shadowRootType"] == "closed") else {
            return Ok(false);
        };
        let resolve = ResolveNodeParams::builder()
            .backend_node_id(BackendNodeId::new(id))
            .execution_context_id(self.world(frame).await?);
        let object = text(&self.send(frame, resolve.build()).await?["object"]["objectId"]).to_owned();
        self.invoke(frame, "adopt", vec![CallArgument::builder().object_id(object).build()]).await?;
        Ok(true)
    }

    /// The frame inside a frame element. `entered` counts the frames of one operation.
    pub async fn enter(&self, parent: &Arc<Frame>, handle: usize, entered: &mut usize) -> Result<Arc<Frame>> {
        *entered += 1;
        if parent.depth >= DEEPEST_FRAME || *entered > MOST_FRAMES {
            let message = format!("only {MOST_FRAMES} frames, {DEEPEST_FRAME} deep, are read");
            return Err(Error::conflict(ErrorCode::TooManyFrames, message));
        }
        let id = self.node(parent, handle).await?["frameId"].as_str().ok_or(CdpError::Detached)?.to_owned();
        let session = self.tabs.list().session_of(&id).unwrap_or_else(|| parent.session.clone());
        Ok(Arc::new(Frame {
            id,
            session,
            tab: parent.tab.clone(),
            parent: Some((parent.clone(), handle)),
            depth: parent.depth + 1,
        }))
    }

    /// Makes one call in every visible frame, the main one first.
    pub async fn call_everywhere<T: DeserializeOwned>(&self, name: &str, options: Value) -> Result<Everywhere<T>> {
        let mut found = Everywhere { answers: Vec::new(), missed: Vec::new() };
        let (mut waiting, mut entered) = (VecDeque::from([(self.main_frame()?, Placement::TOP, [0.0; 4])]), 0);
        while let Some((frame, placement, area)) = waiting.pop_front() {
            let both = async {
                let answer = self.call(&frame, name, &options).await?;
                Ok::<(T, Vec<FrameElement>), Error>(match self.has_had_frames.load(SeqCst) {
                    true => (answer, self.call(&frame, "visibleFrames", ()).await?),
                    false => (answer, Vec::new()),
                })
            };
            let answered =
                if frame.depth == 0 { Ok(both.await?) } else { within(FRAME_TIMEOUT, "no answer", both).await };
            let Ok((answer, children)) = answered else {
                found.missed.push(area);
                continue;
            };
            for child in children {
                match self.enter(&frame, child.handle, &mut entered).await {
                    Ok(inner) => {
                        waiting.push_back((inner, placement.then(child.placement), placement.apply(child.r#box)))
                    }
                    Err(_) => found.missed.push(placement.apply(child.r#box)),
                }
            }
            found.answers.push((frame, placement, answer));
        }
        Ok(found)
    }
}

fn unreadable(_: serde_json::Error) -> Error {
    Error::conflict(ErrorCode::ScriptError, "the page could not be read")
}
