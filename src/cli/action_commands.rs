//! A subcommand for each action, made from the schema of `Action`.

use anyhow::Context;
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgMatches, Command};
use serde_json::{Map, Value, json};
use utoipa::PartialSchema;

use crate::types::Action;

/// Stands for `ref`, `selector`, and `x` with `y`.
const TARGET: &str = "target";

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Text,
    Number,
    Flag,
    List,
    Place,
}

struct Field {
    name: String,
    kind: Kind,
    is_required: bool,
    is_positional: bool,
    help: String,
}

pub struct ActionCommand {
    name: String,
    about: String,
    fields: Vec<Field>,
}

fn kind_of(schema: &Value) -> Kind {
    let is = |name: &str| schema["type"] == name || schema["type"][0] == name;
    match schema["$ref"].as_str().and_then(|path| path.rsplit('/').next()) {
        Some("Place") => Kind::Place,
        Some("Choice") => Kind::List,
        _ if is("array") => Kind::List,
        _ if is("boolean") => Kind::Flag,
        _ if is("integer") || is("number") || is("object") => Kind::Number,
        _ => Kind::Text,
    }
}

/// `e12` or `@e12` is a ref, `30,40` a point, and anything else a selector.
fn place(written: &str) -> Value {
    let bare = written.trim().trim_start_matches('@');
    let point =
        bare.split_once(',').and_then(|(x, y)| Some((x.trim().parse::<f64>().ok()?, y.trim().parse::<f64>().ok()?)));
    match point {
        Some((x, y)) => json!({"x": x, "y": y}),
        None if bare.strip_prefix('e').is_some_and(|digits| digits.parse::<u64>().is_ok()) => json!({"ref": bare}),
        None => json!({"selector": written}),
    }
}

impl ActionCommand {
    /// An action's first field and those that it requires are arguments, and the others are options.
    fn of(variant: &Value) -> Option<Self> {
        let properties = variant["properties"].as_object()?;
        let is_place = |name: &str| properties.contains_key("ref") && ["selector", "x", "y"].contains(&name);
        let own = properties.iter().filter(|(name, _)| *name != "type" && !is_place(name));
        let field = |(index, (name, schema)): (usize, (&String, &Value))| {
            let is_named = variant["required"].as_array().is_some_and(|required| required.contains(&json!(name)));
            let (is_target, help) = (name == "ref", schema["description"].as_str().unwrap_or_default());
            Field {
                name: if is_target { TARGET.into() } else { name.clone() },
                kind: if is_target { Kind::Place } else { kind_of(schema) },
                is_required: is_named || is_target && index == 0,
                is_positional: is_named || index == 0,
                help: if is_target { "A ref such as e12, a selector, or a point such as 30,40" } else { help }.into(),
            }
        };
        Some(Self {
            name: properties["type"]["enum"][0].as_str()?.into(),
            about: variant["description"].as_str().unwrap_or_default().into(),
            fields: own.enumerate().map(field).collect(),
        })
    }

    pub fn all() -> Vec<Self> {
        json!(Action::schema())["oneOf"].as_array().into_iter().flatten().filter_map(Self::of).collect()
    }

    pub fn name(&self) -> String {
        self.name.replace('_', "-")
    }

    pub fn command(&self) -> Command {
        let argument = |Field { name, kind, is_required, is_positional, help }: &Field| {
            let argument = Arg::new(name).required(*is_required).help(help);
            let argument = if *is_positional {
                argument.allow_negative_numbers(true)
            } else {
                argument.long(name.replace('_', "-"))
            };
            match kind {
                Kind::Flag if *is_positional => argument.value_parser(BoolishValueParser::new()),
                Kind::Flag => {
                    argument.value_parser(BoolishValueParser::new()).num_args(0..=1).default_missing_value("true")
                }
                Kind::List => argument.num_args(1..),
                _ => argument,
            }
        };
        Command::new(self.name()).about(self.about.clone()).args(self.fields.iter().map(argument))
    }

    pub fn action(&self, given: &ArgMatches) -> anyhow::Result<Value> {
        let mut action = Map::from_iter([("type".into(), json!(self.name))]);
        for Field { name, kind, .. } in self.fields.iter().filter(|field| given.contains_id(&field.name)) {
            let text = || given.get_one::<String>(name).map_or("", String::as_str);
            let value = match kind {
                Kind::Text => text().into(),
                Kind::Number => text().parse().with_context(|| format!("{name} cannot be {:?}", text()))?,
                Kind::Flag => json!(given.get_one::<bool>(name)),
                Kind::List => given.get_many::<String>(name).into_iter().flatten().cloned().collect(),
                Kind::Place => place(text()),
            };
            match value {
                Value::Object(fields) if name == TARGET => action.extend(fields),
                value => drop(action.insert(name.clone(), value)),
            }
        }
        Ok(action.into())
    }
}
