//! The real agents under keepers. The sandbox also puts these tests into a pid namespace.

use heeler_agents::Caller;
use heeler_core::agent::{Attempt, Decision, Order, Permission, Protocol, SessionEvent, Start};
use heeler_testkit::{eventually, model_requests, sandboxed};

use crate::rig::{HELD, Rig, is_running, owner, request};

fn check(command: &[&str], protocol: Protocol) {
    sandboxed(|| {
        let mut rig = Rig::new(false);
        let mut environment: heeler_core::api::Environment = std::env::vars().collect();
        environment.insert("NOTES".into(), rig.notes.display().to_string());
        rig.home.save_environment(owner(1), &environment).unwrap();
        rig.spec.directory = std::env::current_dir().unwrap();
        rig.spec.agent.command = command.iter().map(ToString::to_string).collect();
        rig.spec.agent.protocol = protocol;

        serves_in_one_process(&rig);
        resumes_beside_the_warm_process(&mut rig);
        finishes_a_turn_across_a_crash(&mut rig);
    });
}

/// Allows whatever the agent asks for, until its turn is over or `is_enough`.
fn run(rig: &Rig, number: u32, prompt: &str, is_enough: impl Fn() -> bool) -> Attempt {
    let attempt = rig.open(request(number), prompt);
    let handle = |event| match event {
        SessionEvent::Permission(Permission { call, .. }) => {
            rig.pool.order(attempt, Order::Decide { call, decision: Decision::Allow });
            false
        }
        event => matches!(event, SessionEvent::TurnEnded { .. } | SessionEvent::Broke(_)),
    };
    eventually("it has run", || rig.events(attempt).into_iter().any(handle) || is_enough());
    attempt
}

fn serves_in_one_process(rig: &Rig) {
    let mut spools = Vec::new();
    for (number, command) in [(1, "touch made"), (2, "cat made"), (3, "true")] {
        let attempt = run(rig, number, &format!("MOCK_RUN {command}"), || false);
        assert_eq!(rig.outcome(attempt).unwrap(), "done");
        spools.push(rig.spools());
        rig.close(request(number));
    }
    spools.dedup();
    assert_eq!(spools.concat().len(), 1, "{spools:?}");
    assert!(rig.events(request(1)).contains(&SessionEvent::Wrote));
    assert!(!rig.events(request(3)).contains(&SessionEvent::Wrote));
}

fn resumes_beside_the_warm_process(rig: &mut Rig) {
    let vendor_id = rig.wait_for(request(3), |event| match event {
        SessionEvent::Opened { vendor_id, .. } => Some(vendor_id),
        _ => None,
    });
    let fresh = rig.spec.clone();
    (rig.spec.start, rig.spec.alone) = (Start::Resume(vendor_id), true);
    let attempt = rig.open(Attempt { number: 2, ..request(3) }, "MOCK_ECHO back");
    assert_eq!(rig.outcome(attempt).unwrap(), "back");
    rig.close(attempt);
    rig.spec = fresh;
}

fn finishes_a_turn_across_a_crash(rig: &mut Rig) {
    let script = format!("setsid sleep 600 >/dev/null 2>&1 & echo $! > $NOTES/pid; {HELD}");
    std::fs::write("hold.sh", script).unwrap();
    let prompt = "MOCK_RUN sh hold.sh";
    run(rig, 4, prompt, || !rig.note("pid").is_empty());
    let leftover = rig.pids("pid")[0];
    rig.crash();
    rig.restart();
    assert_eq!(rig.pool.caller(leftover), Caller::Agent(owner(1)));
    rig.release();
    assert_eq!(rig.answer(4, prompt), "done");
    rig.close(request(4));
    assert!(!is_running(leftover));

    let turns = model_requests().into_iter().filter(|it| !it.tools.is_empty());
    assert_eq!(turns.filter(|it| it.prompt.contains(prompt) && it.results.is_empty()).count(), 1);
}

crate::tests! {
    fn claude() {
        check(&["claude"], Protocol::Claude);
    }

    fn codex() {
        check(&["codex"], Protocol::Codex);
    }

    fn opencode() {
        check(&["opencode"], Protocol::Acp);
    }

    fn gemini() {
        check(&["gemini"], Protocol::Acp);
    }
}
