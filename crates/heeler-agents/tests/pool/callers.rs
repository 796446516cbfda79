//! Whose process is it?

use std::process::Command;

use heeler_agents::Caller;
use heeler_testkit::eventually;
use rustix::process::Signal;

use crate::rig::{Rig, is_running, owner, request, request_of, signal};
use crate::trees::DETACH;

crate::tests! {
    fn a_detached_grandchild_is_its_agent_also_after_a_restart() {
        let mut rig = Rig::new(false);
        let grandchild = rig.answer(1, DETACH).parse().unwrap();
        let other = rig.hold(request_of(2, 1));
        for _ in 0..2 {
            assert_eq!(rig.pool.caller(grandchild), Caller::Agent(owner(1)));
            assert_eq!(rig.pool.caller(other.command), Caller::Agent(owner(2)));
            rig.crash();
            rig.restart();
        }
    }

    fn a_process_beside_the_daemon_is_outside() {
        let rig = Rig::new(false);
        rig.hold(request(1));
        let shell = Command::new("sh").args(["-c", "sleep 60 >&- 2>&- & printf $!"]).output();
        let outsider = String::from_utf8(shell.unwrap().stdout).unwrap().parse().unwrap();
        let caller = rig.pool.caller(outsider);
        signal(outsider, Signal::KILL);
        assert_eq!(caller, Caller::Outside);
    }

    fn what_cannot_be_placed_is_unknown() {
        let rig = Rig::new(false);
        let mut child = Command::new("sleep").arg("60").spawn().unwrap();
        let as_child = rig.pool.caller(child.id());
        child.kill().and_then(|()| child.wait()).unwrap();
        let callers = [as_child, rig.pool.caller(child.id()), rig.pool.caller(0)];
        assert_eq!(callers, [Caller::Unknown; 3]);
    }

    fn the_orphan_of_a_killed_keeper_does_not_become_the_user() {
        let mut rig = Rig::new(false);
        let held = rig.hold(request(1));
        let pool = rig.pool.clone();
        rig.crash();
        signal(held.keeper, Signal::KILL);
        eventually("the agent is gone", || !is_running(held.agent));
        assert!(is_running(held.command));
        assert_eq!(pool.caller(held.command), Caller::Unknown);
        rig.restart();
        assert!(held.is_gone());
    }
}
