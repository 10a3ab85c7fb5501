//! What stays the same in every step's prompt: the instructions, and the schema of the reply.

use serde_json::{Map, Value, json};
use utoipa::PartialSchema;

use super::claim::FROM_CODE;
use super::task::Task;
use crate::model::Prompt;
use crate::text::one_line;
use crate::types::{Action, Approval, PROMPT_LINES, Tool};

const INSTRUCTIONS: &str = include_str!("prompts/step.txt");
const CODE: &str = include_str!("prompts/code.txt");
/// Every character is paid for at every step.
const FIELDS_LEFT_OUT: [&str; 2] = ["modifiers", "button"];

pub fn object(properties: Value, required: &[&str]) -> Value {
    json!({"type": "object", "properties": properties, "required": required})
}

fn command(name: &str, fields: Value, required: &[&str]) -> Value {
    let mut properties = Map::from_iter([("type".to_owned(), json!({"enum": [name]}))]);
    properties.extend(fields.as_object().cloned().unwrap_or_default());
    object(properties.into(), &[&["type"], required].concat())
}

/// A field of `Action`'s own schema, without its prose, its nullability or its references.
fn compact(field: &Value, points: bool) -> Value {
    let text = json!({"type": "string"});
    if let Some(inner) =
        field["oneOf"].as_array().and_then(|branches| branches.iter().find(|branch| branch["type"] != "null"))
    {
        return compact(inner, points);
    }
    match field["$ref"].as_str().and_then(|reference| reference.rsplit('/').next()) {
        Some("Direction") => json!({"enum": ["up", "down", "left", "right"]}),
        Some("Choice") => json!({"anyOf": [text, {"type": "array", "items": text}]}),
        Some("Place") if points => object(json!({"ref": text, "x": {"type": "number"}, "y": {"type": "number"}}), &[]),
        Some("Place") => object(json!({"ref": text}), &["ref"]),
        Some(_) => text,
        None if field["type"] == "array" => json!({"type": "array", "items": compact(&field["items"], points)}),
        None => json!({"type": field["type"].get(0).unwrap_or(&field["type"])}),
    }
}

pub fn page_actions(points: bool, allow_evaluate: bool) -> Vec<Value> {
    let schema = serde_json::to_value(Action::schema()).unwrap_or_default();
    // A run has a `read` of its own, which takes parts and files.
    let is_taught = |name: &str| name != "read" && PROMPT_LINES.iter().any(|(names, _)| names.contains(&name));
    let has_field = |name: &str| !FIELDS_LEFT_OUT.contains(&name) && (points || !matches!(name, "x" | "y"));
    let variant = |variant: &Value| {
        let name = variant["properties"]["type"]["enum"][0].as_str();
        let name = name.filter(|name| is_taught(name) || allow_evaluate && *name == "evaluate")?;
        let fields =
            variant["properties"].as_object()?.iter().filter(|(field, _)| *field != "type" && has_field(field));
        let fields: Map<_, _> = fields.map(|(field, schema)| (field.clone(), compact(schema, points))).collect();
        let required =
            variant["required"].as_array()?.iter().filter_map(Value::as_str).filter(|field| *field != "type");
        Some(command(name, fields.into(), &required.collect::<Vec<_>>()))
    };
    schema["oneOf"].as_array().into_iter().flatten().filter_map(variant).collect()
}

pub struct Instructions {
    system: String,
    schema: Value,
    /// Only `done`.
    last_schema: Value,
}

