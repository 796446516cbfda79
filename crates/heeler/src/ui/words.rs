//! Values of the API as people read them.

use std::time::SystemTime;

use heeler_core::ask::{AskView, Form, Verdict};
use heeler_core::authority::LINK_LASTS;
use heeler_core::card;
use heeler_core::json::Json;
use heeler_core::run::{Counts, Line, LineKind, RunView};
use heeler_core::time::{Millis, Time};
use heeler_core::usage::UsageView;
use serde::Serialize;
use serde_json::Value;

pub fn now() -> Time {
    SystemTime::now().into()
}

pub fn ago(time: Time) -> String {
    format!("{} ago", Millis::from(now().since(time)))
}

/// In the local time zone.
pub fn clock(time: Time) -> String {
    let time = jiff::Timestamp::from_millisecond(time.0 as i64).unwrap_or_default();
    jiff::tz::TimeZone::system().to_datetime(time).strftime("%F %T").to_string()
}

pub fn size(bytes: u64) -> String {
    match bytes {
        0..1_000_000 => format!("{} kB", bytes.div_ceil(1000)),
        1_000_000..1_000_000_000 => format!("{:.1} MB", bytes as f64 / 1e6),
        _ => format!("{:.1} GB", bytes as f64 / 1e9),
    }
}

/// An enum by the name that it has in JSON.
pub fn word(value: &impl Serialize) -> String {
    result_text(&Json::of(value))
}

/// A string as its text, and anything else as JSON.
pub fn result_text(json: &Json) -> String {
    match serde_json::from_str(json.text()) {
        Ok(Value::String(text)) => text,
        Ok(value) => escaped(&format!("{value:#}")),
        // Nested too deep to indent, or with half of a surrogate pair.
        Err(_) => escaped(json.text()),
    }
}

pub fn json_text(value: &impl Serialize) -> String {
    escaped(Json::of(value).text())
}

/// JSON leaves some characters as they are that a terminal would act on.
fn escaped(json: &str) -> String {
    let mut safe = String::with_capacity(json.len());
    for character in json.chars() {
        let mut bytes = [0; 4];
        let alone = &*character.encode_utf8(&mut bytes);
        if character < '\x7f' || heeler_core::text::plain(alone) == alone {
            safe.push(character);
        } else {
            safe.extend(alone.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    safe
}

pub fn spending(usage: &UsageView) -> String {
    card::spending(usage).collect::<Vec<_>>().join(", ")
}

/// The run's own agent, unless that would hide a rehearsal.
pub fn agent_of(run: &RunView) -> String {
    let mixed = card::is_rehearsal(run) && run.models.iter().any(|model| *model != run.agent);
    if mixed { run.models.join(", ") } else { run.agent.clone() }
}

/// Such as `3/5, 1 failed`.
pub fn answered(run: &RunView) -> String {
    let Counts { answered, total, failed, denied, dropped, .. } = run.counts;
    let trouble: String =
        [(failed, "failed"), (denied, "denied"), (dropped, "dropped"), (run.open_asks, "asking")]
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, word)| format!(", {count} {word}"))
            .collect();
    format!("{answered}/{total}{trouble}")
}

pub fn line_text(line: &Line) -> String {
    match &line.kind {
        LineKind::Log => line.text.clone(),
        LineKind::Phase => format!("phase: {}", line.text),
        LineKind::Dropped => format!("dropped: {}", line.text),
        LineKind::Note => format!("note: {}", line.text),
        LineKind::Budget(_) | LineKind::TimeCap => format!("budget: {}", line.text),
        LineKind::Failure(it) => format!(
            "failed: {} ({}, attempt {}/{}): {}",
            it.label, it.request, it.attempt, it.attempts_allowed, line.text
        ),
    }
}

pub fn decided_text(verdict: &Verdict, ask: &AskView) -> String {
    let decided = match verdict {
        Verdict::Approve => "Approved".into(),
        Verdict::ApproveLike(pattern) => {
            let pattern = pattern.as_ref().or(ask.like.as_ref());
            format!("Approved, with the like of `{}`", pattern.map_or("it", String::as_str))
        }
        Verdict::Deny(_) => "Denied".into(),
        Verdict::Answer(_) => "Answered".into(),
    };
    format!("{decided}: {}", ask.title)
}

pub fn deciding_commands(AskView { id, binding, form, .. }: &AskView) -> String {
    let accept = match form {
        Form::Approval => format!("heeler approve {id} --binding {binding}"),
        Form::Choice(_) => format!("heeler answer {id} NUMBER"),
        Form::Text(_) => format!("heeler answer {id} TEXT"),
    };
    format!("  {accept}\n  heeler deny {id}")
}

/// A command as a shell would take it.
pub fn shell_text(words: &[String]) -> String {
    let quoter = shlex::Quoter::new().allow_nul(true);
    quoter.join(words.iter().map(String::as_str)).expect("only NUL cannot be quoted")
}

pub fn link_terms() -> String {
    format!("It works once, within {} minutes.", LINK_LASTS.as_secs() / 60)
}
