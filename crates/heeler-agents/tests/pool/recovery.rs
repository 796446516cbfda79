//! A new pool takes over from one that is gone.

use std::fs;

use heeler_core::agent::{Decision, FailureClass, Order, SessionEvent};
use heeler_testkit::eventually;
use rustix::process::Signal;

use crate::rig::{Rig, is_running, request, signal};

/// Leaves a finished answer in the spool of a dead keeper, as a reboot may.
fn reboot_after_the_answer() -> Rig {
    let mut rig = Rig::new(false);
    let held = rig.hold(request(1));
    rig.crash();
    rig.release();
    rig.wait_for_spool("end_turn");
    signal(held.keeper, Signal::KILL);
    eventually("the agent dies with its keeper", || held.is_gone());
    rig
}

crate::tests! {
    fn a_turn_goes_on_and_its_reports_come_again_as_they_were() {
        let mut rig = Rig::new(true);
        rig.answer(1, "run true");
        rig.close(request(1));
        let held = rig.hold(request(2));
        let before = rig.reports(request(2));
        rig.crash();
        rig.release();
        rig.wait_for_spool(r#""text":"released""#);
        rig.restart();

        assert_eq!(rig.held, [request(2)]);
        assert_eq!(rig.reports(request(2))[..before.len()], before);
        assert_eq!(rig.outcome(request(2)).unwrap(), "released");
        assert_eq!(rig.events(request(1)), []);
        assert!(is_running(held.agent));
    }

    fn no_prompt_is_lost_or_sent_twice_whenever_the_pool_dies() {
        let mut rig = Rig::new(true);
        let order = |rig: &Rig, number| {
            rig.open(request(number), &format!("run echo {number}"));
        };
        for number in 0..24 {
            order(&rig, number);
            std::thread::sleep(std::time::Duration::from_micros(20 * u64::from(number).pow(2)));
            rig.crash();
            rig.restart();
            (0..=number).for_each(|again| order(&rig, again));
        }
        for number in 0..24 {
            assert_eq!(rig.outcome(request(number)).unwrap(), number.to_string());
        }
        assert_eq!(rig.note("prompts").lines().count(), 24);
    }

    fn a_permission_is_granted_after_a_crash() {
        let mut rig = Rig::new(false);
        rig.open(request(1), "ask echo allowed");
        let asked = |event| match event {
            SessionEvent::Permission(permission) => Some(permission.call),
            _ => None,
        };
        let call = rig.wait_for(request(1), asked);
        rig.crash();
        rig.restart();
        assert_eq!(rig.wait_for(request(1), asked), call);
        rig.pool.order(request(1), Order::Decide { call, decision: Decision::Allow });
        assert_eq!(rig.outcome(request(1)).unwrap(), "allowed");
    }

    fn the_spool_alone_gives_a_finished_answer() {
        let mut rig = reboot_after_the_answer();
        rig.restart();
        let last = rig.events(request(1)).pop().unwrap();
        assert!(matches!(last, SessionEvent::Broke(it) if it.class == FailureClass::Lost));
        assert_eq!(rig.outcome(request(1)).unwrap(), "released");
        assert_eq!(rig.spools().len(), 1);
        rig.close(request(1));
        assert!(rig.spools().is_empty());
    }

    fn a_cut_last_record_is_ignored() {
        let mut rig = reboot_after_the_answer();
        let spool = fs::File::options().write(true).open(&rig.spools()[0]).unwrap();
        spool.set_len(spool.metadata().unwrap().len() - 1).unwrap();
        rig.restart();
        assert_eq!(rig.outcome(request(1)).unwrap_err().class, FailureClass::Lost);
    }

    fn what_holds_no_attempt_is_cleared_away() {
        let mut rig = Rig::new(true);
        let warm = rig.answer(1, "run echo $AGENT").parse().unwrap();
        rig.close(request(1));
        rig.crash();
        fs::create_dir(rig.home.keepers().join("half-made")).unwrap();
        rig.restart();
        assert_eq!(rig.held, []);
        eventually("both are gone", || rig.spools().is_empty() && !is_running(warm));
    }
}