impl Instructions {
    pub fn new(task: &Task, has_inbox: bool) -> Self {
        let (text, texts) = (json!({"type": "string"}), json!({"type": "array", "items": {"type": "string"}}));
        let mut actions = page_actions(task.vision != Some(false), task.allow_evaluate);
        let mut lines: String = PROMPT_LINES.iter().map(|(_, line)| format!("- {line}\n")).collect();
        actions.push(command("read", json!({"part": {"type": "integer"}, "file_id": text}), &[]));
        if task.may_ask {
            actions.push(command("ask", json!({"question": text}), &["question"]));
            lines += "- ask question: a person answers, or deals with a login or CAPTCHA\n";
        }
        if task.read_only {
            lines += "- This run is read-only: requests that may change something are not sent\n";
        }
        if task.vision != Some(false) {
            actions.push(command("look", json!({}), &[]));
            lines += "- look: get a screenshot. click, hover and drag also take its x y\n";
        }
        if task.allow_evaluate {
            lines += "- evaluate expression: runs JavaScript; its result is not evidence\n";
        }
        for (Tool { name, description, .. }, input) in &task.tools {
            actions.push(command(
                "call",
                json!({"tool": {"enum": [name]}, "input": input.simplified}),
                &["tool", "input"],
            ));
            let about = description.as_deref().unwrap_or("one of the user's tools");
            lines += &format!("- call tool={name:?} input={}: {}\n", input.original, one_line(about));
        }
        if has_inbox {
            actions.push(command("inbox", json!({}), &[]));
            lines += "- inbox: waits for your next email or text\n";
        }
        let lists = task.output.iter().flat_map(|schema| schema.lists());
        let (selection, mut has_lists) = (json!({"enum": ["all", "some", "first"]}), false);
        for (pointer, item) in lists.take(4) {
            has_lists = true;
            let fields =
                json!({"into": {"enum": [pointer]}, "rows": {"type": "array", "items": item}, "selection": selection});
            actions.push(command("collect", fields, &["into", "rows"]));
            lines += &format!(
                "- collect into={pointer:?} rows: saves rows before you leave a page; they are added to output for you\n"
            );
        }
        if task.allow_code {
            actions.push(command("code", json!({"code": text}), &["code"]));
            lines += CODE;
        }
        let mut success = json!({"success": {"type": "boolean"}, "answer": text});
        let mut required = vec!["success", "answer"];
        let mut endings = Vec::new();
        if let Some(schema) = &task.output {
            let failure = json!({"success": {"type": "boolean", "enum": [false]}, "answer": text, "not_found": {"type": "boolean"}});
            endings.push(command("done", failure, &required));
            (success["success"]["enum"], success["output"]) = (json!([true]), schema.simplified.clone());
            if task.allow_code {
                success["output"] = json!({"anyOf": [schema.simplified, {"enum": [FROM_CODE]}]});
                lines += &format!(
                    "  output(value) sets the result, also for rows that are pushed to it later. done then has output={FROM_CODE:?}\n"
                );
            }
            let label = object(json!({"field": text, "label": text}), &["field", "label"]);
            success["labels"] = json!({"type": "array", "items": label});
            lines += "  done takes labels: [{field, label}], the page's label or column for each field that it calls otherwise\n";
            required.push("output");
        } else {
            success["not_found"] = json!({"type": "boolean"});
        }
        if has_lists {
            success["selection"] = selection;
            required.push("selection");
            lines += "  done and collect take selection: \"all\" if the task wants every record of the page's list, \"first\" if only its head, \"some\" if it sets a condition, even one that all meet\n";
        }
        success["evidence"] = texts.clone();
        endings.insert(0, command("done", success, &required));
        actions.extend(endings.clone());

        let mut fields = json!({"reason": text, "plan": texts, "memory": text, "secrets": texts});
        if task.approval == Approval::Consequential {
            fields["consequential"] = json!({"type": "boolean"});
            lines += "- Add \"consequential\": true beside a link or address that deletes, buys or cannot be undone. Forms and calls wait for approval anyway\n";
        }
        let reply = |mut fields: Value, actions: Vec<Value>| {
            fields["actions"] = json!({"type": "array", "items": {"anyOf": actions}, "minItems": 1});
            object(fields, &["reason", "actions"])
        };
        let mut last_schema = reply(json!({"reason": text}), endings);
        last_schema["properties"]["actions"]["maxItems"] = 1.into();
        let own = task.instructions.as_ref().map(|own| format!("\nThe user's standing instructions:\n{own}\n"));
        let system = INSTRUCTIONS.replace("{commands}", &lines) + &own.unwrap_or_default();
        Self { system, schema: reply(fields, actions), last_schema }
    }

    /// `task` is the same at every step, and `step` follows it.
    pub fn prompt(&self, task: String, step: &str, steps_left: u32) -> Prompt {
        // The schema comes first in what is cached, so no later prompt starts as the last step's does.
        let (schema, repeated) =
            if steps_left == 1 { (&self.last_schema, None) } else { (&self.schema, Some(task.len())) };
        Prompt {
            name: "step",
            system: self.system.clone(),
            user: task + step,
            repeated,
            jpeg: None,
            schema: schema.clone(),
        }
    }
}

/// As a run of `task` would send it, with `user` as its text.
pub fn first_prompt(task: &Task, user: String) -> Prompt {
    Instructions::new(task, false).prompt(user, "", task.max_steps)
}
