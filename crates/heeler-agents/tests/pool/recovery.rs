//! A new pool takes over from one that is gone.

use std::fs;

use heeler_core::agent::{Decision, FailureClass, Order, SessionEvent};
use heeler_testkit::eventually;
use rustix::process::Signal;

use crate::bench::{Bench, is_running, request, signal};

/// Leaves a finished answer in the spool of a dead keeper, as a reboot may.
fn reboot_after_the_answer() -> Bench {
    let mut bench = Bench::new(false);
    let held = bench.hold(request(1));
    bench.crash();
    bench.release();
    bench.wait_for_spool("end_turn");
    signal(held.keeper, Signal::KILL);
    eventually("the agent dies with its keeper", || held.is_gone());
    bench
}

crate::tests! {
    fn a_turn_goes_on_and_its_reports_come_again_as_they_were() {
        let mut bench = Bench::new(true);
        bench.answer(1, "run true");
        bench.close(request(1));
        let held = bench.hold(request(2));
        let before = bench.reports(request(2));
        bench.crash();
        bench.release();
        bench.wait_for_spool(r#""text":"released""#);
        bench.restart();

        assert_eq!(bench.held, [request(2)]);
        assert_eq!(bench.reports(request(2))[..before.len()], before);
        assert_eq!(bench.outcome(request(2)).unwrap(), "released");
        assert_eq!(bench.events(request(1)), []);
        assert!(is_running(held.agent));
    }

    fn no_prompt_is_lost_or_sent_twice_whenever_the_pool_dies() {
        let mut bench = Bench::new(true);
        let order = |bench: &Bench, number| {
            bench.open(request(number), &format!("run echo {number}"));
        };
        for number in 0..24 {
            order(&bench, number);
            std::thread::sleep(std::time::Duration::from_micros(20 * u64::from(number).pow(2)));
            bench.crash();
            bench.restart();
            (0..=number).for_each(|again| order(&bench, again));
        }
        for number in 0..24 {
            assert_eq!(bench.outcome(request(number)).unwrap(), number.to_string());
        }
        assert_eq!(bench.note("prompts").lines().count(), 24);
    }

    fn a_permission_is_granted_after_a_crash() {
        let mut bench = Bench::new(false);
        bench.open(request(1), "ask echo allowed");
        let asked = |event| match event {
            SessionEvent::Permission(permission) => Some(permission.call),
            _ => None,
        };
        let call = bench.wait_for(request(1), asked);
        bench.crash();
        bench.restart();
        assert_eq!(bench.wait_for(request(1), asked), call);
        bench.pool.order(request(1), Order::Decide { call, decision: Decision::Allow });
        assert_eq!(bench.outcome(request(1)).unwrap(), "allowed");
    }

    fn the_spool_alone_gives_a_finished_answer() {
        let mut bench = reboot_after_the_answer();
        bench.restart();
        let last = bench.events(request(1)).pop().unwrap();
        assert!(matches!(last, SessionEvent::Broke(it) if it.class == FailureClass::Lost));
        assert_eq!(bench.outcome(request(1)).unwrap(), "released");
        assert_eq!(bench.spools().len(), 1);
        bench.close(request(1));
        assert!(bench.spools().is_empty());
    }

    fn a_cut_last_record_is_ignored() {
        let mut bench = reboot_after_the_answer();
        let spool = fs::File::options().write(true).open(&bench.spools()[0]).unwrap();
        spool.set_len(spool.metadata().unwrap().len() - 1).unwrap();
        bench.restart();
        assert_eq!(bench.outcome(request(1)).unwrap_err().class, FailureClass::Lost);
    }

    fn what_holds_no_attempt_is_cleared_away() {
        let mut bench = Bench::new(true);
        let warm = bench.answer(1, "run echo $AGENT").parse().unwrap();
        bench.close(request(1));
        bench.crash();
        fs::create_dir(bench.home.keepers().join("half-made")).unwrap();
        bench.restart();
        assert_eq!(bench.held, []);
        eventually("both are gone", || bench.spools().is_empty() && !is_running(warm));
    }
}
