//! Each adapter on damaged recordings of its agent.

use std::collections::BTreeSet;
use std::sync::Arc;

use heeler_agents::adapter::{self, Launch, Outbox, Surroundings};
use heeler_core::agent::*;
use heeler_core::authority::Mode;
use heeler_core::id::{SessionId, Stem};
use heeler_core::time::Time;
use heeler_testkit::fuzz;

use crate::driver::spec;

/// Each sample is what its agent printed for these, with all that it asked for allowed.
const PROMPTS: [&str; 4] = ["MOCK_FAIL", "MOCK_EDIT", "MOCK_ASK", "MOCK_QUOTA"];

/// Gives the orders that the core would give, and ends with `Close`.
fn play(launch: &Launch, spec: &Spec, stream: &str) -> (Vec<String>, Vec<SessionEvent>) {
    let attempt = Attempt { session: SessionId::Background(Stem::new(0)), number: 1 };
    let (mut adapter, mut out) = (adapter::adapter(launch), Outbox::default());
    let mut prompts = (1..).zip(PROMPTS).map(|(turn, it)| Order::Prompt { turn, text: it.into() });
    for order in [Order::Open(Arc::new(spec.clone()))].into_iter().chain(prompts.next()) {
        adapter.handle_order(attempt, &order, &mut out);
    }
    let mut seen = 0;
    'stream: for line in stream.lines() {
        adapter.handle_line(line, Time(1000), &mut out).ok();
        while let Some((_, event)) = out.events.get(seen).cloned() {
            seen += 1;
            let order = match event {
                SessionEvent::Permission(Permission { call, .. }) => {
                    Some(Order::Decide { call, decision: Decision::Allow })
                }
                SessionEvent::Questions { call, .. } => {
                    Some(Order::Decide { call, decision: Decision::Answers(vec!["red".into()]) })
                }
                SessionEvent::TurnEnded { .. } => prompts.next(),
                SessionEvent::Broke(_) => break 'stream,
                _ => None,
            };
            order.iter().for_each(|order| adapter.handle_order(attempt, order, &mut out));
        }
    }
    adapter.handle_order(attempt, &Order::Close, &mut out);
    (out.lines, out.events.into_iter().map(|(_, event)| event).collect())
}

/// Checks what the core relies on, and gives the number of turns that ended.
fn check(events: &[SessionEvent]) -> u32 {
    let (mut turns, mut tokens, mut asked) = (0, 0, BTreeSet::new());
    for (at, event) in events.iter().enumerate() {
        match event {
            SessionEvent::TurnEnded { turn, .. } => {
                turns += 1;
                assert_eq!(*turn, turns, "turns end once each, in order");
            }
            SessionEvent::Usage(usage) => {
                assert!(usage.tokens() >= tokens, "a total never falls");
                tokens = usage.tokens();
            }
            SessionEvent::Permission(Permission { call, .. })
            | SessionEvent::Questions { call, .. } => {
                assert!(asked.insert(call), "the core would not answer {call:?} again");
            }
            SessionEvent::Closed => assert_eq!(at + 1, events.len(), "nothing follows `Closed`"),
            _ => {}
        }
    }
    turns
}

fn keeps_its_contract(agent: &str, sample: &str) {
    let spec = Spec { directory: "/tmp/shop".into(), ..spec(agent, Mode::Ask) };
    let around = Surroundings { environment: &Default::default(), private: &[] };
    let launch = adapter::launch(&spec, &around).unwrap();
    assert_eq!(check(&play(&launch, &spec, sample).1), 4, "the sample fits the adapter");
    fuzz(150, |mutator| {
        let stream = mutator.text(&[sample]);
        let played = play(&launch, &spec, &stream);
        check(&played.1);
        assert_eq!(play(&launch, &spec, &stream), played, "a replay gives the same");
    });
}

#[test]
fn claude() {
    keeps_its_contract("claude", include_str!("samples/claude.jsonl"));
}

#[test]
fn codex() {
    keeps_its_contract("codex", include_str!("samples/codex.jsonl"));
}

#[test]
fn gemini() {
    keeps_its_contract("gemini", include_str!("samples/gemini.jsonl"));
}

#[test]
fn opencode() {
    keeps_its_contract("opencode", include_str!("samples/opencode.jsonl"));
}
