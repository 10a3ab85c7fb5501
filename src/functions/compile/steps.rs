//! From an action of a run that succeeded to a step that does the same for other inputs.

use std::collections::HashSet;

use serde_json::json;

use super::actions::Performed;
use super::code::{Rewriter, texts_of};
use super::parameters::Parameters;
use super::refusal::not_convertible;
use crate::error::Result;
use crate::functions::checkpoint::{Checkpoint, shape, statement};
use crate::functions::program::{ActionTemplate, PARAMETER, ProgramStep};
use crate::types::{
    Action, ActionRecord, Conclusion, Element, ElementState, File, Gone, KnownList, Learned, Line, Locator, Setting,
    Snapshot, Step, StepObservation, path_of,
};
use crate::words::canonical;

const MOST_LISTS: usize = 8;

/// The least that tells the element from others, and whatever ties it to an input or to a record.
fn locator_of(element: &Element, setting: &Setting, has_twins: bool, parameters: &Parameters) -> Locator {
    let name = parameters.on_page(&element.name);
    let texts = setting.row.iter().filter(|text| !text.contains('⏱')).map(|text| (parameters.on_page(text), text));
    let by_input = texts.clone().filter(|(template, text)| template != *text).min_by_key(|(_, text)| text.len());
    // A link is what its name says. A button or a box acts on its row, so the row must be the same one.
    let needs_row = has_twins || name == element.name && element.role != "link";
    let row = by_input
        .filter(|_| has_twins || name == element.name)
        .or(texts.into_iter().next().filter(|_| needs_row))
        .map(|(template, _)| template);
    Locator {
        role: element.role.clone(),
        hint: element.hint.clone().filter(|_| element.name.is_empty()),
        frame: setting.frame.clone(),
        section: setting
            .section
            .as_ref()
            .filter(|_| has_twins && row.is_none())
            .map(|section| parameters.on_page(section)),
        name,
        row,
    }
}

/// The text with a line break wherever `words` stand in it, unless they are part of a longer word.
fn without_words(text: &str, words: &str) -> String {
    let is_letter = |sign: char| sign.is_lowercase() || sign.is_uppercase();
    let is_whole = |at: &usize| !text[..*at].ends_with(is_letter) && !text[at + words.len()..].starts_with(is_letter);
    let places: Vec<usize> = text.match_indices(words).map(|(at, _)| at).filter(is_whole).collect();
    let mut left = text.to_owned();
    places.iter().rev().for_each(|at| left.replace_range(*at..at + words.len(), "\n"));
    left
}

fn ticks_list(record: &ActionRecord) -> bool {
    let is_box = record.outcome.target.as_ref().is_some_and(|target| target.role == "checkbox");
    is_box && record.learned.iter().any(|learned| matches!(learned, Learned::List { .. }))
}

pub struct Converter<'a> {
    pub parameters: Parameters<'a>,
    pub task: &'a str,
    pub steps: &'a [Step],
    pub files: &'a [File],
    pub conclusion: &'a Conclusion,
    /// The strings of the output, in canonical form.
    pub data: Vec<String>,
    /// The last page that was seen before any input was given.
    pub neutral_page: Option<&'a Snapshot>,
}

impl<'a> Converter<'a> {
    /// The text as a template, unless it would differ for other inputs or records.
    fn template_of(&self, text: &str) -> Option<String> {
        let template = self.parameters.in_any_case(text);
        let own_words = PARAMETER.replace_all(&template, " ");
        let words = canonical(&own_words);
        let is_data = self.data.iter().any(|value| words.contains(value));
        (!is_data && !self.parameters.colours(&own_words) && text.len() < 300 && !text.contains("{{vault."))
            .then_some(template)
    }

    /// The line that came since `deed` and that best confirms it.
    fn confirmation(&self, deed: &Performed, after: &StepObservation) -> Option<String> {
        let said_before: HashSet<_> = deed.page().lines().map(|line| statement(&line.reading())).collect();
        // After a change to a whole list, its rows are only the recording's.
        let lines: Vec<String> = match self.steps.iter().flat_map(|step| &step.actions).any(ticks_list) {
            true => after.tree.lines_beside_records().map(Line::reading).collect(),
            false => after.tree.lines().map(Line::reading).collect(),
        };
        let is_new = |line: &&String| !said_before.contains(&statement(line));
        let mut news: Vec<&String> =
            lines.iter().filter(is_new).filter(|line| line.contains(char::is_alphabetic)).collect();
        let quotes = &self.conclusion.evidence;
        news.sort_by_key(|line| !quotes.iter().any(|evidence| shape(line).contains(&shape(&evidence.quote))));
        let confirms = deed.has_sent()
            || matches!(
                deed.action(),
                Some(
                    Action::Click { .. }
                        | Action::Press { .. }
                        | Action::Dialog { .. }
                        | Action::Wait { .. }
                        | Action::Fill { .. }
                )
            );
        news.iter().filter(|_| confirms).find_map(|text| self.template_of(text))
    }

