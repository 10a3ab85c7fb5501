//! Model extraction from a page's Markdown, in pieces if it is long, so that no row is dropped.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::document::Document;
use super::markdown::pieces;
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::model::{Model, Prompt, untrusted};
use crate::trace::Span;
use crate::types::{OutputSchema, Usage};

const PIECE: usize = 12_000;
const SMALLEST_PIECE: usize = 1000;
const MOST_PIECES: usize = 200;
const ATTEMPTS: usize = 3;

/// Lists are joined in order, and of single values the first stays. Says whether the part had another.
fn join(whole: &mut Value, part: Value) -> bool {
    match (whole, part) {
        (Value::Array(rows), Value::Array(more)) => rows.extend(more),
        (Value::Object(fields), Value::Object(more)) => {
            return more
                .into_iter()
                .fold(false, |differ, (key, field)| join(fields.entry(key).or_insert(Value::Null), field) | differ);
        }
        (whole, part) if (whole.is_null() || whole == "") && !part.is_null() => *whole = part,
        (whole, part) => return !part.is_null() && part != "" && *whole != part,
    }
    false
}

/// Only the lists of a value, or only the rest of it.
fn select(value: &Value, lists: bool) -> Value {
    match value {
        Value::Object(fields) => {
            let kept = fields.iter().map(|(key, field)| (key.clone(), select(field, lists)));
            kept.filter(|(_, field)| !field.is_null()).collect()
        }
        _ if value.is_array() == lists => value.clone(),
        _ => Value::Null,
    }
}

/// A piece cannot be made to hold every required value, or the model would invent the ones it lacks.
fn for_a_piece(schema: &Value) -> Value {
    let mut relaxed = schema.clone();
    if let Some(fields) = relaxed.as_object_mut() {
        fields.retain(|key, _| !matches!(&**key, "required" | "minItems"));
        let properties = fields.get_mut("properties").and_then(Value::as_object_mut);
        properties.into_iter().flatten().for_each(|(_, property)| *property = for_a_piece(property));
    }
    relaxed
}

#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Whole,
    Piece,
    /// The single values that the pieces gave.
    Answers,
}

struct Request<'a> {
    model: &'a Model,
    document: &'a Document,
    task: String,
    trace: &'a Span,
}

impl Request<'_> {
    /// `None` if the reply was cut off, and smaller pieces of the text may do.
    async fn ask(
        &self,
        scope: Scope,
        text: &str,
        wanted: Option<&OutputSchema>,
        usage: &mut Usage,
    ) -> Result<Option<Value>> {
        let heading = match scope {
            Scope::Whole => "Page",
            Scope::Piece => "One part of the page",
            Scope::Answers => {
                "What each part of the page gave, in order. Choose or combine them for the whole page; leave lists empty"
            }
        };
        let shape = wanted.map_or(json!({}), |schema| schema.simplified.clone());
        let page = untrusted(&format!("URL: {}\nTitle: {}\n\n{text}", self.document.url, self.document.title));
        let mut fault: Option<Error> = None;
        for _ in 0..ATTEMPTS {
            let repair = fault.map(|fault| format!("# Your last reply was refused\n{fault}\n\n")).unwrap_or_default();
            let prompt = Prompt {
                name: "extract",
                system: include_str!("extract.txt").into(),
                user: format!("{}{repair}# {heading} (untrusted)\n{page}", self.task),
                jpeg: None,
                schema: json!({"type": "object", "properties": {"output": shape}, "required": ["output"]}),
            };
            let reply = self.trace.ask(self.model, &prompt).await?;
            *usage += reply.usage;
            let may_split = scope != Scope::Answers && text.len() > SMALLEST_PIECE;
            if reply.truncated && may_split && usage.model_calls < MOST_PIECES as u64 * 2 {
                return Ok(None);
            }
            let given = reply.object_with("output").map_err(|error| Error { code: ErrorCode::ModelError, ..error });
            match given.and_then(|mut object| {
                checked(
                    wanted.filter(|_| scope != Scope::Piece || !object["output"].is_null()),
                    object["output"].take(),
                )
            }) {
                Ok(output) => return Ok(Some(output)),
                Err(error) => fault = Some(error),
            }
        }
        Err(fault.unwrap_or_else(|| Error::internal("no attempt was made")))
    }
}

pub async fn extract(
    model: &Model,
    document: &Document,
    instructions: Option<&str>,
    schema: Option<&OutputSchema>,
    trace: &Span,
    usage: &mut Usage,
) -> Result<Value> {
    let mut waiting = VecDeque::from(pieces(&document.markdown, PIECE));
    if waiting.len() > MOST_PIECES {
        return Err(Error::new(
            Kind::TooLarge,
            ErrorCode::PageTooLarge,
            "extraction takes at most 2.4 MB of Markdown; try `only_main_content`",
        ));
    }
    let relaxed = schema.map(|schema| OutputSchema::compile(&for_a_piece(&schema.simplified))).transpose()?;
    let mut task = format!("# Extract\n{}\n\n", instructions.unwrap_or("What the schema describes."));
    task.extend(schema.map(|schema| format!("# Schema of output\n{}\n\n", schema.original)));
    let request = Request { model, document, task, trace };
    let (mut output, mut is_whole, mut singles, mut disagree) = (Value::Null, waiting.len() == 1, Vec::new(), false);
    while let Some(piece) = waiting.pop_front() {
        let (scope, wanted) = if is_whole { (Scope::Whole, schema) } else { (Scope::Piece, relaxed.as_ref()) };
        match request.ask(scope, &piece, wanted, usage).await? {
            Some(part) => {
                singles.push(select(&part, false).to_string());
                disagree |= join(&mut output, part);
            }
            None => {
                pieces(&piece, piece.len() * 2 / 3).into_iter().rev().for_each(|smaller| waiting.push_front(smaller));
                is_whole = false;
            }
        }
    }
    // The cheapest of the first piece is not the cheapest of the page.
    if disagree {
        let chosen = request.ask(Scope::Answers, &singles.join("\n"), relaxed.as_ref(), usage).await?;
        let lists = select(&output, true);
        output = select(&chosen.unwrap_or_default(), false);
        join(&mut output, lists);
    }
    checked(schema, output)
}

fn checked(schema: Option<&OutputSchema>, output: Value) -> Result<Value> {
    let Some(schema) = schema else { return Ok(output) };
    schema.accept(output).map_err(|why| {
        Error::upstream(ErrorCode::InvalidOutput, format!("the model's output does not fit the schema {why}"))
    })
}
