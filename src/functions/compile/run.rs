//! Making a program from a run, whether it is a first recording or a repair.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::actions::{Performed, typed_texts, worth_repeating};
use super::code::Rewriter;
use super::parameters::Parameters;
use super::picks::{as_loop, pick_of, picks_of};
use super::reads::{add_reads, texts_of};
use super::refusal::{needs_logic, not_convertible};
use super::steps::Converter;
use crate::error::{Error, Result};
use crate::evidence::Expect;
use crate::functions::inputs::file_schema;
use crate::functions::program::{ActionTemplate, Extraction, Inputs, Program, ProgramStep, placeholder_of};
use crate::ids::{PersonaId, VaultId};
use crate::sessions::SessionSettings;
use crate::types::{Action, Approval, Conclusion, File, RequestPattern, Selection, Step, Viewport, web_url};

/// What a program keeps of a run's request.
#[derive(Clone, Deserialize)]
pub struct RecordedRequest {
    pub task: String,
    url: Option<String>,
    pub response_format: Option<Value>,
    expect: Option<Expect>,
    approval: Option<Approval>,
    #[serde(default)]
    read_only: bool,
    #[serde(default)]
    safe_requests: Vec<RequestPattern>,
    vault_id: Option<VaultId>,
    persona_id: Option<PersonaId>,
    viewport: Option<Viewport>,
    allowed_domains: Option<Vec<String>>,
}

/// A password that a run had as plain text.
#[derive(Clone, Serialize, Deserialize)]
pub struct GivenPassword {
    pub value: String,
    /// Where it was typed into a field for passwords, if it was.
    pub origin: Option<String>,
}

#[derive(Clone)]
pub struct Recording {
    pub request: RecordedRequest,
    pub session: Option<SessionSettings>,
    pub steps: Vec<Step>,
    /// Those that its session was given.
    pub files: Vec<File>,
    pub conclusion: Conclusion,
    pub passwords: Vec<GivenPassword>,
}

/// What is wanted of a program, beyond what its recording shows.
#[derive(Clone, Default)]
pub struct Wish {
    pub parameters: Inputs,
    pub input_schema: Option<Value>,
    /// What the program that is being repaired took of its lists.
    pub selection: Option<Selection>,
    /// A function in JavaScript that tells the records which the run picked by hand.
    pub filter: Option<String>,
}

impl Recording {
    fn start_url(&self, parameters: &Inputs) -> Result<String> {
        let first_page = self.steps.first().map(|step| &*step.observation.url).filter(|url| url.starts_with("http"));
        let first_goto =
            || self.steps.iter().flat_map(|step| &step.actions).find_map(|record| record.action.page_action()?.url());
        let url = self
            .request
            .url
            .as_deref()
            .or(first_page)
            .or_else(first_goto)
            .ok_or_else(|| not_convertible("it opened no page"))?;
        Ok(if parameters.values().any(|value| value == url) { url.into() } else { web_url(url)?.into() })
    }
}

/// The settings that a program cannot hold.
fn needs_session(session: &SessionSettings) -> Vec<String> {
    let settings = [
        ("proxy", session.proxy.is_some()),
        ("header_names", session.header_names.is_some()),
        ("locale", session.locale.is_some()),
        ("timezone", session.timezone.is_some()),
        ("user_agent", session.user_agent.is_some()),
    ];
    settings.into_iter().filter(|(_, is_set)| *is_set).map(|(name, _)| name.into()).collect()
}

/// An input that changed nothing would give the recorded run's result for every call.
fn check_parameters(program: &Program) -> Result<()> {
    for (name, value) in &program.parameters {
        let is_in_task = program.extraction == Extraction::Model && program.task.contains(&placeholder_of(name));
        if !is_in_task
            && !program.url.contains(&placeholder_of(name))
            && !program.steps.iter().any(|step| step.uses(name))
        {
            return Err(Error::invalid(format!(
                "the run did not type, choose or open {value:?}, so the parameter {name:?} would change nothing. \
                 Run the task again, and tell it to search for that value or to choose it"
            )));
        }
        if value.trim().parse::<f64>().is_ok() && program.url.matches(&format!("={}", placeholder_of(name))).count() > 1
        {
            return Err(Error::invalid(format!(
                "the address has {value} in two places, and only one may be {name:?}; record with another number"
            )));
        }
    }
    Ok(())
}

/// Makes an input of each file that the run uploaded, and returns their names.
fn add_file_inputs(recording: &Recording, parameters: &mut Inputs) -> Vec<String> {
    let actions = recording.steps.iter().flat_map(|step| &step.actions).filter(|record| record.outcome.ok);
    let uploads = actions.filter_map(|record| match record.action.page_action()? {
        Action::Upload { file_ids, .. } => Some(file_ids),
        _ => None,
    });
    let mut names = Vec::new();
    for file in uploads.flatten().filter_map(|id| recording.files.iter().find(|file| file.id == *id)) {
        let given = parameters.iter().find(|(_, value)| **value == file.name).map(|(name, _)| name.clone());
        let name =
            given.unwrap_or_else(|| if names.is_empty() { "file".into() } else { format!("file_{}", names.len() + 1) });
        parameters.insert(name.clone(), file.name.clone());
        names.push(name);
    }
    names
}

