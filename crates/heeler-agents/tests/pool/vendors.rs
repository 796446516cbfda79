//! The real agents under keepers. The sandbox also puts these tests into a pid namespace.

use heeler_agents::Caller;
use heeler_core::agent::{Attempt, Decision, Order, Permission, Protocol, SessionEvent, Start};
use heeler_testkit::{eventually, model_requests, sandboxed};

use crate::bench::{Bench, HELD, is_running, owner, request};

fn check(command: &[&str], protocol: Protocol) {
    sandboxed(|| {
        let mut bench = Bench::new(false);
        let mut environment: heeler_core::api::Environment = std::env::vars().collect();
        environment.insert("NOTES".into(), bench.notes.display().to_string());
        bench.home.save_environment(owner(1), &environment).unwrap();
        bench.spec.directory = std::env::current_dir().unwrap();
        bench.spec.agent.command = command.iter().map(ToString::to_string).collect();
        bench.spec.agent.protocol = protocol;

        serves_in_one_process(&bench);
        resumes_beside_the_warm_process(&mut bench);
        finishes_a_turn_across_a_crash(&mut bench);
    });
}

/// Allows whatever the agent asks for, until its turn is over or `is_enough`.
fn run(bench: &Bench, number: u32, prompt: &str, is_enough: impl Fn() -> bool) -> Attempt {
    let attempt = bench.open(request(number), prompt);
    let handle = |event| match event {
        SessionEvent::Permission(Permission { call, .. }) => {
            bench.pool.order(attempt, Order::Decide { call, decision: Decision::Allow });
            false
        }
        event => matches!(event, SessionEvent::TurnEnded { .. } | SessionEvent::Broke(_)),
    };
    eventually("it has run", || bench.events(attempt).into_iter().any(handle) || is_enough());
    attempt
}

fn serves_in_one_process(bench: &Bench) {
    let mut spools = Vec::new();
    for (number, command) in [(1, "touch made"), (2, "cat made"), (3, "true")] {
        let attempt = run(bench, number, &format!("MOCK_RUN {command}"), || false);
        assert_eq!(bench.outcome(attempt).unwrap(), "done");
        spools.push(bench.spools());
        bench.close(request(number));
    }
    spools.dedup();
    assert_eq!(spools.concat().len(), 1, "{spools:?}");
    assert!(bench.events(request(1)).contains(&SessionEvent::Wrote));
    assert!(!bench.events(request(3)).contains(&SessionEvent::Wrote));
}

fn resumes_beside_the_warm_process(bench: &mut Bench) {
    let vendor_id = bench.wait_for(request(3), |event| match event {
        SessionEvent::Opened { vendor_id, .. } => Some(vendor_id),
        _ => None,
    });
    let fresh = bench.spec.clone();
    (bench.spec.start, bench.spec.alone) = (Start::Resume(vendor_id), true);
    let attempt = bench.open(Attempt { number: 2, ..request(3) }, "MOCK_ECHO back");
    assert_eq!(bench.outcome(attempt).unwrap(), "back");
    bench.close(attempt);
    bench.spec = fresh;
}

fn finishes_a_turn_across_a_crash(bench: &mut Bench) {
    let script = format!("setsid sleep 600 >/dev/null 2>&1 & echo $! > $NOTES/pid; {HELD}");
    std::fs::write("hold.sh", script).unwrap();
    let prompt = "MOCK_RUN sh hold.sh";
    run(bench, 4, prompt, || !bench.note("pid").is_empty());
    let leftover = bench.pids("pid")[0];
    bench.crash();
    bench.restart();
    assert_eq!(bench.pool.caller(leftover), Caller::Agent(owner(1)));
    bench.release();
    assert_eq!(bench.answer(4, prompt), "done");
    bench.close(request(4));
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
