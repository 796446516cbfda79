//! Agents that misbehave, and a disk that fills.

use std::fs;
use std::time::Duration;

use heeler_core::agent::FailureClass;
use heeler_testkit::eventually;
use rustix::process::{Resource, Rlimit, Signal, prlimit};

use crate::rig::{HELD, Rig, pid, request, signal};

#[track_caller]
fn assert_fails(rig: &Rig, prompt: &str, class: FailureClass, words: &[&str]) {
    let failure = rig.outcome(rig.open(request(1), prompt)).unwrap_err();
    assert_eq!(failure.class, class, "{failure:?}");
    assert!(words.iter().all(|it| failure.message.contains(it)), "{failure:?}");
    rig.close(request(1));
    assert!(rig.spools().is_empty());
}

crate::tests! {
    fn a_program_that_cannot_start_is_named() {
        let mut rig = Rig::new(false);
        rig.spec.agent.command = vec!["/no/such/agent".into()];
        assert_fails(&rig, "hello", FailureClass::Crashed, &["/no/such/agent", "No such file"]);
    }

    fn an_early_death_gives_status_junk_and_the_end_of_stderr() {
        let script = "seq 100000 >&2; echo not logged in >&2; printf 'usage: agent'; exit 3";
        let words = ["exit status: 3", "not logged in", "usage: agent"];
        assert_fails(&Rig::with_script(script), "hello", FailureClass::Crashed, &words);
    }

    fn an_agent_that_never_answers_is_given_up_and_quoted() {
        let rig = Rig::with_script("echo waiting for a browser >&2; echo welcome | tr a-z A-Z; sleep 600");
        rig.open(request(1), "hello");
        rig.wait_for(request(1), Some);
        rig.wait_for_spool("WELCOME");
        rig.skip(Duration::from_secs(45));
        let words = ["did not answer", "waiting for a browser", "WELCOME"];
        assert_fails(&rig, "hello", FailureClass::Crashed, &words);
    }

    fn a_few_lines_of_junk_do_no_harm() {
        assert_eq!(Rig::new(false).answer(1, r"spill printf 'warning\n\377\n\n'"), "done");
    }

    fn endless_junk_fails_the_attempt() {
        assert_fails(&Rig::with_script("yes nonsense"), "hello", FailureClass::Permanent, &["nonsense"]);
    }

    fn an_endless_line_fails_the_attempt() {
        assert_fails(&Rig::new(false), "spill cat /dev/zero", FailureClass::Permanent, &["64 MiB"]);
    }

    fn a_large_answer_arrives_whole() {
        assert_eq!(Rig::new(false).answer(1, "run printf %05000000d 0").len(), 5_000_000);
    }

    fn an_agent_that_does_not_read_blocks_nobody() {
        let rig = Rig::new(true);
        let held = rig.hold(request(1));
        rig.pool.order(request(2), heeler_core::agent::Order::Open(rig.spec.clone().into()));
        rig.wait_for(request(2), Some);
        signal(held.agent, Signal::STOP);
        rig.open(request(2), &"x".repeat(2 << 20));
        rig.close(request(2));
        rig.close(request(1));
        assert!(held.is_gone());
    }

    fn the_death_of_a_shared_process_is_nobodys_fault() {
        let rig = Rig::new(true);
        rig.hold(request(1));
        rig.open(request(2), "run kill -9 $AGENT");
        for attempt in [1, 2].map(request) {
            assert_eq!(rig.outcome(attempt).unwrap_err().class, FailureClass::SharedCrash);
        }
    }

    fn a_warm_process_that_dies_before_it_takes_an_attempt_is_not_its_fault() {
        let rig = Rig::new(true);
        let warm = rig.answer(1, "run echo $AGENT").parse().unwrap();
        rig.close(request(1));
        signal(warm, Signal::STOP);
        rig.wait_for(rig.open(request(2), "run true"), Some);
        signal(warm, Signal::KILL);
        assert_eq!(rig.outcome(request(2)).unwrap_err().class, FailureClass::SharedCrash);
    }

    fn a_keeper_waits_for_room_and_tears_no_record() {
        let rig = Rig::new(false);
        rig.open(request(1), &format!("run echo $KEEPER > $NOTES/pid; {HELD}; seq 100000"));
        let keeper = Some(pid(rig.pids("pid")[0]));
        let size = || fs::metadata(&rig.spools()[0]).unwrap().len();
        let room = size() + 5000;
        let old = prlimit(keeper, Resource::Fsize, Rlimit { current: Some(room), maximum: None });
        rig.release();
        eventually("the spool is full", || size() == room);
        prlimit(keeper, Resource::Fsize, old.unwrap()).unwrap();
        assert_eq!(rig.outcome(request(1)).unwrap().lines().count(), 100_000);
    }
}
