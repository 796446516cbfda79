use insta::assert_snapshot;

use super::*;
use crate::api::RunUpdate;
use crate::authority::Principal;
use crate::id::{RequestId, RunId, Stem};
use crate::json::Json;
use crate::run::{FailureLine, Line, LineKind, PhaseView, RunState, WorkingView};
use crate::script::Items;
use crate::text::{self, Secrets};
use crate::time::{Millis, Time};
use crate::usage::UsageView;

fn request(number: u32) -> RequestId {
    RequestId { run: RunId(Stem::new(0x1234_5678_9abc)), number }
}

fn working(label: &str, seconds: u64, idle: bool) -> WorkingView {
    let elapsed_ms = Millis(seconds * 1000);
    WorkingView {
        id: request(1),
        label: label.into(),
        elapsed_ms,
        idle,
        asking: false,
        runner: None,
    }
}

fn phase(title: &str, total: u32, answered: u32, failed: u32) -> PhaseView {
    let counts = Counts { total, answered, failed, ..Counts::default() };
    PhaseView { title: title.into(), reached: total > 0, counts }
}

fn review() -> RunView {
    RunView {
        id: request(0).run,
        name: "review".into(),
        state: RunState::Working,
        reason: None,
        paused_by: None,
        result: Json::null(),
        counts: Counts {
            total: 23,
            answered: 14,
            failed: 1,
            queued: 6,
            working: 2,
            ..Counts::default()
        },
        usage: UsageView { tokens: 48_300, cost_usd: Some(1.22.into()), estimated: false },
        agent: "claude".into(),
        directory: "/shop".into(),
        policy: Default::default(),
        caps: Default::default(),
        budget_share: Some(61),
        starter: Principal::User,
        conversation: None,
        started_at: Time(0),
        elapsed_ms: Millis(252_000),
        continues_at: None,
        stalled_ms: None,
        rested_at: None,
        max_agents: 1000,
        phase: Some("Verify".into()),
        phases: vec![phase("Plan", 3, 3, 0), phase("Verify", 20, 11, 1), phase("Report", 0, 0, 0)],
        items: Items { total: 20, done: 7, failed: 0, stage: None },
        working: vec![working("src/auth.rs", 181, true), working("src/db.rs", 48, false)],
        models: vec!["claude (opus)".into()],
        open_asks: 0,
        last_log: Some("3 findings so far".into()),
        apply: None,
        requests: None,
    }
}

fn look() -> Look<'static> {
    static NONE: std::sync::LazyLock<Secrets> = std::sync::LazyLock::new(Secrets::default);
    Look::new(&NONE)
}

fn failure(number: u32, phase: &str) -> FailureLine {
    FailureLine {
        request: request(number),
        label: "src/db.rs".into(),
        phase: Some(phase.into()),
        attempt: 1,
        attempts_allowed: 3,
        retry_at: Some(Time(8000)),
    }
}

fn failed(requests: usize, newest: FailureLine) -> Problem {
    Problem::Failed { requests, newest, cause: "the service is overloaded".into() }
}

fn update(run: RunView, failures: &[FailureLine]) -> RunUpdate {
    let line = |failure: &FailureLine| Line {
        at: Time(0),
        kind: LineKind::Failure(failure.clone()),
        text: "the service is overloaded".into(),
    };
    RunUpdate {
        run,
        lines: failures.iter().map(line).collect(),
        next: 0,
        asks: vec![],
        last: false,
    }
}

fn every_card(run: &RunView, look: &Look) -> Vec<Card> {
    let problems = [
        failed(1, failure(1, "Verify")),
        failed(4, FailureLine { retry_at: None, attempt: 3, ..failure(1, "Verify") }),
        Problem::Stalled(Millis(600_000)),
        Problem::Budget(80),
        Problem::Budget(100),
    ];
    let problems = problems.iter().map(|problem| Card::problem(problem, run, Time(0), look));
    let ended = RunView { state: RunState::Finished, ..run.clone() };
    [Card::heartbeat(run, look)]
        .into_iter()
        .chain(problems)
        .chain([Card::terminal(&ended, look)])
        .collect()
}

fn sheet(cards: &[Card]) -> String {
    cards.iter().map(|card| format!("[{:?}]\n{card}\n\n", card.tone)).collect()
}

#[test]
fn cards() {
    assert_snapshot!(sheet(&every_card(&review(), &look())));
}

#[test]
fn endings() {
    let clean = RunView {
        state: RunState::Finished,
        counts: Counts { total: 3, answered: 3, recovered: 1, ..Counts::default() },
        phase: Some("Plan".into()),
        phases: vec![phase("Plan", 3, 3, 0)],
        budget_share: None,
        last_log: None,
        ..review()
    };
    let denied = RunView { counts: Counts { denied: 2, ..clean.counts }, ..clean.clone() };
    let ended =
        |state, reason: &str| RunView { state, reason: Some(reason.into()), ..clean.clone() };
    let runs = [
        ended(RunState::Failed, "review.js:9:3: TypeError: not a function"),
        ended(RunState::Paused, "the cost cap is spent"),
        ended(RunState::Cancelled, "cancelled by the user"),
        denied,
        clean,
    ];
    assert_snapshot!(sheet(&runs.map(|run| Card::terminal(&run, &look()))));
}

