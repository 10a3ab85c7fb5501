//! Frames, and calls into the engine that runs in each one's isolated world.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use chromiumoxide::Command;
use chromiumoxide::cdp::browser_protocol::dom::{BackendNodeId, DescribeNodeParams, ResolveNodeParams};
use chromiumoxide::cdp::browser_protocol::page::CreateIsolatedWorldParams;
use chromiumoxide::cdp::js_protocol::runtime::{
    CallArgument, CallFunctionOnParams, EvaluateParams, ExecutionContextId, ReleaseObjectParams,
};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::events::text;
use super::scripts::{BRIDGE, ENGINE, START_ENGINE, WORLD};
use super::{Page, within};
use crate::browser::CdpError;
use crate::error::{Error, Kind, Result};
use crate::text::repair_json;

pub const DEEPEST_FRAME: usize = 4;
pub const MOST_FRAMES: usize = 20;
pub const FRAME_TIMEOUT: Duration = Duration::from_secs(3);

/// The calls that can make refs. A refusal may be followed by an observation, but makes none itself.
const MAKES_REFS: [&str; 9] = [
    "chosenControl",
    "snapshot",
    "findText",
    "locate",
    "describeTarget",
    "findDescribed",
    "inspectField",
    "findOption",
    "unwantedOptions",
];
const RESERVED_REFS: u64 = 200_000;
const REMEMBERED_BLOCKS: usize = 5000;

/// The codes that the engine refuses with. Ours are static, so that a page cannot invent one.
const CODES: [&str; 19] = [
    "value_not_set",
    "stale_ref",
    "stale_cursor",
    "covered",
    "disabled",
    "read_only",
    "not_visible",
    "not_stable",
    "not_focusable",
    "not_editable",
    "not_selectable",
    "not_checkable",
    "no_such_option",
    "ambiguous_option",
    "invalid_value",
    "invalid_selector",
    "page_changed",
    "page_too_large",
    "rule_failed",
];

#[derive(Debug)]
pub struct Frame {
    pub id: String,
    pub session: String,
    /// The target id of its tab.
    pub tab: String,
    /// The frame around it, and the handle of its element there.
    pub parent: Option<(Arc<Frame>, usize)>,
    pub depth: usize,
}

/// Where a frame's content lies in the frame around it, or in the viewport.
#[derive(Debug, Clone, Copy, Deserialize)]
pub struct Placement {
    x: f64,
    y: f64,
    scale: f64,
}

impl Placement {
    pub const TOP: Self = Self { x: 0.0, y: 0.0, scale: 1.0 };

    pub fn then(self, inner: Self) -> Self {
        Self { x: self.x + inner.x * self.scale, y: self.y + inner.y * self.scale, scale: self.scale * inner.scale }
    }

    pub fn apply(self, [x, y, width, height]: [f64; 4]) -> [f64; 4] {
        [self.x + x * self.scale, self.y + y * self.scale, width * self.scale, height * self.scale]
    }
}

#[derive(Debug, Deserialize)]
pub struct FrameElement {
    pub handle: usize,
    pub name: String,
    r#box: [f64; 4],
    #[serde(flatten)]
    pub placement: Placement,
}

/// Ref numbers are counted here, so that none is used twice in a session, whatever documents come and go.
#[derive(Default)]
pub struct Refs {
    used: u64,
    pub observations: u64,
    /// The frame of each block of numbers, by its first.
    blocks: BTreeMap<u64, Arc<Frame>>,
}