    fn checkpoint(&self, made: &Performed, target: Option<&Locator>, deed: Option<&Performed>) -> Option<Checkpoint> {
        let (before, after) = (&made.before.observation, made.after?);
        let led_by_input = target.is_some_and(|target| target.to_string().contains("{{"));
        let known = path_of(&before.url);
        let segment = |segment: &str| {
            let is_new = !known.split('/').any(|earlier| earlier == segment);
            let decoded = percent_encoding::percent_decode_str(segment).decode_utf8_lossy();
            if segment.contains(|c: char| c.is_ascii_digit())
                || self.parameters.colours(&decoded)
                || is_new && led_by_input
            {
                "*".into()
            } else {
                segment.to_owned()
            }
        };
        let path = path_of(&after.url).split('/').map(segment).collect::<Vec<_>>().join("/");
        let (earlier, now) = (before.tree.headings(), after.tree.headings());
        let heading =
            now.iter().find(|heading| !earlier.contains(heading)).and_then(|heading| self.template_of(heading));
        let text = deed.and_then(|deed| self.confirmation(deed, after));
        let alert =
            made.record.outcome.effects.alerts().filter(|_| deed.is_some()).find_map(|said| self.template_of(said));
        Some(Checkpoint { path: Some(path), heading, text, alert, ..Checkpoint::default() })
    }

    /// With no output, the words that confirm the last `deed` are all that shows it was done. The last step checks them.
    pub fn step(&mut self, made: &Performed<'a>, deed: Option<&Performed>) -> Result<ProgramStep> {
        let (outcome, page) = (&made.record.outcome, made.page());
        if !self.parameters.any_given() {
            self.neutral_page = Some(page);
        }
        let lists = self.lists_of(made);
        if let Some(Action::Code { code, .. }) = made.action() {
            return self.code_step(code, made, lists);
        }
        if let Some(Action::Goto { url }) = made.action()
            && let Some(rest) = self.parameters.below(made.url_before(), url)
        {
            let code = format!("await page.goto(new URL(page.url()).pathname.replace(/\\/$/, '') + {})", json!(rest));
            let (action, consequential) = (Some(ActionTemplate::code(&code)), made.may_be_what_was_flagged());
            return Ok(ProgramStep { action, consequential, sends: made.has_sent(), ..ProgramStep::default() });
        }
        let setting = outcome.setting.clone().unwrap_or_default();
        // A caller's selector may name what no observation lists, such as a hidden file input.
        let selector =
            made.action().and_then(|action| action.place().selector).filter(|own| !self.parameters.colours(own));
        let is_unlisted = |element: &&Element| {
            (element.role == "clickable" || matches!(made.action(), Some(Action::Upload { .. })))
                && !page.controls().any(|control| control.is_named_like(element))
        };
        let target =
            outcome.target.as_ref().filter(|element| selector.is_none() || !is_unlisted(element)).map(|element| {
                let has_twins = page.controls().filter(|other| other.is_named_like(element)).count() > 1;
                locator_of(element, &setting, has_twins, &self.parameters)
            });
        // Choosing a control by an input gives it to the site, as typing it does.
        target.iter().for_each(|target| drop(self.parameters.note_given(target.to_string())));
        let frame_only = Setting { frame: setting.frame, ..Setting::default() };
        let to = outcome.destination.as_ref().map(|element| locator_of(element, &frame_only, false, &self.parameters));
        let action = made.action().map(|action| self.with_parameters(action.clone(), page)).transpose()?;
        let mut template = action.as_ref().map(|action| ActionTemplate::of(action, target.is_some()));
        if let Some(Action::Upload { file_ids, .. }) = &action {
            let names = file_ids.iter().map(|id| {
                let file = self.files.iter().find(|file| file.id == *id);
                let file =
                    file.ok_or_else(|| not_convertible("it uploaded a file that it had downloaded, or that is gone"))?;
                Ok(self.parameters.give(&file.name))
            });
            let names = names.collect::<Result<_>>()?;
            template = template.map(|template| template.uploading(names));
        }
        Ok(ProgramStep {
            checkpoint: self.checkpoint(made, target.as_ref(), deed),
            consequential: made.may_be_what_was_flagged(),
            sends: made.has_sent(),
            expands: made.is_click()
                && !made.has_sent()
                && !outcome.effects.left_page()
                && outcome.target.as_ref().is_some_and(|control| control.is(ElementState::Collapsed)),
            each_page: lists.first().is_some_and(|list| !list.partial),
            action: template,
            lists,
            target,
            to,
            ..ProgramStep::default()
        })
    }

