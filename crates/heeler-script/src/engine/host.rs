//! All that a running script does to the world outside its interpreter.

use std::collections::{BTreeMap, HashMap};
use std::mem;
use std::rc::Rc;
use std::sync::Arc;

use heeler_core::digest::Digest;
use heeler_core::json::Json;
use heeler_core::schema::Schema;
use heeler_core::script::{AgentCall, BudgetView, Call, Items, Output, Program};
use heeler_core::time::Millis;

use super::calls::{CallId, Calls, Open};
use super::meter::{Halt, MAX_MEMORY, Meter};
use super::scopes::{ScopeId, Scopes};
use crate::source::Wrapped;

/// A timer shorter than this is no real wait, so a loop of them is an endless loop like any other.
const BRIEF: Millis = Millis(5);
const MAX_SPINS: u32 = 1_000;
/// The most log lines and phases between two settlements.
const MAX_LINES: usize = 10_000;
/// About what a call or a dropped item costs outside the interpreter, apart from its text.
const OVERHEAD_BYTES: usize = 1 << 10;
const MAX_CACHED_SCHEMAS: usize = 256;

pub type Outcome = Result<Json, String>;

/// An error that ends the script.
#[derive(Default)]
pub struct Fault {
    pub message: String,
    /// As QuickJS writes it.
    pub stack: String,
}

/// What the script has done since the last settlement.
#[derive(Default)]
struct Step {
    first_output: usize,
    spins: u32,
    lines: usize,
    bytes: usize,
}

pub struct Host {
    pub calls: Calls,
    pub scopes: Scopes,
    pub budget: BudgetView,
    /// The script and each that it has loaded, with its name in stack traces.
    pub codes: Vec<(String, Wrapped)>,
    meter: Rc<Meter>,
    agent_types: BTreeMap<String, Digest>,
    /// Those already checked. Their requests share one copy.
    schemas: HashMap<String, Json>,
    newest_order: u64,
    shown_items: Items,
    step: Step,
    outputs: Vec<Output>,
    ending: Option<Output>,
}

impl Host {
    pub fn new(program: &Program, meter: Rc<Meter>) -> Self {
        Self {
            calls: Calls::default(),
            scopes: Scopes::new(),
            budget: program.budget,
            codes: Vec::new(),
            meter,
            agent_types: program.agent_types.clone(),
            schemas: HashMap::new(),
            newest_order: 0,
            shown_items: Items::default(),
            step: Step::default(),
            outputs: Vec::new(),
            ending: None,
        }
    }

    pub fn call(&mut self, scope: ScopeId, mut call: Call) -> CallId {
        let (mut heads, mut merges) = Default::default();
        if let Call::Agent(call) = &mut call {
            heads = self.scopes.heads(scope, &mut merges);
            Arc::make_mut(call).heads.clone_from(&heads);
        }
        self.outputs.extend(merges.into_iter().map(|(id, heads)| Output::Merge(id, heads)));
        let is_brief = match call {
            Call::Sleep(time) => time < BRIEF,
            _ => matches!(call, Call::Load(_)),
        };
        // A script may poll for as long as something is under way that could end its loop.
        let spins = if is_brief && !self.calls.any_lasting() { self.step.spins + 1 } else { 0 };
        if spins > MAX_SPINS {
            self.meter.halt(Halt::Spinning);
        }
        let content = self.content(&call);
        let key = self.calls.next_key(Digest::of_bytes(&content), self.scopes.writers(scope));
        self.give(Output::Call(key, call), content.len());
        self.calls.open(Open { key, scope, heads, is_brief, spins })
    }

    pub fn checked_schema(&mut self, text: String) -> Result<Json, String> {
        if let Some(schema) = self.schemas.get(&text) {
            return Ok(schema.clone());
        }
        let schema = text.parse::<Json>().map_err(|error| error.to_string())?;
        Schema::new(&schema)?;
        if self.schemas.len() == MAX_CACHED_SCHEMAS {
            self.schemas.clear();
        }
        self.schemas.insert(text, schema.clone());
        Ok(schema)
    }

