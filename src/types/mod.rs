//! The values that the layers pass to each other and to callers. Nothing here does IO.

mod action;
mod check;
mod command;
mod domain;
mod element;
mod environment;
mod file;
mod keys;
mod list;
mod locator;
mod observation;
mod outcome;
mod render;
mod request;
mod request_pattern;
mod rule;
mod snapshot;
mod step;
mod tool;
mod usage;
mod viewport;
mod waiting;
mod web_url;
mod written;

pub use action::{Action, Button, Choice, Direction, Gone, Place, Text};
pub use check::{Check, CheckName, CheckOutcome, FieldLabel, Locale, Selection, ValueSource};
pub use command::{Command, Done, PROMPT_LINES};
pub use domain::{is_public_suffix, registrable_domain};
pub use element::{Element, ElementState};
pub use environment::{Blocked, ColorScheme, Device, Environment, Geolocation, Permission};
pub use file::{File, FileSource, LARGEST_FILE, safe_file_name};
pub use keys::{Chord, Key, Modifier};
pub use list::{KnownList, Pick, Survey, fits_path, path_pattern, texts_under};
pub use locator::{Locator, Setting};
pub use observation::{Dialog, Observation, ObserveOptions, Scope, Suggestion, Tab};
pub use outcome::{
    ActionValue, CodeResult, Collected, ConsoleMessage, Effects, Match, Matches, Navigation, Outcome, Scrolled,
};
pub use render::{Detail, RECORD_MARK, inert, quoted};
pub use request::{
    FailedRequest, Header, HeldRequest, Impact, LoggedRequest, RequestField, RequestKind, Write, WriteOutcome,
    is_safe_method,
};
pub use request_pattern::{RequestPattern, WEBSOCKET};
pub use rule::{Learned, Rule};
pub use snapshot::{Cell, Container, ContainerRole, Emphasis, Lead, Line, Node, Part, Side, Snapshot, TextSpan};
pub use step::{
    ActionRecord, ActionResult, ActionStatus, Conclusion, Evidence, Source, Step, StepObservation, StepPrompt,
    StepTrees,
};
pub use tool::Tool;
pub use usage::Usage;
pub use viewport::Viewport;
pub use waiting::{Approval, Remember, Resumption, Waiting};
pub use web_url::{path_of, web_url};
pub use written::Written;
