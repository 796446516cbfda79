//! What heeler says to an agent around a script's own prompt.

use crate::exec::Exec;
use crate::json::Json;
use crate::script::AgentCall;

const ROLE: &str = "You are one step of a workflow script. \
    Your last message goes to the script as this step's result, so let it be the result alone.";

const INTERRUPTED: &str = "You were interrupted. Go on from where you were, and do not redo what \
    is done. The task was this.";

const STEERING: &str = "Heed this message, then end with this step's whole result as before.";

pub(super) fn for_request(call: &AgentCall, resumed: bool) -> String {
    if let Some(timeout) = call.exec {
        return Json::of(&Exec { command: call.prompt.to_string(), timeout }).text().into();
    }
    let interrupted = if resumed { format!("\n{INTERRUPTED}") } else { String::new() };
    format!("{ROLE}{}{interrupted}\n\n{}", shape(call), call.prompt)
}

pub(super) fn for_correction(call: &AgentCall, violation: &str) -> String {
    format!("Your result was refused: {violation}\nGive it again, corrected.{}", shape(call))
}

/// A person's words to a request, whose reply must still be its answer.
pub(crate) fn for_steering(text: &str) -> String {
    format!("{STEERING}\n\n{text}")
}

/// The task and a person's words in one, for a new conversation. `None` if `unheard` is no steering.
pub(crate) fn for_steering_afresh(call: &AgentCall, unheard: &str) -> Option<String> {
    let words = unheard.strip_prefix(STEERING)?;
    Some(format!("{}\n\nHeed this message too.{words}", for_request(call, false)))
}

fn shape(call: &AgentCall) -> String {
    let words = |schema: &Json| {
        format!("\nThe result must be one JSON value that fits this JSON Schema: {}", schema.text())
    };
    call.schema.as_ref().map(words).unwrap_or_default()
}
