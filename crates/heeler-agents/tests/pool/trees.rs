//! No process outlives its attempt.

use std::fs;

use heeler_core::agent::FailureClass;
use heeler_testkit::eventually;
use rustix::process::Signal;

use crate::rig::{Rig, is_running, request, signal};

/// Leaves a detached grandchild with no environment that ignores a polite signal.
pub const DETACH: &str =
    r#"run setsid env -i sh -c 'trap "" TERM; exec sleep 600' >/dev/null 2>&1 & echo $!"#;

crate::tests! {
    fn closing_ends_a_detached_grandchild() {
        let rig = Rig::new(true);
        let grandchild = rig.answer(1, DETACH).parse().unwrap();
        assert!(is_running(grandchild));
        rig.close(request(1));
        assert!(!is_running(grandchild));
    }

    fn closing_ends_a_process_that_forks_to_stay_ahead() {
        let rig = Rig::new(false);
        fs::write(rig.notes.join("hop"), r#"trap "" TERM; sh $NOTES/hop &"#).unwrap();
        let pipe = rig.notes.join("pipe");
        rig.open(request(1), "run cd $NOTES; mkfifo pipe; sh hop 3>pipe >/dev/null 2>&1");
        eventually("the pipe is made", || pipe.exists());
        let mut pipe = fs::File::open(pipe).unwrap();
        rustix::io::ioctl_fionbio(&pipe, true).unwrap();
        let mut has_writer = || std::io::Read::read(&mut pipe, &mut [0]).is_err();
        rig.outcome(request(1)).unwrap();
        assert!(has_writer());
        rig.close(request(1));
        assert!(!has_writer());
    }

    fn an_agents_death_ends_its_commands() {
        let rig = Rig::new(false);
        let held = rig.hold(request(1));
        signal(held.agent, Signal::KILL);
        let failure = rig.outcome(request(1)).unwrap_err();
        assert_eq!(failure.class, FailureClass::Crashed);
        assert!(failure.message.contains("SIGKILL"), "{failure:?}");
        assert!(!is_running(held.command));
    }

    fn a_killed_keeper_leaves_nothing_running() {
        let rig = Rig::new(true);
        let grandchild = rig.answer(1, DETACH).parse().unwrap();
        let held = rig.hold(request(2));
        signal(held.keeper, Signal::KILL);
        assert_eq!(rig.outcome(request(2)).unwrap_err().class, FailureClass::Lost);
        assert!(held.is_gone() && !is_running(grandchild));
    }

    fn a_stopped_keeper_cannot_hold_up_a_close() {
        let rig = Rig::new(false);
        let held = rig.hold(request(1));
        signal(held.keeper, Signal::STOP);
        rig.close(request(1));
        assert!(held.is_gone());
    }

    fn a_keeper_whose_home_is_gone_ends_its_tree_and_itself() {
        let mut rig = Rig::new(false);
        let held = rig.hold(request(1));
        rig.crash();
        fs::rename(&rig.home.state, rig.notes.join("elsewhere")).unwrap();
        eventually("all are gone", || held.is_gone());
    }

    fn after_the_end_of_all_nothing_runs_or_starts() {
        let rig = Rig::new(false);
        let held = [1, 2, 3].map(|number| rig.hold(request(number)));
        rig.finish(rig.pool.end_all());
        assert!(held.iter().all(|it| it.is_gone()));
        rig.open(request(4), "run true");
        rig.close(request(4));
        assert_eq!(rig.spools().len(), 3, "their attempts are not closed");
    }
}
