//! Making a code step general: inputs in place of their values, and locators in place of refs.

use std::collections::HashSet;
use std::ops::Range;

use regex::Regex;
use tree_sitter::{Node, Parser};

use super::parameters::Parameters;
use super::refusal::{needs_logic, not_convertible};
use crate::error::{Error, Result};
use crate::functions::playwright::{JAVASCRIPT, by_role};
use crate::functions::program::PARAMETER;
use crate::types::{Container, File, Locator, Part, Snapshot, StepObservation};
use crate::words::canonical;

pub struct Rewriter<'a, 'b> {
    pub source: &'a str,
    pub parameters: &'a mut Parameters<'b>,
    pub page: &'a StepObservation,
    pub files: &'a [File],
    /// The texts that stay as they were written.
    pub constants: Vec<String>,
    pub numbers: Vec<Vec<String>>,
}

/// A record's own texts, other than numbers.
pub fn texts_of(record: &Container) -> Vec<&str> {
    let parts = record.lines().flat_map(|line| &line.spans).flat_map(|span| &span.parts);
    let texts = parts.filter_map(|part| match part {
        Part::Text(text) => Some(text.trim()),
        Part::Control(control) => Some(&*control.name),
        _ => None,
    });
    texts.filter(|text| !text.is_empty()).collect()
}

fn unescaped(written: &str) -> String {
    let as_json = written.replace("\\'", "'").replace("\\`", "`").replace("\\\"", "\"").replace('"', "\\\"");
    serde_json::from_str(&format!("\"{as_json}\"")).unwrap_or_else(|_| written.into())
}

impl Rewriter<'_, '_> {
    fn text_of(&self, node: Node<'_>) -> &str {
        &self.source[node.byte_range()]
    }

