//! Claude Code's errors, by what they call for.

use std::time::Duration;

use heeler_core::agent::{Failure, FailureClass};
use heeler_core::time::Time;
use serde::Deserialize;

use super::wire::{Ending, Limit, Retry};

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ApiError {
    #[serde(alias = "oauth_org_not_allowed", alias = "cloud_credential_error")]
    AuthenticationFailed,
    #[serde(alias = "account_on_hold")]
    BillingError,
    RateLimit,
    #[serde(alias = "model_not_found", alias = "max_output_tokens")]
    InvalidRequest,
    #[serde(other)]
    Other,
}

/// What Claude Code has said of an error, before the `result` that ends a turn with it.
#[derive(Default)]
pub struct Trouble {
    pub error: Option<ApiError>,
    /// The subscription's limit, while it is reached.
    spent: Option<Limit>,
}

impl Trouble {
    pub fn note(&mut self, limit: Limit) {
        self.spent = (limit.status == "rejected").then_some(limit);
    }

    pub fn of_retry(&self, retry: &Retry, at: Time) -> Failure {
        let next_try = at + Duration::from_millis(retry.retry_delay_ms as u64);
        let cause = match retry.error_status {
            Some(status) => format!("the model's service answered with HTTP {status}"),
            None => "the model's service could not be reached".to_owned(),
        };
        explain(self.class(retry.error, retry.error_status, Some(next_try)), cause)
    }

    pub fn of_ending(&mut self, ending: &Ending) -> Failure {
        let class = match self.error.take() {
            _ if ending.subtype.starts_with("error_max_") => FailureClass::Permanent,
            error => self.class(error.unwrap_or(ApiError::Other), ending.api_error_status, None),
        };
        explain(class, cause(ending))
    }

    fn class(&self, error: ApiError, status: Option<u16>, retry: Option<Time>) -> FailureClass {
        let quota = self.spent.as_ref().map(|limit| FailureClass::Quota {
            reset: limit.resets_at.map(|seconds| Time::default() + Duration::from_secs(seconds)),
        });
        match (error, status) {
            (ApiError::AuthenticationFailed, _) => FailureClass::Login,
            (ApiError::BillingError, _) => quota.unwrap_or(FailureClass::Quota { reset: None }),
            (ApiError::RateLimit, _) => quota.unwrap_or(FailureClass::RateLimit { reset: retry }),
            (ApiError::Other, None | Some(408 | 409 | 500..)) => FailureClass::Transient,
            (ApiError::Other | ApiError::InvalidRequest, _) => FailureClass::Permanent,
        }
    }
}

pub fn cause(ending: &Ending) -> String {
    if ending.errors.is_empty() { ending.result.clone() } else { ending.errors.join("; ") }
}

fn explain(class: FailureClass, cause: String) -> Failure {
    match class {
        FailureClass::Login => class
            .because(format!("Claude Code is not logged in ({cause}). Run `claude auth login`")),
        _ => class.because(cause),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn a_spent_subscription_is_a_quota_with_its_reset() {
        let retry = json!({"attempt": 1, "retry_delay_ms": 500, "error": "rate_limit"});
        let retry = from_value(retry).unwrap();
        let mut trouble = Trouble::default();
        let mut class_when = |status: &str| {
            trouble.note(from_value(json!({"status": status, "resetsAt": 9})).unwrap());
            trouble.of_retry(&retry, Time(0)).class
        };
        assert_eq!(class_when("rejected"), FailureClass::Quota { reset: Some(Time(9000)) });
        assert_eq!(class_when("allowed"), FailureClass::RateLimit { reset: Some(Time(500)) });
    }
}
