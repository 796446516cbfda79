use serde_json::json;

use super::*;
use crate::agent::{Action, Permission, Question};
use crate::ask::Verdict;
use crate::budget::Day;
use crate::command::Command;
use crate::oversight::Step;
use crate::session::{Group, SessionView, Status};
use crate::settings::Settings;
use crate::time::Time;

struct Watcher {
    core: Core,
    session: Stem,
    stamp: u64,
}

impl Watcher {
    fn in_turn() -> Self {
        let core = Core::new(Settings::default(), Vec::new(), Day::default(), 1);
        let mut watcher = Self { core, session: Stem::new(7), stamp: 0 };
        watcher.sees(Sign::Prompted("Fix the\nbuild".into()));
        watcher
    }

    fn sees(&mut self, sign: Sign) -> SessionView {
        self.stamp += 1;
        let process = AgentProcess { pid: 9, start: 1, announces_exit: true, status_file: None };
        let origin = Origin {
            agent: "claude".into(),
            vendor_id: "abc".into(),
            vendor_command: vec!["claude".into(), "--resume".into(), "abc".into()],
            model: None,
            directory: "/shop".into(),
            workspace: "/shop".into(),
            process: Some(process),
        };
        let (session, stamp) = (self.session, self.stamp);
        let sighting = Sighting { session, stamp, origin: Some(origin), sign };
        self.core.handle(Command::Sighted(Box::new(sighting)), Principal::System, Time(0)).unwrap();
        self.core.view_of_session(self.id())
    }

    fn id(&self) -> SessionId {
        SessionId::Background(self.session)
    }

    fn decide(&mut self, verdict: Verdict) -> Result<(), Refusal> {
        let (owner, ask) = (self.id().owner(), self.core.open_asks()[0].id);
        let decide = Command::Decide { owner, ask, verdict, binding: None };
        self.core.handle(decide, Principal::User, Time(0))
    }

    fn outcome(&self, call: &str) -> Option<Option<Decision>> {
        self.core.hook_outcome(self.session, &CallId(call.into()))
    }
}

fn to_run(command: &str) -> Wish {
    Wish::Permission(Permission {
        call: CallId(command.into()),
        tool: "Bash".into(),
        action: Action::Command(command.into()),
        input: json!({}),
    })
}

fn ran(command: &str) -> Sign {
    Sign::ToolEnded(Action::Command(command.into()), Step::of_tool("Bash", command, ""))
}

#[test]
fn a_session_follows_its_signs_and_comes_back_when_it_is_resumed() {
    let mut watcher = Watcher::in_turn();
    let view = watcher.sees(ran("make"));
    assert_eq!((&*view.name, view.group), ("Fix the build", Group::Working));
    assert!(!view.interactive);
    assert_eq!(watcher.sees(Sign::Waits(to_run("rm x"))).phase, Some(Phase::WaitingPermission));
    assert_eq!(watcher.sees(ran("rm x")).phase, Some(Phase::Working));
    assert_eq!(watcher.sees(Sign::TurnEnded(Some("Done".into()))).group, Group::Idle);
    let late = Sign::ToolStarted { action: Action::Other("x".into()), by_subagent: true };
    assert_eq!(watcher.sees(late).group, Group::Idle);
    for straggler in [Sign::Ended, Sign::Ended, Sign::Interrupted, Sign::Gone] {
        assert_eq!(watcher.sees(straggler).status, Status::Completed);
    }
    assert_eq!(watcher.sees(Sign::Began).phase, Some(Phase::Idle));
    assert_eq!(watcher.sees(Sign::Gone).status, Status::Lost);
}

#[test]
fn a_sighting_that_comes_again_does_nothing() {
    let mut watcher = Watcher::in_turn();
    watcher.sees(Sign::Interrupted);
    watcher.stamp = 0;
    assert_eq!(watcher.sees(Sign::Prompted("Fix the build".into())).group, Group::Idle);
}

#[test]
fn an_ask_ends_with_a_decision_its_own_tool_or_its_hook() {
    let mut watcher = Watcher::in_turn();
    for command in ["one", "two", "three"] {
        assert_eq!(watcher.sees(Sign::Asks(to_run(command))).group, Group::NeedsInput);
    }
    watcher.sees(ran("two"));
    assert_eq!([watcher.outcome("one"), watcher.outcome("two")], [None, Some(None)]);

    let view = watcher.sees(Sign::Released(CallId("three".into())));
    assert_eq!((view.group, watcher.outcome("three")), (Group::NeedsInput, Some(None)));

    assert!(watcher.decide(Verdict::ApproveLike(Some("Bash(one)".into()))).is_err());
    watcher.decide(Verdict::Approve).unwrap();
    assert_eq!(watcher.outcome("one"), Some(Some(Decision::Allow)));
}

#[test]
fn questions_are_answered_together() {
    let mut watcher = Watcher::in_turn();
    let questions = vec![Question { text: "Which?".into(), options: Vec::new() }; 2];
    let (call, action) = (CallId("q".into()), Action::Other("ask".into()));
    let view = watcher.sees(Sign::Asks(Wish::Questions { call, action, questions }));
    assert_eq!(view.phase, Some(Phase::NeedsInput));
    watcher.decide(Verdict::Answer("red".into())).unwrap();
    assert_eq!(watcher.outcome("q"), None);
    watcher.decide(Verdict::Answer("red".into())).unwrap();
    assert_eq!(watcher.outcome("q"), Some(Some(Decision::Answers(vec!["red".into(); 2]))));
}

#[test]
fn it_can_be_renamed_and_not_steered() {
    let mut watcher = Watcher::in_turn();
    let id = watcher.id();
    let mut steer =
        |steer| watcher.core.handle(Command::Steer(id, steer), Principal::User, Time(0));
    for refused in [Steer::Send("Hi".into()), Steer::Interrupt, Steer::Stop, Steer::HandOver] {
        assert!(steer(refused).unwrap_err().message.contains("only watches"));
    }
    steer(Steer::Rename("Mine".into())).unwrap();
    assert_eq!(watcher.sees(Sign::Prompted("More".into())).name, "Mine");
}
