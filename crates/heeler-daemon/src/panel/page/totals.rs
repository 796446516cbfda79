//! A run in sum, as its card and its own page show it.

use heeler_core::api::{CancelRun, ContinueRun, Limits, PauseRun};
use heeler_core::authority::Conversation;
use heeler_core::id::RunId;
use heeler_core::run::{RunState, RunView};
use heeler_core::time::Time;
use heeler_core::usage::{Caps, Usd};
use heeler_core::{card, text};
use maud::{Markup, html};

use crate::engine::now;
use crate::panel::widget::{self, Action};

fn state_name(run: &RunView) -> &'static str {
    match run.state {
        RunState::Working => "Working",
        RunState::Waiting => "Waiting",
        RunState::Running => "Running",
        RunState::Paused => "Paused",
        RunState::Finished => "Finished",
        RunState::Failed => "Failed",
        RunState::Cancelled => "Cancelled",
    }
}

pub fn state(run: &RunView) -> Markup {
    html! {
        (widget::state(state_name(run)))
        @if run.open_asks > 0 { span.tag.urgent { "needs you" } }
        @if run.stalled_ms.is_some() { span.tag.urgent { "stalled" } }
        @if card::is_rehearsal(run) { span.tag { "rehearsal" } }
    }
}

pub fn facts(run: &RunView) -> Markup {
    // In whole seconds, so that it is the same from one drawing to the next.
    let start = Time(now().0.saturating_sub(run.elapsed_ms.0) / 1000 * 1000);
    html! {
        span { @if run.state.is_at_rest() { (run.elapsed_ms) } @else { (widget::since(start)) } }
        span { (run.agent) }
        @match &run.conversation {
            Some(Conversation { agent, id: Some(id) }) => span {
                "by " a href={ "/conversations/" (hex::encode(id)) } { (agent) ", in " (text::cut(id, 9)) }
            },
            Some(Conversation { agent, id: None }) => span { "by " (agent) },
            None => (widget::starter(run.starter)),
        }
        span { (widget::ago(run.started_at)) }
        (widget::spending(&run.usage))
    }
}

pub fn progress(run: &RunView) -> Markup {
    let counts = &run.counts;
    html! {
        label.meter data-state=(state_name(run)) {
            span {
                (counts.answered) " of " (counts.total) " answered"
                @if counts.failed > 0 { span.bad { " · " (counts.failed) " failed" } }
                @if counts.dropped > 0 { span.bad { " · " (counts.dropped) " dropped" } }
            }
            progress value=(counts.answered) max=(counts.total.max(1)) {}
        }
    }
}

pub fn spend(run: &RunView) -> Markup {
    let caps =
        [run.caps.cost.map(|it| it.to_string()), run.caps.tokens.map(|it| format!("{it} tokens"))];
    let caps = caps.into_iter().flatten().collect::<Vec<_>>().join(" or ");
    html! {
        @if let Some(share) = run.budget_share {
            label.meter data-state=(match share { 100.. => "Failed", 80.. => "Paused", _ => "Running" }) {
                span { (share) "% of the cap of " (caps) }
                progress value=(share) max="100" {}
            }
        }
    }
}

pub fn phases(run: &RunView) -> Markup {
    html! {
        p.phases {
            @for (index, phase) in run.phases.iter().enumerate() {
                @let is_current = !run.state.is_at_rest() && run.phase.as_ref() == Some(&phase.title);
                @if index > 0 { " · " }
                span.current[is_current] {
                    @if is_current { "▸" }
                    (phase.title) " " (phase.counts.answered) "/" (phase.counts.total)
                }
            }
        }
    }
}

pub fn reason(run: &RunView) -> Markup {
    html! { @if let Some(reason) = &run.reason { p.reason data-state=(state_name(run)) { (reason) } } }
}

pub fn actions(run: &RunView) -> Markup {
    let id = || run.id.to_string();
    html! {
        @if !run.state.is_at_rest() {
            (Action::new("Pause", &PauseRun { id: id() }))
        } @else if run.state != RunState::Finished || run.counts.failed > 0 {
            (Action::new("Resume", &ContinueRun { id: id(), limits: Limits::default() }))
        }
        @if !is_over(run) { (cancel(run.id)) }
    }
}

pub fn cancel(run: RunId) -> Action {
    Action::new("Cancel", &CancelRun { id: run.to_string() })
        .asking("Cancel this run, and end its agents?")
}

/// Once most of a cap is spent. It offers twice each cap.
pub fn raise_cap(run: &RunView) -> Markup {
    let caps = Caps {
        cost: run.caps.cost.map(|Usd(cap)| Usd(cap.saturating_mul(2))),
        tokens: run.caps.tokens.map(|cap| cap.saturating_mul(2)),
        time: None,
    };
    let call = ContinueRun { id: run.id.to_string(), limits: Limits { caps, ..Limits::default() } };
    html! {
        @if run.budget_share >= Some(80) && !is_over(run) {
            (Action::new("Raise the cap", &call).primary().with(limit_fields(&call.limits)))
        }
    }
}

/// One for each limit that is set.
pub fn limit_fields(limits: &Limits) -> Markup {
    let fields = [
        ("Dollars", "limits.caps.cost", limits.caps.cost.map(f64::from)),
        ("Tokens", "limits.caps.tokens", limits.caps.tokens.map(|it| it as f64)),
        ("Requests", "limits.max_agents", limits.max_agents.map(f64::from)),
    ];
    html! {
        @for (label, name, value) in fields {
            @if let Some(value) = value {
                label { (label) input type="number" name=(name) value=(value) min="0" step="any" required; }
            }
        }
    }
}

fn is_over(run: &RunView) -> bool {
    run.state.is_at_rest() && run.state != RunState::Paused
}
