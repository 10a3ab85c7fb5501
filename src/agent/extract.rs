//! Model extraction from a page's Markdown, in pieces if it is long, so that no row is dropped.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::prompt::untrusted;
use super::reply::object_with;
use super::seen::Seen;
use super::{OutputSchema, Span};
use crate::error::{Error, Kind, Result};
use crate::model::{Model, Prompt, Usage};
use crate::page::Document;

const PIECE: usize = 12_000;
const SMALLEST_PIECE: usize = 1000;
const MOST_PIECES: usize = 200;
const ATTEMPTS: usize = 3;

pub struct Extraction {
    pub output: Value,
    /// The JSON pointers of the values that the page does not show.
    pub unverified: Vec<String>,
}

/// Markdown cut into pieces of about `size` bytes, between records where it can be. A table that is cut repeats
/// its header.
pub fn pieces(markdown: &str, size: usize) -> Vec<String> {
    let (mut pieces, mut rest, mut header) = (Vec::new(), markdown, String::new());
    while rest.len() > size {
        let window = &rest[..rest.floor_char_boundary(size)];
        let breaks = ["\n#", "\n- ", "\n\n", "\n", " "];
        let end = breaks
            .iter()
            .find_map(|mark| window.rfind(mark).filter(|at| *at > size / 2))
            .map_or(window.len(), |at| at + 1);
        let piece = header + &rest[..end];
        rest = &rest[end..];
        let table: Vec<&str> = piece.lines().rev().take_while(|line| line.starts_with('|')).collect();
        header = match table[..] {
            [.., rule, names]
                if rest.starts_with('|') && rule.contains("--") && rule.len() + names.len() < size / 4 =>
            {
                format!("{names}\n{rule}\n")
            }
            _ => String::new(),
        };
        pieces.push(piece);
    }
    pieces.push(header + rest);
    pieces
}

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
                system: include_str!("prompts/extract.txt").into(),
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
            let given = object_with(&reply, "output").map_err(|error| Error { code: "model_error", ..error });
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
) -> Result<Extraction> {
    let mut waiting = VecDeque::from(pieces(&document.markdown, PIECE));
    if waiting.len() > MOST_PIECES {
        return Err(Error::new(
            Kind::TooLarge,
            "page_too_large",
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
    let (output, mut seen) = (checked(schema, output)?, Seen::default());
    seen.read(1, &document.url, &format!("{} {}\n{}", document.url, document.title, document.markdown));
    Ok(Extraction { unverified: seen.unverified(&output, ""), output })
}

fn checked(schema: Option<&OutputSchema>, output: Value) -> Result<Value> {
    let Some(schema) = schema else { return Ok(output) };
    schema
        .accept(output)
        .map_err(|why| Error::upstream("invalid_output", format!("the model's output does not fit the schema {why}")))
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng, rngs::StdRng};

    #[test]
    fn every_row_is_in_exactly_one_piece_under_its_header() {
        let mut random = StdRng::seed_from_u64(8);
        for _ in 0..100 {
            let rows: Vec<String> =
                (0..200).map(|row| format!("| <{row}> | {} |\n", "é".repeat(random.random_range(0..40)))).collect();
            let pieces = super::pieces(
                &format!("| Id | Name |\n| -- | -- |\n{}", rows.concat()),
                random.random_range(400..3000),
            );
            assert!(pieces.iter().all(|piece| piece.starts_with("| Id | Name |\n| -- | -- |\n")));
            assert!(rows.iter().all(|row| pieces.iter().filter(|piece| piece.contains(row)).count() == 1));
        }
    }
}
