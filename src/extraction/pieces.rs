//! Model extraction from a page's Markdown, in pieces if it is long, so that no row is dropped.

use futures::{StreamExt, TryStreamExt};
use serde_json::{Value, json};

use crate::content::{Document, RECORD_MARK, pieces};
use crate::error::{Error, ErrorCode, Kind, Result};
use crate::model::{Ending, Model, Prompt, untrusted};
use crate::schema::OutputSchema;
use crate::trace::Span;
use crate::types::{Selection, Usage};

const PIECE: usize = 12_000;
const SMALLEST_PIECE: usize = 1000;
const MOST_PIECES: usize = 200;
const ATTEMPTS: usize = 3;
const AT_ONCE: usize = 4;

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
    usage: std::sync::Mutex<Usage>,
}

/// What a model made of one text.
#[derive(Default)]
pub struct Part {
    pub output: Value,
    pub selection: Option<Selection>,
    /// How many rows the task wants at most.
    most: Option<usize>,
}

impl Request<'_> {
    /// `None` if the reply was cut off, and smaller pieces of the text may do.
    async fn ask(&self, scope: Scope, text: &str, wanted: Option<&OutputSchema>) -> Result<Option<Part>> {
        let heading = match scope {
            Scope::Whole => "Page",
            Scope::Piece => "One part of the page",
            Scope::Answers => {
                "What each part of the page gave, in order. Choose or combine them for the whole page; leave lists empty"
            }
        };
        let shape = wanted.map_or(json!({}), |schema| schema.simplified.clone());
        let page = untrusted(
            &format!("URL: {}\nTitle: {}\n\n{text}", self.document.url, self.document.title).replace(RECORD_MARK, ""),
        );
        let mut fault: Option<Error> = None;
        for attempt in 1..=ATTEMPTS {
            let repair = fault.map(|fault| format!("# Your last reply was refused\n{fault}\n\n")).unwrap_or_default();
            let prompt = Prompt {
                name: "extract",
                system: include_str!("pieces.txt").into(),
                user: format!("{}{repair}# {heading} (untrusted)\n{page}", self.task),
                repeated: None,
                jpeg: None,
                schema: json!({"type": "object", "properties": {"output": shape, "selection": {"enum": ["all", "some", "first"]}, "most": {"type": "integer"}}, "required": ["output"]}),
            };
            let reply = self.trace.ask(self.model, &prompt).await?;
            *self.usage.lock().unwrap() += reply.usage;
            reply.refusal()?;
            let may_split = scope != Scope::Answers && text.len() > SMALLEST_PIECE;
            if matches!(reply.ending, Ending::Truncated)
                && may_split
                && self.usage.lock().unwrap().model_calls < MOST_PIECES as u64 * 2
            {
                return Ok(None);
            }
            let given = reply.object_with("output").map_err(|error| Error { code: ErrorCode::ModelError, ..error });
            let part = given.and_then(|mut object| {
                let output = object["output"].take();
                // A row that stays wrong is reported later, and does not cost the others.
                let is_usable = scope == Scope::Piece && output.is_null()
                    || attempt > 1
                        && wanted
                            .is_some_and(|schema| schema.accept(without_bad_rows(schema, output.clone()).0).is_ok());
                let (selection, most) =
                    (serde_json::from_value(object["selection"].take()).ok(), object["most"].as_u64());
                let output = checked(wanted.filter(|_| !is_usable), output)?;
                Ok(Part { output, selection, most: most.filter(|most| *most > 0).map(|most| most as usize) })
            });
            match part {
                Ok(part) => return Ok(Some(part)),
                Err(error) => fault = Some(error),
            }
        }
        Err(fault.unwrap_or_else(|| Error::internal("no attempt was made")))
    }
}

