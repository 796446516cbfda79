//! The one error that reaches a caller: a stable code, the cause and the next step.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, thiserror::Error, JsonSchema)]
#[error("{message}")]
pub struct Refusal {
    pub code: Code,
    pub message: String,
    pub hint: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    BadInput,
    BadScript,
    BadConfig,
    NotFound,
    Ambiguous,
    /// The subject is in a state that does not allow this.
    WrongState,
    AlreadyDecided,
    BindingMismatch,
    Unauthenticated,
    Forbidden,
    Unsupported,
    TooLarge,
    /// The store cannot be read or written.
    Store,
    /// No daemon answers, or it is stopping.
    Unavailable,
}

impl Code {
    pub fn because(self, message: impl ToString) -> Refusal {
        Refusal { code: self, message: message.to_string(), hint: None }
    }
}

impl Refusal {
    pub fn hint(self, hint: impl ToString) -> Self {
        Self { hint: Some(hint.to_string()), ..self }
    }

    /// Its own hint, or else what usually helps with its kind.
    pub fn next_step(&self) -> &str {
        self.hint.as_deref().unwrap_or(match self.code {
            Code::BadInput | Code::BadScript | Code::BadConfig => "correct that, and try again",
            Code::NotFound => "`heeler runs`, `heeler ls --all` and `heeler asks` list the ids",
            Code::Ambiguous => "give more of the id",
            Code::WrongState => "`heeler show ID` tells how it stands now",
            Code::AlreadyDecided | Code::BindingMismatch => "`heeler asks` shows what is open",
            Code::Unauthenticated | Code::Forbidden => "the user can do this, in a terminal",
            Code::TooLarge => "split it, or make it smaller",
            Code::Unsupported | Code::Store | Code::Unavailable => {
                "`heeler doctor` checks the set-up"
            }
        })
    }

    /// The cause and the next step, where there is room for one text only.
    pub fn in_full(&self) -> String {
        match &self.hint {
            Some(hint) => format!("{}: {hint}", self.message),
            None => self.message.clone(),
        }
    }
}
