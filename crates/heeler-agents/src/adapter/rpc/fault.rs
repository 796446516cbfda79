//! What an agent's error calls for. Agents agree on few codes, so their words count too.

use std::sync::LazyLock;
use std::time::Duration;

use heeler_core::agent::{Agent, FailureClass, TurnOutcome};
use heeler_core::time::Time;
use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use serde_json::Value;

use crate::adapter::vendor;
use crate::hook::Vendor;

/// ACP's code for "authentication required", and JSON-RPC's for any error of a server.
const AUTH_REQUIRED: i64 = -32000;
/// A time since the epoch that is above this is in milliseconds, and any other in seconds.
const EPOCH_SECONDS_END: f64 = 1e11;

/// The `error` of a reply.
#[derive(Debug, Clone, Default)]
pub struct Fault {
    pub code: Option<i64>,
    pub message: String,
    pub data: Value,
}

impl Fault {
    pub fn of(error: &Value) -> Self {
        let data = &error["data"];
        let parts = [error, &error["message"], data, &data["details"], &data["message"]];
        let mut words: Vec<_> = parts.into_iter().filter_map(Value::as_str).collect();
        words.dedup();
        let message = if words.is_empty() { error.to_string() } else { words.join(": ") };
        let code = [&data["status"], &data["statusCode"], &error["code"]];
        Self { code: code.into_iter().find_map(Value::as_i64), message, data: data.clone() }
    }

    /// The agent answered, but not as the protocol has it.
    pub fn malformed(what: impl ToString) -> Self {
        Self { code: Some(-32600), message: what.to_string(), data: Value::Null }
    }

    /// Once a conversation is open, [`AUTH_REQUIRED`] means that only if the words say so too.
    pub fn in_turn(&self) -> Self {
        let words = self.message.to_lowercase();
        let is_hinted = LOGIN_HINTS.iter().any(|hint| words.contains(hint));
        Self { code: self.code.filter(|code| *code != AUTH_REQUIRED || is_hinted), ..self.clone() }
    }

    pub fn class(&self, now: Time) -> FailureClass {
        let reset = reset_in_data(&self.data, now).or_else(|| reset_in_words(&self.message, now));
        let words = format!("{} {}", self.message, self.data).to_lowercase().replace('_', " ");
        let says = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        match self.code.unwrap_or_default() {
            401 => FailureClass::Login,
            402 => FailureClass::Quota { reset },
            _ if says(&["per minute", "perminute"]) => FailureClass::RateLimit { reset },
            _ if says(QUOTA) => FailureClass::Quota { reset },
            429 => FailureClass::RateLimit { reset },
            _ if says(RATE_LIMIT) => FailureClass::RateLimit { reset },
            _ if says(LOGIN) => FailureClass::Login,
            _ if says(PERMANENT) => FailureClass::Permanent,
            _ if says(TRANSIENT) => FailureClass::Transient,
            AUTH_REQUIRED => FailureClass::Login,
            408 | 409 => FailureClass::Transient,
            400..500 | -32602..=-32600 => FailureClass::Permanent,
            _ => FailureClass::Transient,
        }
    }
}

const QUOTA: &[&str] =
    &["quota", "usage limit", "credit balance", "out of credits", "insufficient balance"];
const RATE_LIMIT: &[&str] = &["rate limit", "rate-limit", "ratelimit", "too many requests"];
const LOGIN: &[&str] = &[
    "api key",
    "api-key",
    "unauthorized",
    "authenticat",
    "auth required",
    "not logged in",
    "login required",
];
const LOGIN_HINTS: &[&str] =
    &["auth", "login", "log in", "logged", "sign in", "signed", "credential", "token", "account"];
const PERMANENT: &[&str] = &[
    "too long",
    "context length",
    "context window",
    "contextoverflow",
    "model not found",
    "unknown model",
    "invalid request",
];
const TRANSIENT: &[&str] = &["overloaded", "unavailable", "timed out", "timeout", "connection"];

/// The class of an error that came as text, perhaps with an HTTP status.
pub fn classify(code: Option<i64>, message: &str, now: Time) -> FailureClass {
    Fault { code, message: message.to_owned(), data: Value::Null }.class(now)
}

/// Its last words came before the denial, so they are no answer.
pub fn stopped_at_denial() -> TurnOutcome {
    let why = "the agent stopped without an answer when a permission was denied";
    TurnOutcome::Failed(FailureClass::Permanent.because(why))
}

pub fn login_advice(agent: &Agent) -> String {
    match vendor(agent) {
        Some(Vendor::Claude) => "Log in with `claude auth login`".to_owned(),
        Some(Vendor::Codex) => "Log in with `codex login`".to_owned(),
        Some(Vendor::Opencode) => "Log in with `opencode auth login`".to_owned(),
        Some(Vendor::Gemini) => "Log in by running `gemini`, or set GEMINI_API_KEY".to_owned(),
        None => format!("Log in to {} in its own program", agent.name),
    }
}

