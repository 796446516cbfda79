//! Which attempts share a process.

use heeler_core::agent::{Attempt, FailureClass, Order, SessionEvent, Start};
use heeler_testkit::eventually;

use crate::rig::{Rig, is_running, owner, request, request_of};

const WHO: &str = "run echo $AGENT";

crate::tests! {
    fn an_attempt_runs_in_its_owners_environment_and_leaves_nothing() {
        let rig = Rig::new(false);
        let answer = rig.answer(1, "run echo $PWD ${CARGO_MANIFEST_DIR-unset}$HOME $AGENT");
        let (place, agent) = answer.rsplit_once(' ').unwrap();
        assert_eq!(place, format!("{} unset", rig.spec.directory.display()));
        rig.close(request(1));

        assert!(!is_running(agent.parse().unwrap()));
        assert!(rig.spools().is_empty());
        assert!(matches!(rig.events(request(1))[0], SessionEvent::Prompted { turn: 1, .. }));
        assert!(rig.reports(request(1)).is_sorted_by(|a, b| a.position < b.position));
    }

    fn a_process_is_shared_only_within_an_owner_and_never_by_one_that_must_be_alone() {
        let mut rig = Rig::new(true);
        let first = rig.answer(1, WHO);
        assert_eq!(rig.answer(2, WHO), first);
        [1, 2].map(request).into_iter().for_each(|attempt| rig.close(attempt));
        assert_eq!(rig.answer(3, WHO), first, "it stays warm");

        assert_ne!(rig.outcome(rig.open(request_of(2, 1), WHO)).unwrap(), first);
        rig.spec.alone = true;
        assert_ne!(rig.answer(4, WHO), first);
    }

    fn a_process_with_leftovers_takes_no_more_and_ends_with_its_last_attempt() {
        let rig = Rig::new(true);
        let sibling = rig.hold(request(1));
        let leftover = rig.answer(2, "run sleep 600 >/dev/null 2>&1 & echo $!").parse().unwrap();
        rig.close(request(2));
        assert_ne!(rig.answer(3, WHO), sibling.agent.to_string());

        rig.release();
        assert_eq!(rig.outcome(request(1)).unwrap(), "released");
        rig.close(request(1));
        assert!(sibling.is_gone() && !is_running(leftover));
    }

    fn a_siblings_running_command_is_no_leftover() {
        let rig = Rig::new(true);
        let sibling = rig.hold(request(1));
        rig.answer(2, WHO);
        rig.close(request(2));
        assert_eq!(rig.answer(3, WHO), sibling.agent.to_string());
    }

    fn a_process_with_a_large_spool_is_replaced() {
        let rig = Rig::new(true);
        let first = rig.answer(1, WHO);
        let filler = r#"{"jsonrpc":"2.0","method":"filler","params":"%01000000d"}\n"#;
        rig.answer(2, &format!("spill for n in $(seq 34); do printf '{filler}' 0; done"));
        assert_ne!(rig.answer(3, WHO), first);
    }

    fn a_warm_process_that_died_costs_the_next_attempt_nothing() {
        let rig = Rig::new(true);
        let first = rig.answer(1, WHO);
        rig.close(request(1));
        crate::rig::signal(first.parse().unwrap(), rustix::process::Signal::KILL);
        eventually("it is cleared away", || rig.spools().is_empty());
        assert_ne!(rig.answer(2, WHO), first);
    }

    fn an_idle_process_is_retired() {
        let rig = Rig::new(true);
        let warm = rig.answer(1, WHO).parse().unwrap();
        rig.close(request(1));
        assert!(is_running(warm));
        rig.skip(std::time::Duration::from_secs(20));
        eventually("it is retired", || !is_running(warm));
    }

    fn a_resume_waits_for_the_attempt_before_it_to_end() {
        let mut rig = Rig::new(false);
        let old = rig.hold(request(1));
        rig.pool.order(request(1), Order::Close);
        rig.spec.start = Start::Resume("session-0".into());
        let look = format!("run kill -0 {} || kill -0 {} || echo gone", old.agent, old.command);
        let next = rig.open(Attempt { number: 2, ..request(1) }, &look);
        assert_eq!(rig.outcome(next).unwrap(), "gone");
    }

    fn repeated_orders_do_nothing() {
        let rig = Rig::new(false);
        rig.open(request(1), WHO);
        rig.answer(1, WHO);
        rig.close(request(1));
        rig.open(request(1), WHO);
        rig.close(request(2));
        assert_eq!(rig.events(request(2)), [SessionEvent::Closed]);
        assert_eq!(rig.note("prompts").lines().count(), 1);
        assert!(rig.spools().is_empty());
    }

    fn what_cannot_be_launched_is_refused() {
        let mut rig = Rig::new(false);
        rig.spec.profile.tools = Some(vec!["Read".into()]);
        let refusal = rig.outcome(rig.open(request(1), WHO)).unwrap_err();
        assert_eq!(refusal.class, FailureClass::Refused);
        rig.close(request(1));
    }

    fn retiring_an_owner_spares_the_others() {
        let rig = Rig::new(true);
        let (mine, theirs) = (rig.hold(request(1)), rig.hold(request_of(2, 1)));
        rig.finish(rig.pool.retire(owner(1)));
        assert!(mine.is_gone() && is_running(theirs.command));
        assert_eq!(rig.outcome(request(1)).unwrap_err().class, FailureClass::Lost);
    }
}
