//! A run as a model reads it: short, bounded, and with the next step.

use heeler_core::api::{RunLog, RunUpdate};
use heeler_core::apply::ApplyState;
use heeler_core::id::RunId;
use heeler_core::refusal::{Code, Refusal};
use heeler_core::run::{Counts, Line, LineKind, RunState, RunView};
use heeler_core::text;
use heeler_core::usage::UsageView;
use serde::Serialize;

use crate::client::Client;
use crate::ui::{self, json_text};

/// Well below the size at which agents cut a tool's reply short.
const PAGE_BYTES: usize = 8_000;
const WIDER: &str = " A permission was refused. If the work needs it, give start_run `permissions`, \
                     such as `edit`, and `allow` with its commands; the user is then asked.";
const MOST_LISTED: usize = 5;
const LINE_COLUMNS: usize = 500;

#[derive(Serialize)]
struct Status {
    run: RunId,
    state: RunState,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    next: String,
    agent: String,
    permissions: String,
    counts: Counts,
    usage: UsageView,
    #[serde(skip_serializing_if = "Option::is_none")]
    phase: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    last_log: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    asks: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    problems: Vec<String>,
    #[serde(flatten)]
    page: Option<Page>,
}

/// A part of a result's text. Offsets count bytes.
#[derive(Serialize)]
pub struct Page {
    result: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_offset: Option<usize>,
    result_bytes: usize,
}

pub async fn status(client: &Client, update: RunUpdate) -> Result<String, Refusal> {
    let RunUpdate { run, asks, .. } = update;
    let mut lines = Vec::new();
    if run.state.is_at_rest() && run.counts.failed + run.counts.dropped > 0 {
        lines = client.insist(&RunLog { id: run.id.to_string() }).await?;
    }
    let short = |line: String| text::cut(&text::flatten(&line), LINE_COLUMNS);
    let problems = lines.iter().filter(|line| is_problem(line)).map(ui::line_text);
    let asks = asks.iter().map(|ask| format!("{}: {}", ask.id, ask.title));
    let page = Page::of(&run, 0).ok();
    Ok(json_text(&Status {
        next: next_step(&run, page.as_ref()),
        permissions: run.policy.to_string(),
        agent: ui::agent_of(&run),
        run: run.id,
        state: run.state,
        reason: run.reason.map(short),
        counts: run.counts,
        usage: run.usage,
        phase: run.phase.map(short),
        last_log: run.last_log.map(short),
        asks: asks.take(MOST_LISTED).collect(),
        problems: problems.take(MOST_LISTED).map(short).collect(),
        page,
    }))
}

fn is_problem(line: &Line) -> bool {
    match &line.kind {
        LineKind::Failure(failure) => failure.retry_at.is_none(),
        kind => *kind == LineKind::Dropped,
    }
}

fn next_step(run: &RunView, page: Option<&Page>) -> String {
    let state = match run.state {
        RunState::Finished if page.is_some_and(|page| page.next_offset.is_some()) => {
            "The result goes on: call read_result with next_offset.".into()
        }
        RunState::Finished => "The run is over, and this is its whole result.".into(),
        RunState::Failed => "Correct the cause, and call start_run again.".into(),
        RunState::Cancelled => "The run is over, with no result.".into(),
        RunState::Paused => format!("Tell the user why; they can `heeler resume {}`.", run.id),
        RunState::Working | RunState::Waiting | RunState::Running => "Call wait_run.".into(),
    };
    let is_unapplied = run.apply.as_ref().is_some_and(|it| it.state != ApplyState::Applied);
    let ask = if is_unapplied {
        format!(
            "Its changes are not in the files yet: the user reviews and applies them with `heeler diff {}`. ",
            run.id
        )
    } else if run.open_asks > 0 {
        "Tell the user that `heeler asks` has a decision for them. ".into()
    } else {
        String::new()
    };
    let wider = if run.counts.denied > 0 && run.state.is_at_rest() { WIDER } else { "" };
    format!("{ask}{state}{wider}")
}

impl Page {
    pub fn of(run: &RunView, offset: usize) -> Result<Self, Refusal> {
        if run.state != RunState::Finished {
            let state = ui::word(&run.state);
            let refusal = Code::WrongState.because(format!("run {} has no result", run.id));
            return Err(refusal.hint(format!("it is {state}; wait_run tells more")));
        }
        // A string is given as its text, and anything else as JSON.
        let json = run.result.text();
        let whole: String = serde_json::from_str(json).unwrap_or_else(|_| json.into());
        let rest = whole.get(offset..).ok_or_else(|| {
            Code::BadInput
                .because(format!("no page of these {} bytes begins at {offset}", whole.len()))
                .hint("give 0, or the `next_offset` of the last page")
        })?;
        let end = rest.floor_char_boundary(PAGE_BYTES);
        Ok(Self {
            result: rest[..end].into(),
            next_offset: (end < rest.len()).then_some(offset + end),
            result_bytes: whole.len(),
        })
    }
}