impl Request<'_> {
    /// In order, and in smaller pieces where a reply is cut off.
    async fn ask_about(
        &self,
        scope: Scope,
        text: String,
        [whole, relaxed]: [Option<&OutputSchema>; 2],
    ) -> Result<Vec<Part>> {
        if let Some(part) = self.ask(scope, &text, if scope == Scope::Whole { whole } else { relaxed }).await? {
            return Ok(vec![part]);
        }
        let mut parts = Vec::new();
        for smaller in pieces(&text, text.len() * 2 / 3) {
            parts.extend(Box::pin(self.ask_about(Scope::Piece, smaller, [whole, relaxed])).await?);
        }
        Ok(parts)
    }

    async fn ask_all(&self, schema: Option<&OutputSchema>) -> Result<Part> {
        let texts = pieces(&self.document.markdown, PIECE);
        if texts.len() > MOST_PIECES {
            let why = "extraction takes at most 2.4 MB of Markdown; try `only_main_content`";
            return Err(Error::new(Kind::TooLarge, ErrorCode::PageTooLarge, why));
        }
        let relaxed = schema.map(|schema| OutputSchema::compile(&for_a_piece(&schema.simplified))).transpose()?;
        let (scope, schemas) = (if texts.len() == 1 { Scope::Whole } else { Scope::Piece }, [schema, relaxed.as_ref()]);
        let asking: Vec<_> = texts.into_iter().map(|text| self.ask_about(scope, text, schemas)).collect();
        let parts: Vec<Part> = futures::stream::iter(asking).buffered(AT_ONCE).try_concat().await?;
        let (mut whole, mut singles, mut disagree) = (Part::default(), Vec::new(), false);
        for part in parts {
            singles.push(select(&part.output, false).to_string());
            disagree |= join(&mut whole.output, part.output);
            (whole.selection, whole.most) = (whole.selection.or(part.selection), whole.most.or(part.most));
        }
        // The cheapest of the first piece is not the cheapest of the page.
        if disagree {
            let chosen = self.ask(Scope::Answers, &singles.join("\n"), relaxed.as_ref()).await?;
            let lists = select(&whole.output, true);
            whole.output = select(&chosen.unwrap_or_default().output, false);
            join(&mut whole.output, lists);
        }
        if let Some(most) = whole.most {
            let lists = match &mut whole.output {
                Value::Object(fields) => fields.values_mut().collect(),
                other => vec![other],
            };
            lists.into_iter().filter_map(Value::as_array_mut).for_each(|rows| rows.truncate(most));
            whole.selection = Some(Selection::First);
        }
        Ok(whole)
    }
}

pub fn is_one_piece(document: &Document) -> bool {
    document.markdown.len() <= PIECE
}

pub fn task_in_words(instructions: Option<&str>, schema: Option<&OutputSchema>) -> String {
    let schema = schema.map(|schema| format!("# Schema of output\n{}\n\n", schema.original));
    format!("# Extract\n{}\n\n{}", instructions.unwrap_or("What the schema describes."), schema.unwrap_or_default())
}

/// Rows that do not fit the schema may be in it.
pub async fn in_pieces(
    model: &Model,
    document: &Document,
    task: String,
    schema: Option<&OutputSchema>,
    trace: &Span,
    usage: &mut Usage,
) -> Result<Part> {
    let request = Request { model, document, task, trace, usage: Default::default() };
    let whole = request.ask_all(schema).await;
    *usage += *request.usage.lock().unwrap();
    whole
}

/// For a run, whose output must be valid as a whole.
pub async fn extract(
    model: &Model,
    document: &Document,
    instructions: Option<&str>,
    schema: Option<&OutputSchema>,
    trace: &Span,
    usage: &mut Usage,
) -> Result<Value> {
    checked(schema, in_pieces(model, document, task_in_words(instructions, schema), schema, trace, usage).await?.output)
}

/// The output without the rows that do not fit, and what is wrong with each of those.
pub fn without_bad_rows(schema: &OutputSchema, mut output: Value) -> (Value, Vec<String>) {
    let mut faults = Vec::new();
    for (at, _) in schema.lists() {
        let Some(rows) = output.pointer_mut(&at).and_then(Value::as_array_mut) else { continue };
        let mut misfits = schema.faults_of_rows(&at, rows).into_iter().zip(1..);
        rows.retain(|_| {
            let (fault, number) = misfits.next().unwrap_or_default();
            faults.extend(
                fault.as_ref().map(|why| format!("row {number} was left out, since it does not fit the schema {why}")),
            );
            fault.is_none()
        });
    }
    (output, faults)
}

pub fn checked(schema: Option<&OutputSchema>, output: Value) -> Result<Value> {
    let Some(schema) = schema else { return Ok(output) };
    schema.accept(output).map_err(|why| {
        Error::upstream(ErrorCode::InvalidOutput, format!("the model's output does not fit the schema {why}"))
    })
}
