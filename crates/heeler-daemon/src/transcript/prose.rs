//! Session events as a person reads them.

use std::path::PathBuf;

use heeler_core::agent::{Action, FailureClass, SessionEvent, TurnOutcome};
use heeler_core::attach::{Event, Outcome};
use heeler_core::session::Note;
use heeler_core::text::{self, Secrets, Sieve};

const COLUMNS: usize = 240;
/// How many lines are kept at each end of a tool's output, and of a diff or a command.
const OUTPUT_LINES: usize = 6;
const CHANGE_LINES: usize = 30;
/// How much of the streamed text tells whether an answer has been shown.
const RECENT: usize = 64;

/// Its text is plain and masked.
pub enum Piece {
    Streamed(String),
    /// Whole lines, which begin on a line of their own.
    Lines(String),
    Event(Event),
}

/// Writes for one attempt. The same events always leave it in the same state.
pub struct Prose {
    secrets: Secrets,
    sieve: Sieve,
    /// The end of what this turn has streamed, without white space.
    recent: String,
    /// The core may note the failure that the agent has just reported.
    last_error: Option<String>,
}

impl Prose {
    pub fn new(secrets: Secrets) -> Self {
        Self { secrets, sieve: Sieve::default(), recent: String::new(), last_error: None }
    }

    pub fn event(&mut self, event: &SessionEvent) -> Vec<Piece> {
        let pieces = match event {
            SessionEvent::Text(chunk) => return vec![self.stream(chunk)],
            SessionEvent::Prompted { turn, text } => {
                (self.recent, self.last_error) = Default::default();
                vec![Piece::Event(Event::TurnStarted { turn: *turn }), self.lines("> ", text)]
            }
            SessionEvent::ToolStarted { action, .. } => self.action(action),
            SessionEvent::ToolEnded { failed, exit, output, .. } => {
                let verdict = match exit {
                    Some(code) if *code != 0 => format!("exit {code}"),
                    _ if *failed => "failed".into(),
                    _ => String::new(),
                };
                vec![self.folded("  │ ", output, OUTPUT_LINES), self.lines("  ✗ ", &verdict)]
            }
            SessionEvent::Denied => vec![self.lines("· ", "a tool was refused")],
            SessionEvent::Retrying(failure) => vec![self.lines("· retrying: ", &failure.message)],
            SessionEvent::TurnEnded { turn, outcome } => self.turn_ended(*turn, outcome),
            // Where that is an error, the core notes it.
            SessionEvent::Broke(it) if it.class == FailureClass::Quit => Vec::new(),
            SessionEvent::Broke(failure) => self.error(&failure.message),
            SessionEvent::Closed => vec![Piece::Event(Event::TransportClosed)],
            SessionEvent::Opened { .. }
            | SessionEvent::Thought(_)
            | SessionEvent::Wrote
            | SessionEvent::Usage(_)
            | SessionEvent::Permission(_)
            | SessionEvent::Questions { .. }
            | SessionEvent::Withdrawn { .. } => return Vec::new(),
        };
        std::iter::once(Piece::Streamed(self.sieve.finish(&self.secrets))).chain(pieces).collect()
    }

    pub fn note(&mut self, note: &Note) -> Vec<Piece> {
        match note {
            Note::Accepted => vec![Piece::Event(Event::Accepted)],
            Note::Idle => vec![Piece::Event(Event::Idle)],
            Note::Error(message) => self.error(message),
            Note::Sighted(event) => self.event(event),
            Note::Said(line) => vec![self.folded("· ", line, CHANGE_LINES)],
        }
    }

    fn stream(&mut self, chunk: &str) -> Piece {
        self.recent = ending(&(std::mem::take(&mut self.recent) + chunk));
        Piece::Streamed(self.sieve.pass(chunk, &self.secrets))
    }

    fn action(&self, action: &Action) -> Vec<Piece> {
        let title = |verb: &str, paths: &[PathBuf]| {
            let paths: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
            self.folded("• ", &format!("{verb} {}", paths.join(", ")), 1)
        };
        match action {
            Action::Command(command) => {
                vec![self.folded("$ ", &text::visible(&self.secrets.mask(command)), CHANGE_LINES)]
            }
            Action::Edit { paths, diff } => {
                vec![title("Edit", paths), self.folded("  ", diff, CHANGE_LINES)]
            }
            Action::Read { paths } => vec![title("Read", paths)],
            Action::Other(summary) => vec![self.folded("• ", summary, 1)],
        }
    }

    fn turn_ended(&mut self, turn: u32, outcome: &TurnOutcome) -> Vec<Piece> {
        let (mut pieces, outcome) = match outcome {
            TurnOutcome::Said(answer) => {
                let streamed = self.recent.ends_with(&ending(answer));
                (vec![self.lines("", if streamed { "" } else { answer })], Outcome::Answered)
            }
            TurnOutcome::Interrupted => {
                (vec![self.lines("· ", "interrupted")], Outcome::Interrupted)
            }
            TurnOutcome::Failed(failure) => (self.error(&failure.message), Outcome::Failed),
        };
        pieces.push(Piece::Event(Event::TurnEnded { turn, outcome }));
        pieces
    }

    fn error(&mut self, message: &str) -> Vec<Piece> {
        if self.last_error.replace(message.into()).as_deref() == Some(message) {
            return Vec::new();
        }
        let short = text::cut(&text::flatten(&self.safe(message)), 4 * COLUMNS);
        vec![
            self.folded("✗ ", message, CHANGE_LINES),
            Piece::Event(Event::Error { message: short }),
        ]
    }

    fn safe(&self, raw: &str) -> String {
        self.secrets.mask(&text::plain(raw))
    }

    fn lines(&self, margin: &str, raw: &str) -> Piece {
        in_margin(margin, self.safe(raw).trim_end().lines())
    }

    /// Without its middle, if it has many more than twice `kept` lines.
    fn folded(&self, margin: &str, raw: &str, kept: usize) -> Piece {
        let safe = self.safe(raw);
        let count = safe.trim_end().lines().count();
        let middle = if count > 2 * kept + 1 { kept..count - kept } else { 0..0 };
        let shown = safe.trim_end().lines().enumerate().filter_map(|(number, line)| {
            if middle.contains(&number) {
                (number == middle.start).then(|| format!("… {} more lines", middle.len()))
            } else {
                Some(text::cut(line, COLUMNS))
            }
        });
        in_margin(margin, shown)
    }
}

fn in_margin(margin: &str, lines: impl Iterator<Item = impl AsRef<str>>) -> Piece {
    Piece::Lines(lines.map(|line| format!("{margin}{}\n", line.as_ref())).collect())
}

fn ending(text: &str) -> String {
    let last: Vec<char> =
        text.chars().rev().filter(|it| !it.is_whitespace()).take(RECENT).collect();
    last.into_iter().rev().collect()
}