pub fn compile(recording: &Recording, wish: &Wish) -> Result<Program> {
    let Recording { request, steps, conclusion, files, .. } = recording;
    let (performed, mut inputs) = (worth_repeating(steps)?, wish.parameters.clone());
    let (file_inputs, has_schema) = (add_file_inputs(recording, &mut inputs), request.response_format.is_some());
    let mut converter = Converter {
        parameters: Parameters::new(&inputs, &typed_texts(&performed))?,
        task: &request.task,
        steps,
        files,
        conclusion,
        data: conclusion.output.iter().filter(|_| has_schema).flat_map(texts_of).collect(),
        neutral_page: None,
    };
    let url = converter.parameters.in_url(&recording.start_url(&inputs)?);
    let acts: Vec<&Performed> = performed.iter().filter(|made| made.action().is_some()).collect();
    let picks = picks_of(steps, &request.task, &converter.parameters);
    let is_picked =
        |made: &Performed| pick_of(made.record).is_some_and(|own| picks.iter().any(|pick| std::ptr::eq(own, *pick)));
    let picked: Vec<usize> = (0..acts.len()).filter(|at| is_picked(acts[*at])).collect();
    if let Some(pick) = picks.first().filter(|_| !picked.is_empty() && (wish.filter.is_none() || has_schema)) {
        let name = &pick.records[pick.chosen]["texts"][0];
        return Err(needs_logic(format!("it chose records by hand that the task does not name, such as {name}")));
    }
    let deed = acts.iter().copied().rfind(|made| !made.is_passive()).or(acts.last().copied()).filter(|_| !has_schema);
    let mut program = Vec::new();
    for (index, made) in acts.iter().enumerate() {
        let opens_record = picked.contains(&index) && made.action().is_some_and(|action| action.url().is_some());
        let deed = deed.filter(|_| index + 1 == acts.len());
        program.push(if opens_record { ProgramStep::default() } else { converter.step(made, deed)? });
    }
    if program.iter().filter(|step| step.source().is_none() && !step.lists.is_empty()).count() > 1 {
        return Err(needs_logic("it ticked page after page by hand"));
    }
    if let Some(filter) = wish.filter.as_ref().filter(|_| !picked.is_empty()) {
        let (repeated, mut step) = as_loop(&acts, &program, &picked, filter)?;
        step.checkpoint.iter_mut().for_each(|own| own.confirmation = converter.confirmation_since(acts[picked[0]]));
        step.lists = step.lists.into_iter().map(|list| converter.with_inputs(list)).collect();
        program.splice(repeated, [step]);
    }
    let (extraction, extraction_reason) = if has_schema {
        add_reads(&mut program, &performed, &converter, &inputs, wish.selection)?
    } else {
        (Extraction::None, None)
    };
    let count = |made: &&Performed| made.records().map(|record| record.outcome.effects.downloads.len()).sum::<usize>();
    let downloads = acts.iter().map(|made| if made.is_code() { count(made).min(1) } else { count(made) }).sum();
    let mut program = Program {
        steps: program,
        extraction,
        extraction_reason,
        downloads: Some(downloads),
        url,
        ..frame(recording, inputs.clone(), wish)?
    };
    let mut schema = program.inputs_schema();
    file_inputs.iter().for_each(|name| schema["properties"][name] = file_schema());
    program.input_schema = Some(schema);
    check_parameters(&program)?;
    program.check_inputs_schema()?;
    program.check().map(|()| program)
}

/// A program that is all one code step, which has yet to be proved.
pub fn draft(recording: &Recording, wish: &Wish, code: &str) -> Result<Program> {
    let url = Parameters::new(&wish.parameters, &[])?.in_url(&recording.start_url(&wish.parameters)?);
    let steps = vec![ProgramStep { action: Some(ActionTemplate::code(code)), ..ProgramStep::default() }];
    Ok(Program { url, steps, extraction: Extraction::Code, ..frame(recording, wish.parameters.clone(), wish)? })
}

/// All of a program but what it does.
fn frame(Recording { request, session, .. }: &Recording, parameters: Inputs, wish: &Wish) -> Result<Program> {
    let (words, mut expect, session) = (Parameters::new(&parameters, &[])?, request.expect.clone(), session.as_ref());
    let conditions =
        expect.iter_mut().flat_map(|expect| [&mut expect.url_contains, &mut expect.text, &mut expect.no_text]);
    conditions.flatten().for_each(|text| *text = words.anywhere(text));
    Ok(Program {
        task: words.anywhere(&request.task),
        url: String::new(),
        input_schema: wish.input_schema.clone(),
        steps: Vec::new(),
        extraction: Extraction::None,
        extraction_reason: None,
        downloads: None,
        response_format: request.response_format.clone(),
        expect,
        approval: request.approval,
        read_only: request.read_only || session.is_some_and(|session| session.read_only),
        safe_requests: request
            .safe_requests
            .iter()
            .chain(session.iter().flat_map(|session| &session.safe_requests))
            .cloned()
            .collect(),
        vault_id: request.vault_id.clone().or_else(|| session?.vault_id.clone()),
        persona_id: request.persona_id.clone(),
        profile_id: session.and_then(|session| session.profile_id.clone()),
        viewport: request.viewport.or_else(|| Some(session?.viewport)),
        environment: session.map(|session| session.environment.clone()).filter(|own| *own != Default::default()),
        allowed_domains: request.allowed_domains.clone().or_else(|| session?.allowed_domains.clone()),
        needs_session: session.map(needs_session).unwrap_or_default(),
        parameters,
    })
}

/// A condition with inputs in place of their values, unless it only lists the records of the recording.
pub fn refuse_named_records(source: &str, recording: &Recording, inputs: &Inputs) -> Result<String> {
    let (parameters, page) = (&mut Parameters::new(inputs, &[])?, &Default::default());
    let mut rewriter = Rewriter { source, parameters, page, files: &[], constants: Vec::new(), numbers: Vec::new() };
    let general = rewriter.rewrite()?;
    rewriter.refuse_records(&recording.request.task, recording.steps.iter().map(|step| &*step.observation.tree))?;
    Ok(general)
}
