//! How a command ends when it does not succeed.

use std::io;
use std::process::ExitCode;

use heeler_core::refusal::{Code, Refusal};

use crate::ui::Ui;

pub type Result<T = (), E = CommandError> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum CommandError {
    Refused(Refusal),
    /// Standard output or standard error cannot be written.
    Output(io::Error),
    /// All has been said, and only the exit status is left.
    Exit(Exit),
}

#[derive(Debug, Clone, Copy)]
pub enum Exit {
    Failed = 1,
    BadUsage = 2,
    SomeRequestsFailed = 3,
    Paused = 4,
    /// As a shell reports an end by SIGINT.
    Interrupted = 130,
    /// As a shell reports an end by SIGPIPE.
    OutputClosed = 141,
}

impl CommandError {
    pub fn report(self, ui: &Ui) -> ExitCode {
        let exit = match self {
            Self::Exit(exit) => exit,
            Self::Output(error) if error.kind() == io::ErrorKind::BrokenPipe => Exit::OutputClosed,
            Self::Output(error) => {
                let refusal =
                    Code::Unavailable.because(format!("cannot write the output: {error}"));
                return Self::Refused(refusal.hint("check where it is sent")).report(ui);
            }
            Self::Refused(refusal) => {
                // With standard error gone too, the status is all that can be told.
                ui.refusal(&refusal).ok();
                refusal.code.into()
            }
        };
        ExitCode::from(exit as u8)
    }
}

impl From<Code> for Exit {
    fn from(code: Code) -> Self {
        match code {
            Code::BadInput
            | Code::BadScript
            | Code::BadConfig
            | Code::NotFound
            | Code::Ambiguous
            | Code::Unsupported
            | Code::TooLarge => Self::BadUsage,
            _ => Self::Failed,
        }
    }
}

impl From<Refusal> for CommandError {
    fn from(refusal: Refusal) -> Self {
        Self::Refused(refusal)
    }
}

impl From<Exit> for CommandError {
    fn from(exit: Exit) -> Self {
        Self::Exit(exit)
    }
}

/// For `map_err`: the system refused something that the command needs.
pub fn cannot(what: impl std::fmt::Display, hint: &str) -> impl FnOnce(io::Error) -> Refusal {
    move |error| Code::Unavailable.because(format!("cannot {what}: {error}")).hint(hint)
}