    pub fn with_inputs(&self, mut list: KnownList) -> KnownList {
        list.surroundings.iter_mut().for_each(|line| *line = self.parameters.on_page(line));
        let segments = list.path.split('/').map(|segment| if self.parameters.colours(segment) { "*" } else { segment });
        KnownList { path: segments.collect::<Vec<_>>().join("/"), ..list.clone() }
    }

    pub fn lists_of(&self, made: &Performed) -> Vec<KnownList> {
        let lists = made.record.learned.iter().filter_map(|learned| match learned {
            Learned::List { list, .. } => Some(self.with_inputs(list.clone())),
            _ => None,
        });
        lists.take(MOST_LISTS).collect()
    }

    /// The longest run of a quote's words that came after `first`, and that no record had.
    pub fn confirmation_since(&self, first: &Performed) -> Option<String> {
        let pages = || self.steps.iter().map(|step| &step.observation.tree);
        let mut data: Vec<&str> =
            pages().flat_map(|page| page.records()).flat_map(texts_of).filter(|text| text.len() > 2).collect();
        data.sort_by_key(|text| std::cmp::Reverse(text.len()));
        let before = canonical(&first.page().text_without_refs());
        // A quote can also be of the history, which no page shows.
        let records = self.steps.iter().flat_map(|step| &step.actions);
        let deeds: String =
            records.flat_map(|record| record.outcome.effects.deeds()).map(|deed| canonical(&deed)).collect();
        let quotes = self.conclusion.evidence.iter().map(|found| &found.quote);
        let quotes = quotes.filter(|quote| !deeds.contains(&canonical(quote)));
        let own_words = |quote: &String| {
            let general =
                data.iter().fold(self.parameters.in_any_case(quote), |quote, text| without_words(&quote, text));
            let general = PARAMETER.replace_all(&general, "\n").into_owned();
            let pieces = general.split(|c: char| c == '\n' || c.is_numeric()).map(str::trim);
            pieces.max_by_key(|piece| piece.len()).filter(|piece| piece.len() > 3).map(str::to_owned)
        };
        quotes.filter_map(own_words).find(|words| !before.contains(&canonical(words)))
    }

    fn code_step(&mut self, source: &str, made: &Performed<'a>, lists: Vec<KnownList>) -> Result<ProgramStep> {
        let (page, files) = (&made.before.observation, self.files);
        let mut rewriter = Rewriter {
            source,
            parameters: &mut self.parameters,
            page,
            files,
            constants: Vec::new(),
            numbers: Vec::new(),
        };
        let code = rewriter.rewrite()?;
        let earlier = self.steps.iter().take_while(|step| step.number <= made.before.number);
        rewriter.refuse_records(self.task, earlier.map(|step| &*step.observation.tree))?;
        let mut url = page.url.clone();
        let has_stayed = made.inner.iter().any(|ActionRecord { outcome, .. }| {
            let has_stayed = outcome.effects.has_stayed_on(&url);
            outcome.effects.navigation.iter().for_each(|to| url = to.url.clone());
            has_stayed
        });
        let confirmation = self.confirmation_since(made);
        let checkpoint = Checkpoint { confirmation, leaves_forms: !has_stayed, ..Checkpoint::default() };
        Ok(ProgramStep {
            action: Some(ActionTemplate::code(&code)),
            consequential: made.before.consequential,
            sends: made.has_sent(),
            checkpoint: made.has_sent().then_some(checkpoint),
            lists: lists.into_iter().map(|list| self.with_inputs(list)).collect(),
            ..ProgramStep::default()
        })
    }

    fn with_parameters(&mut self, mut action: Action, page: &Snapshot) -> Result<Action> {
        let texts: Vec<&mut String> = match &mut action {
            Action::Goto { url } | Action::NewTab { url } => {
                let is_new_link = offers(page, url) && !self.neutral_page.is_some_and(|page| offers(page, url));
                *url = self.parameters.in_later_url(url, is_new_link)?;
                Vec::new()
            }
            Action::Fill { value, .. } => vec![&mut value.0],
            Action::Select { value, .. } => value.texts_mut().iter_mut().map(|text| &mut text.0).collect(),
            Action::Wait { text, gone: Some(Gone::Text(gone)), .. } => text.iter_mut().chain([gone]).collect(),
            Action::Wait { text, .. } | Action::Dialog { text, .. } => text.iter_mut().collect(),
            _ => Vec::new(),
        };
        texts.into_iter().for_each(|text| *text = self.parameters.give(text));
        Ok(action)
    }
}

/// Whether the page links to the URL's path or below it, or spells the URL out.
fn offers(page: &Snapshot, url: &str) -> bool {
    page.controls().filter_map(|control| control.url.as_deref()).any(|link| path_of(link).starts_with(&path_of(url)))
        || page.lines().any(|line| line.reading().contains(url))
}