impl Refs {
    /// `None` for a ref that was never given out; `Some(None)` for one too old to remember.
    pub fn frame_of(&self, reference: &str) -> Option<Option<Arc<Frame>>> {
        let number = reference.strip_prefix('e')?.parse().ok().filter(|number| (1..=self.used).contains(number))?;
        Some(self.blocks.range(..=number).next_back().map(|(_, frame)| frame.clone()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Refusal {
    code: String,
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

impl Error {
    /// Whether the page might yet come round: the target is covered, disabled or moving for now.
    pub(super) fn may_pass(&self) -> bool {
        self.kind == Kind::Busy
    }
}

impl Page {
    pub(super) fn main_frame(&self) -> Result<Arc<Frame>> {
        if !self.is_alive() {
            return Err(CdpError::Closed.into());
        }
        let state = self.tracker.state();
        let target = state.targets.get(&state.active).ok_or(CdpError::Detached)?;
        let (id, session) = (state.active.clone(), target.session.clone());
        Ok(Arc::new(Frame { tab: id.clone(), id, session, parent: None, depth: 0 }))
    }

    pub(super) async fn send<C: Command>(&self, frame: &Frame, command: C) -> Result<Value, CdpError> {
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
    async fn engine(&self, frame: &Frame) -> Result<String, CdpError> {
        if let Some(known) = self.tracker.state().engines.get(&frame.id) {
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
        self.tracker.state().engines.insert(frame.id.clone(), object.clone());
        Ok(object)
    }

    async fn invoke(&self, frame: &Frame, method: &str, arguments: Vec<CallArgument>) -> Result<Value, CdpError> {
        let call = CallFunctionOnParams {
            object_id: Some(self.engine(frame).await?.into()),
            arguments: Some(arguments),
            await_promise: Some(true),
            ..CallFunctionOnParams::new(format!("function (...all) {{ return this.{method}(...all) }}"))
        };
        let answer = self.send(frame, call).await;
        if matches!(answer, Err(CdpError::Detached)) {
            self.tracker.state().engines.remove(&frame.id);
        }
        Ok(answer?["result"].take())
    }

    pub(super) async fn call<T: DeserializeOwned>(
        &self,
        frame: &Arc<Frame>,
        name: &str,
        options: impl Serialize,
    ) -> Result<T> {
        // A block is set aside first, because a call that we give up on may still run and use it.
        let first = MAKES_REFS.contains(&name).then(|| {
            let mut refs = self.refs.lock().unwrap();
            refs.used += RESERVED_REFS;
            refs.used - RESERVED_REFS + 1
        });
        let arguments = [json!(name), json!(options), json!(first.unwrap_or_default())];
        let result = self
            .invoke(frame, "call", arguments.map(|value| CallArgument::builder().value(value).build()).to_vec())
            .await;
        let give_back = |next: u64| {
            let (Some(first), mut refs) = (first, self.refs.lock().unwrap()) else { return };
            if refs.used == first + RESERVED_REFS - 1 {
                refs.used = next.max(first) - 1;
            }
            if next > first
                && refs.blocks.insert(first, frame.clone()).is_none()
                && refs.blocks.len() > REMEMBERED_BLOCKS
            {
                refs.blocks.pop_first();
            }
        };
        // A document that went away never showed anyone its numbers.
        let result = result.inspect_err(|_| give_back(0))?;
        let repaired = repair_json(text(&result["value"]));
        let unreadable = |_| Error::conflict("script_error", "the page could not be read");
        let answer: Answer = serde_json::from_str(&repaired).map_err(unreadable)?;
        give_back(answer.next_ref);
        match answer.refusal {
            None => serde_json::from_str(answer.value.map_or("null", |raw| raw.get())).map_err(unreadable),
            Some(refusal) => {
                let code = CODES.into_iter().find(|code| *code == refusal.code).unwrap_or("script_error");
                Err(Error::new(if refusal.may_pass { Kind::Busy } else { Kind::Conflict }, code, refusal.message))
            }
        }
    }

    /// The browser's description of the element behind one of the engine's handles.
    pub(super) async fn node(&self, frame: &Frame, handle: usize) -> Result<Value> {
        let element = self.invoke(frame, "element", vec![CallArgument::builder().value(handle).build()]).await?;
        let object = element["objectId"].as_str().ok_or(CdpError::Detached)?.to_owned();
        let described =
            self.send(frame, DescribeNodeParams::builder().object_id(object.clone()).depth(0).build()).await;
        self.cdp().post(Some(&frame.session), ReleaseObjectParams::new(object));
        Ok(described?["node"].take())
    }

    /// Hands the engine the closed shadow root of an element, and says whether there was one.
    pub(super) async fn adopt_shadow_root(&self, frame: &Frame, handle: usize) -> Result<bool> {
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
    pub(super) async fn enter(&self, parent: &Arc<Frame>, handle: usize, entered: &mut usize) -> Result<Arc<Frame>> {
        *entered += 1;
        if parent.depth >= DEEPEST_FRAME || *entered > MOST_FRAMES {
            let message = format!("only {MOST_FRAMES} frames, {DEEPEST_FRAME} deep, are read");
            return Err(Error::conflict("too_many_frames", message));
        }
        let id = self.node(parent, handle).await?["frameId"].as_str().ok_or(CdpError::Detached)?.to_owned();
        let session = self.tracker.state().targets.get(&id).map_or(&parent.session, |own| &own.session).clone();
        Ok(Arc::new(Frame {
            id,
            session,
            tab: parent.tab.clone(),
            parent: Some((parent.clone(), handle)),
            depth: parent.depth + 1,
        }))
    }

    /// Makes one call in every visible frame, the main one first.
    pub(super) async fn call_everywhere<T: DeserializeOwned>(
        &self,
        name: &str,
        options: Value,
    ) -> Result<Everywhere<T>> {
        let mut found = Everywhere { answers: Vec::new(), missed: Vec::new() };
        let (mut waiting, mut entered) =
            (std::collections::VecDeque::from([(self.main_frame()?, Placement::TOP, [0.0; 4])]), 0);
        while let Some((frame, placement, area)) = waiting.pop_front() {
            let both = async {
                Ok((
                    self.call(&frame, name, &options).await?,
                    self.call::<Vec<FrameElement>>(&frame, "visibleFrames", ()).await?,
                ))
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

pub struct Everywhere<T> {
    pub answers: Vec<(Arc<Frame>, Placement, T)>,
    /// The boxes of the frames that could not be asked.
    pub missed: Vec<[f64; 4]>,
}