#[test]
fn a_narrow_ascii_card_cuts_only_free_text() {
    let run = RunView {
        name: "review of the whole of the café".into(),
        items: Items { total: 2000, done: 700, failed: 3, stage: Some((2, 3)) },
        working: vec![working("src/services/認証/session.rs", 181, true)],
        counts: Counts { working: 1, ..review().counts },
        ..review()
    };
    assert_snapshot!(Card::heartbeat(&run, &Look { width: 28, ascii: true, ..look() }), @"
    > review of the who~ | 4m12s
    ` Verify (2/3)
      ` * src/serv~ 3m1s | !idle
      done 14 | queued 6
      fail 1
      items 700/2000 (3 failed)
      stage 2/3 | budget 61%
    > 3 findings so far
    ");
}

#[test]
fn free_text_stays_one_safe_line_within_the_width() {
    let secret = "hunter2-f8Kq1zLm0p";
    let secrets = Secrets::of(&[("API_TOKEN".into(), secret.into())].into());
    let hostile = format!("hunter2-\x1b[0mf8Kq1zLm0p\n\x1b[2J\u{202e}{}", "日本👩‍👩‍👧".repeat(30));
    let run = RunView {
        name: hostile.clone(),
        reason: Some(hostile.clone()),
        phase: Some(hostile.clone()),
        phases: vec![phase(&hostile, 2, 1, 0)],
        working: vec![working(&hostile, 200, true)],
        models: vec![hostile.clone()],
        last_log: Some(hostile),
        ..review()
    };
    for (width, ascii) in (32..60).flat_map(|width| [(width, false), (width, true)]) {
        for card in every_card(&run, &Look { width, ascii, secrets: &secrets }) {
            for line in card.body.iter().chain([&card.title]) {
                assert!(text::width(line) <= width && (line.is_ascii() || !ascii), "{line}");
                assert!(
                    !line.contains(['\n', '\x1b', '\u{202e}']) && !line.contains("hunt"),
                    "{line}"
                );
            }
        }
    }
}

#[test]
fn an_idle_request_displaces_the_youngest_active_one() {
    let working = ["a", "b", "c", "d", "e", "f"].map(|label| working(label, 200, label == "f"));
    let counts = Counts { working: 6, ..review().counts };
    let card = Card::heartbeat(&RunView { working: working.into(), counts, ..review() }, &look());
    let labels = card.body.iter().filter_map(|line| line.split_once("⟳ ")?.1.chars().next());
    assert_eq!(labels.collect::<String>(), "abcf");
}

#[test]
fn rehearsal_is_marked_on_every_card() {
    let run = RunView { agent: "rehearsal".into(), name: "n".repeat(99), ..review() };
    assert!(every_card(&run, &look()).iter().all(|card| card.title.contains("rehearsal")));
    assert!(progress_line(&run, &look()).contains("rehearsal"));
}

#[test]
fn a_heartbeat_is_due_on_a_change_a_step_of_time_or_after_75_seconds() {
    let mut feed = Feed::default();
    let mut due =
        |seconds: u64, run: RunView| feed.heartbeat_due(&run, Time(seconds * 1000), &look());
    let at = |seconds: u64| RunView { elapsed_ms: Millis(seconds * 1000), ..review() };
    assert!(due(0, at(0)));
    assert!(!due(29, at(29)));
    assert!(due(30, at(30)));
    assert!(due(31, RunView { phase: Some("Report".into()), ..at(31) }));
    assert!(due(32, at(32)));
    assert!(!due(106, at(32)));
    assert!(due(107, at(32)));
}

#[test]
fn later_failures_of_a_phase_are_gathered_and_none_is_dropped() {
    let mut feed = Feed::default();
    let mut shown = |seconds: u64, state, failures: &[FailureLine]| {
        feed.problems(&update(RunView { state, ..review() }, failures), Time(seconds * 1000))
    };
    let (on, [a, b, c, d]) = (RunState::Working, [1, 2, 3, 4].map(|it| failure(it, "Verify")));
    let other = failure(5, "Plan");
    assert_eq!(shown(0, on, &[a.clone(), b.clone()]), [failed(1, a)]);
    assert_eq!(shown(29, on, &[b, c.clone(), other.clone()]), [failed(1, other)]);
    assert_eq!(shown(30, on, &[]), [failed(2, c)]);
    assert_eq!(shown(31, on, std::slice::from_ref(&d)), []);
    assert_eq!(shown(32, RunState::Finished, &[]), [failed(1, d)]);
}

#[test]
fn a_stall_is_told_once_for_each_episode() {
    let mut feed = Feed::default();
    let told = [Some(600), Some(700), None, Some(601)].map(|stalled| {
        let run = RunView { stalled_ms: stalled.map(Millis), ..review() };
        feed.problems(&update(run, &[]), Time(0)).len()
    });
    assert_eq!(told, [1, 0, 0, 1]);
}