fn reset_in_data(data: &Value, now: Time) -> Option<Time> {
    data.as_object()?.iter().find_map(|(key, value)| {
        let number = value.as_f64().or_else(|| value.as_str()?.parse().ok());
        let after = |seconds| Some(now + Duration::try_from_secs_f64(seconds).ok()?);
        match key.to_lowercase().replace(['_', '-'], "").as_str() {
            "retryafter" | "retryafterseconds" | "resetsinseconds" => after(number?),
            "retryafterms" => after(number? / 1000.0),
            "reset" | "resetat" | "resetsat" | "retryat" => match number {
                Some(millis @ EPOCH_SECONDS_END..) => Some(Time(millis as u64)),
                Some(seconds) => Some(Time((seconds * 1000.0) as u64)),
                None => timestamp(value.as_str()?),
            },
            _ => None,
        }
    })
}

fn reset_in_words(message: &str, now: Time) -> Option<Time> {
    static RESET: LazyLock<Regex> = LazyLock::new(|| {
        let wait = r"(?:[0-9.]+ ?(?:ms|(?:hour|minute|min|second|sec)s?|[hms]) ?)+";
        let at = r"[0-9]{4}-[0-9-]{5}T[0-9:.]+(?:Z|[+-][0-9:]+)";
        let pattern = format!(
            r"(?i)(?:retry(?:ing)?|again|resets?)[ -](?:after|in|at):? (?:({at})|({wait})|([0-9]+)(?:$|[,;)]))"
        );
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let found = RESET.captures(message)?;
    if let Some(at) = found.get(1) {
        return timestamp(at.as_str());
    }
    let wait = found.get(2).map_or_else(|| format!("{}s", &found[3]), |it| it.as_str().to_owned());
    let wait: SignedDuration = wait.trim().to_lowercase().parse().ok()?;
    Some(now + wait.unsigned_abs())
}

fn timestamp(text: &str) -> Option<Time> {
    text.parse::<Timestamp>().ok()?.as_millisecond().try_into().ok().map(Time)
}

#[cfg(test)]
mod tests {
    use FailureClass::*;
    use serde_json::json;

    use super::*;

    const NOW: Time = Time(1_000_000);

    fn class(code: i64, message: &str, data: Value) -> FailureClass {
        Fault::of(&json!({"code": code, "message": message, "data": data})).class(NOW)
    }

    #[test]
    fn errors_are_classed_by_code_and_words() {
        let cases = [
            (429, "Slow down", RateLimit { reset: None }),
            (429, "Quota exceeded, limit: 0", Quota { reset: None }),
            (429, "Quota exceeded for requests per minute", RateLimit { reset: None }),
            (401, "No", Login),
            (-32000, "Sign in first", Login),
            (-32000, "Overloaded", Transient),
            (-32603, "Internal error: Invalid API key", Login),
            (-32603, "Internal error: Rate limit reached", RateLimit { reset: None }),
            (-32603, "Internal error: prompt is too long", Permanent),
            (-32603, "Internal error", Transient),
            (-32602, "Invalid params", Permanent),
            (404, "No such thing", Permanent),
            (503, "Later", Transient),
        ];
        for (code, message, expected) in cases {
            assert_eq!(class(code, message, Value::Null), expected, "{message}");
        }
    }

    #[test]
    fn in_a_turn_the_general_code_needs_words_to_mean_a_login() {
        for (message, expected) in [("Sign in first", Login), ("Something broke", Transient)] {
            let fault = Fault::of(&json!({"code": -32000, "message": message}));
            assert_eq!(fault.in_turn().class(NOW), expected);
        }
    }

    #[test]
    fn a_reset_is_read_from_data_or_words() {
        let cases = [
            ("", json!({"retryAfter": 30}), 1_030_000),
            ("", json!({"retry_after_ms": 1500}), 1_001_500),
            ("", json!({"resetsAt": 1_800_000_000}), 1_800_000_000_000),
            ("", json!({"resetAt": 1_800_000_000_001_u64}), 1_800_000_000_001),
            ("", json!({"reset_at": "1970-01-02T00:00:00Z"}), 86_400_000),
            ("Please retry in 1.5s.", Value::Null, 1_001_500),
            ("Try again in 2 minutes", Value::Null, 1_120_000),
            ("It will reset after 1h2m3s.", Value::Null, 4_723_000),
            ("Retry-After: 7", Value::Null, 1_007_000),
            ("Resets at 1970-01-02T00:00:00Z.", Value::Null, 86_400_000),
        ];
        for (message, data, reset) in cases {
            assert_eq!(class(429, message, data), RateLimit { reset: Some(Time(reset)) });
        }
    }
}