    /// Gives a log line or a phase, unless there is a flood of them.
    pub fn show(&mut self, output: Output) {
        self.step.lines += 1;
        if self.step.lines <= MAX_LINES {
            self.give(output, 0);
        } else if self.step.lines == MAX_LINES + 1 {
            self.give(Output::Log(format!("(lines after the first {MAX_LINES} are left out)")), 0);
        }
    }

    pub fn drop_item(&mut self, which: &str, fault: &Fault) {
        let text = format!("{which}: {}", self.describe(fault));
        let bytes = text.len();
        self.give(Output::Dropped(text), bytes);
    }

    pub fn end(&mut self, result: Result<Json, Fault>) {
        if self.meter.halted().is_none() {
            self.meter.halt(Halt::Ended);
            let threw = |fault| Output::Threw(self.describe(&fault));
            self.ending = Some(result.map_or_else(threw, Output::Returned));
        }
    }

    pub fn next_delivery(&mut self) -> Option<(CallId, Outcome)> {
        let (call, open, settlement) = self.calls.take_earliest()?;
        if let Some(head) = settlement.head {
            self.scopes.advance(open.scope, &open.heads, head);
        }
        if settlement.wrote {
            self.scopes.wrote(open.scope, settlement.order);
        }
        if settlement.order >= self.newest_order {
            (self.newest_order, self.budget) = (settlement.order, settlement.budget);
        }
        self.step = Step { first_output: self.outputs.len(), spins: open.spins, ..Step::default() };
        Some((call, settlement.outcome))
    }

    /// Closes a batch. `fault` is an error that the script had no chance to catch.
    pub fn take_outputs(&mut self, fault: Option<Fault>) -> Vec<Output> {
        match (self.meter.halted().and_then(Halt::complaint), fault) {
            (Some(message), fault) => {
                // A runaway loop may have made any number of calls, and none is worth starting.
                let last_step = self.step.first_output..;
                self.outputs.extract_if(last_step, |it| matches!(it, Output::Call(..))).count();
                let fault = Fault { message, ..fault.unwrap_or_default() };
                self.ending = Some(Output::Threw(self.describe(&fault)));
            }
            (None, Some(fault)) => self.end(Err(fault)),
            (None, None) => {}
        }
        let items = self.scopes.items();
        if mem::replace(&mut self.shown_items, items) != items {
            self.outputs.push(Output::Items(items));
        }
        self.outputs.extend(self.ending.take());
        self.step.first_output = 0;
        let outputs = mem::take(&mut self.outputs);
        if self.meter.halted() == Some(Halt::Stopped) { Vec::new() } else { outputs }
    }

    /// All in a call that can change its answer. A change here makes stored answers unreachable.
    fn content(&self, call: &Call) -> Vec<u8> {
        let content = match call {
            Call::Agent(call) if call.exec.is_some() => {
                serde_json::to_vec(&("exec", &call.prompt, call.exec, call.worktree))
            }
            Call::Agent(call) => {
                let AgentCall { prompt, schema, model, effort, worktree, agent, .. } = &**call;
                let kind = call.agent_type.as_ref().map(|name| (name, self.agent_types.get(name)));
                serde_json::to_vec(&("agent", prompt, schema, model, effort, worktree, kind, agent))
            }
            Call::Sleep(time) => serde_json::to_vec(&("sleep", time)),
            Call::Ask(it) => serde_json::to_vec(&("ask", &it.question, &it.detail, &it.form)),
            Call::Load(workflow) => serde_json::to_vec(&("load", workflow)),
        };
        content.expect("calls come from JSON")
    }

    fn give(&mut self, output: Output, bytes: usize) {
        self.step.bytes += OVERHEAD_BYTES + bytes;
        if self.step.bytes > MAX_MEMORY {
            self.meter.halt(Halt::Memory);
        }
        if self.meter.halted().is_none() {
            self.outputs.push(output);
        }
    }

    /// The message, after the innermost position that lies in a user's script.
    fn describe(&self, Fault { message, stack }: &Fault) -> String {
        let locate = |frame| self.codes.iter().find_map(|(name, code)| code.locate(name, frame));
        match stack.lines().find_map(locate) {
            Some(position) => format!("{position}: {message}"),
            None => message.clone(),
        }
    }
}
