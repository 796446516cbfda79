//! What Codex's errors call for.

use heeler_core::agent::FailureClass::{self, Login, Permanent, Quota, RateLimit, Transient};
use heeler_core::time::Time;
use serde_json::Value;

use crate::adapter::rpc::classify;

/// The class and the cause of a turn's error. `reset` is when the account's limits were to lift.
pub fn of(error: &Value, reset: Option<Time>, now: Time) -> (FailureClass, String) {
    let parts = [&error["message"], &error["additionalDetails"]].map(Value::as_str);
    let cause = parts.into_iter().flatten().collect::<Vec<_>>().join(": ");
    let info = &error["codexErrorInfo"];
    let details = info.as_object().and_then(|variant| variant.values().next());
    let status = match info.as_str().unwrap_or_default() {
        "unauthorized" => return (Login, cause),
        "serverOverloaded" | "internalServerError" | "flexUnavailable" => {
            return (Transient, cause);
        }
        "contextWindowExceeded"
        | "modelNotFound"
        | "badRequest"
        | "sandboxError"
        | "tooManyDenials"
        | "sessionBudgetExceeded"
        | "inferenceHookDenied"
        | "cyberPolicy"
        | "bioPolicy"
        | "misalignmentPolicyViolation" => return (Permanent, cause),
        "rateLimitExceeded" => Some(429),
        name if name.ends_with("LimitExceeded") => Some(402),
        _ => details.and_then(|details| details["httpStatusCode"].as_i64()),
    };
    let known = reset.filter(|reset| *reset > now);
    let class = match classify(status, &cause, now) {
        Quota { reset } => Quota { reset: known.or(reset) },
        RateLimit { reset } => RateLimit { reset: reset.or(known) },
        class => class,
    };
    (class, cause)
}

/// When the last of the spent windows ends.
pub fn reset(limits: &Value) -> Option<Time> {
    let windows = [&limits["primary"], &limits["secondary"]].into_iter();
    let spent = windows.filter(|window| window["usedPercent"].as_f64() >= Some(100.0));
    let seconds = spent.filter_map(|window| window["resetsAt"].as_u64()).max()?;
    Some(Time(seconds.saturating_mul(1000)))
}