    /// The call of `method` that a literal is the first argument of.
    fn call_of<'t>(&self, method: &str, literal: Node<'t>) -> Option<Node<'t>> {
        let arguments = literal.parent().filter(|parent| parent.named_child(0) == Some(literal))?;
        let call = arguments.parent().filter(|call| call.kind() == "call_expression")?;
        self.text_of(call.child_by_field_name("function")?).ends_with(method).then_some(call)
    }

    fn by_ref(&self, r#ref: &str) -> Result<String> {
        let controls = || self.page.tree.controls();
        let element = controls().find(|control| control.r#ref == r#ref);
        let is_alone = |one: &&std::sync::Arc<_>| controls().filter(|other| other.is_named_like(one)).count() == 1;
        match element.filter(is_alone) {
            Some(list) if matches!(&*list.role, "list" | "table") => Ok("page".into()),
            Some(element) => {
                let (role, name) = (element.role.clone(), self.parameters.on_page(&element.name));
                Ok(by_role("page", &Locator { role, name, hint: None, frame: None, row: None, section: None }))
            }
            None => Err(needs_logic(format!("its code names the element {} by a ref, which does not last", r#ref))),
        }
    }

    /// An expression for a text that has an input in it.
    fn general(&mut self, text: &str, is_selector: bool) -> Result<Option<String>> {
        let text = self.files.iter().find(|file| file.id.as_str() == text).map_or(text, |file| &file.name);
        if text.starts_with(['/', '?']) || text.starts_with("http") || text.starts_with("#/") {
            let base = url::Url::parse(&self.page.url).and_then(|base| base.join(text));
            let template = self.parameters.in_url(base.as_ref().map_or(text, url::Url::as_str));
            return Ok(PARAMETER.is_match(&template).then(|| JAVASCRIPT.url(&template)));
        }
        let template = self.parameters.give(text);
        if template != text && is_selector {
            let quoted = Regex::new(r#"["'](\{\{\w+\}\})["']"#).map_err(Error::internal)?;
            if PARAMETER.is_match(&quoted.replace_all(&template, "")) {
                return Err(needs_logic(format!("its code has an input inside the selector {text:?}")));
            }
            return Ok(Some(JAVASCRIPT.text(&quoted.replace_all(&template, "$1"), "JSON.stringify")));
        }
        let lowered = self.parameters.anywhere_in_any_case(text);
        Ok(match () {
            () if template != text => Some(JAVASCRIPT.text(&template, "")),
            () if lowered != text && text == text.to_lowercase() => {
                Some(JAVASCRIPT.text(&lowered, "") + ".toLowerCase()")
            }
            () => {
                self.constants.push(text.into());
                None
            }
        })
    }

    fn edit_of(&mut self, node: Node<'_>) -> Result<Option<(Range<usize>, String)>> {
        let (written, range) = (self.text_of(node).to_owned(), node.byte_range());
        let edit = match node.kind() {
            "string" if node.parent().is_none_or(|pair| pair.child_by_field_name("key") != Some(node)) => {
                let (text, call) =
                    (unescaped(written.get(1..written.len() - 1).unwrap_or_default()), self.call_of(".locator", node));
                let r#ref = text.trim_matches(['[', ']']).trim_start_matches("aria-").trim_start_matches("ref=");
                if let Some(call) =
                    call.filter(|_| r#ref.strip_prefix('e').is_some_and(|number| number.parse::<u32>().is_ok()))
                {
                    return Ok(Some((call.byte_range(), self.by_ref(r#ref)?)));
                }
                if self.call_of(".goto", node).is_some()
                    && let Ok(url) = url::Url::parse(&self.page.url).and_then(|base| base.join(&text))
                    && !text.starts_with('?')
                {
                    self.parameters.in_coded_url(url.as_str())?;
                }
                self.general(&text, call.is_some())?
            }
            "string_fragment"
                if let Some(template) = node.parent().filter(|parent| parent.kind() == "template_string") =>
            {
                let general = if written.starts_with(['/', '?', '&']) && node.prev_named_sibling().is_some() {
                    let template = self.parameters.give(&written);
                    (template != written).then(|| JAVASCRIPT.url(&template))
                } else {
                    self.general(&written, self.call_of(".locator", template).is_some())?
                };
                general.map(|general| format!("${{{general}}}"))
            }
            "regex" => {
                let part = |name| node.child_by_field_name(name).map_or("", |part| self.text_of(part)).to_owned();
                let (pattern, flags) = (part("pattern"), part("flags"));
                let template = self.parameters.anywhere_in_any_case(&pattern);
                (template != pattern)
                    .then(|| format!("new RegExp({}, {flags:?})", JAVASCRIPT.text(&template, "RegExp.escape")))
            }
            "number" => {
                let template = self.parameters.give(&written);
                if template != written && written.len() < 2 && self.source.matches(&written).count() > 1 {
                    return Err(not_convertible(format!(
                        "its code has {written} in several places; record with another number"
                    )));
                }
                (template != written).then(|| JAVASCRIPT.text(&template, "Number"))
            }
            "array" => {
                let items: Vec<Node> = node.named_children(&mut node.walk()).collect();
                if items.len() > 1 && items.iter().all(|item| item.kind() == "number") {
                    self.numbers.push(items.iter().map(|item| self.text_of(*item).to_owned()).collect());
                }
                None
            }
            _ => None,
        };
        Ok(edit.map(|edit| (range, edit)))
    }

    pub fn rewrite(&mut self) -> Result<String> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_javascript::LANGUAGE.into()).map_err(Error::internal)?;
        let tree = parser.parse(self.source, None).ok_or_else(|| Error::internal("the parser gave up"))?;
        let (mut open, mut edits) = (vec![tree.root_node()], Vec::new());
        while let Some(node) = open.pop() {
            edits.extend(self.edit_of(node)?);
            open.extend(node.named_children(&mut node.walk()).collect::<Vec<_>>().into_iter().rev());
        }
        let (mut code, mut end) = (String::new(), 0);
        for (range, edit) in edits {
            if range.start >= end {
                code.extend([&self.source[end..range.start], &edit]);
                end = range.end;
            }
        }
        Ok(code + &self.source[end..])
    }

    /// Refuses code that spells out records which the pages showed and the task does not name.
    pub fn refuse_records<'p>(&self, task: &str, pages: impl Iterator<Item = &'p Snapshot>) -> Result<()> {
        let task = canonical(task);
        let is_unnamed = |text: &&String| !task.contains(&canonical(text));
        if let Some(numbers) = self.numbers.iter().find(|numbers| numbers.iter().any(|number| is_unnamed(&number))) {
            return Err(needs_logic(format!("its code lists [{}], which the task does not", numbers.join(", "))));
        }
        for page in pages {
            let is_data = |record: &&Container| texts_of(record).iter().filter(|text| text.len() > 1).count() > 1;
            let records: Vec<&Container> = page.records().filter(is_data).collect();
            let only_record_with = |text: &String| {
                let leads_there = |url: &String| text.len() > 3 && text.contains('/') && url.ends_with(text);
                let has = |record: &Container| {
                    texts_of(record).contains(&&**text)
                        || record.lines().flat_map(|line| line.controls()).any(|link| link.url.iter().any(leads_there))
                };
                let places: Vec<usize> = (0..records.len()).filter(|at| has(records[*at])).collect();
                (places.len() == 1).then(|| places[0])
            };
            let named: Vec<_> = self
                .constants
                .iter()
                .filter(is_unnamed)
                .filter_map(|text| Some((only_record_with(text)?, text)))
                .collect();
            if named.iter().map(|(record, _)| record).collect::<HashSet<_>>().len() > 1 {
                return Err(needs_logic(format!("its code names the records that it saw, such as {:?}", named[0].1)));
            }
        }
        Ok(())
    }
}
