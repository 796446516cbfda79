use super::*;
use crate::agent::{FailureClass, Permission};
use crate::api::Steer;
use crate::ask::Verdict;
use crate::notice::Category::{Ask, Failed, Finished, Looping, Stuck};
use crate::oversight::{Fact, Identity, Remedy, Step, Tie, Tuning};
use crate::session::watched::{Origin, Sighting, Sign};

#[test]
fn a_day_of_twenty_healthy_agents_alerts_only_of_finished_work() {
    let mut rig = Rig::new();
    let agents: Vec<_> = (0..20).map(|number| rig.start(&format!("task {number}"))).collect();
    let mut turns = 0;
    // A round is ten minutes, and each agent starts anew after six hours.
    for round in 0..144 {
        for (number, &agent) in agents.iter().enumerate() {
            match (round + number) % 36 {
                0 if round > 0 => {
                    rig.act(Principal::User, Command::Steer(agent, Steer::Send("On".into())))
                }
                33 => {
                    rig.check(agent, "test result: ok. 9 passed");
                    rig.end_turn(agent, "Done.");
                    turns += 1;
                }
                34 | 35 => {}
                step if step % 8 == 1 => rig.check(agent, &RED.replace("db", &format!("m{round}"))),
                step if step % 8 == 2 => {
                    let (paths, diff) = (vec!["/shop/db.rs".into()], format!("+{round}"));
                    rig.tool(agent, Action::Edit { paths, diff }, 0, "");
                }
                _ => rig.say(agent),
            }
        }
        rig.pass(10);
    }
    assert_eq!(rig.alerts(), vec![Finished; turns]);
}

#[test]
fn a_stalled_hour_is_one_notice_whatever_other_sessions_do() {
    let mut rig = Rig::new();
    let (silent, busy) = (rig.start("silent"), rig.start("busy"));
    rig.check(silent, RED);
    let action = Action::Command("npm install".into());
    rig.report(silent, SessionEvent::ToolStarted { call: CallId("c".into()), action });
    for minute in 0..60 {
        assert_eq!(rig.alerts().len(), usize::from(minute >= 15), "in minute {minute}");
        rig.say(busy);
        rig.pass_seconds(59);
    }
    let notice = rig.last_alert().clone();
    assert_eq!(notice.title, "silent is stuck");
    assert_eq!(
        notice.body,
        "Nothing has happened for at least 15 min.\nLast doing: npm install\n\
         Last check failed: cargo test\nsrc/db.rs:71: E0308: mismatched types"
    );

    rig.act(Principal::User, Command::Steer(busy, Steer::Stop));
    rig.say(silent);
    rig.pass(15);
    assert_eq!(rig.alerts(), [Stuck, Stuck]);
    assert_eq!(rig.last_alert().id, notice.id);
}

#[test]
fn a_restart_at_any_point_makes_no_extra_notice_and_loses_none() {
    let steps: [fn(&mut Rig, SessionId); 11] = [
        |rig, id| rig.check(id, RED),
        |rig, id| rig.check(id, RED),
        |rig, id| rig.check(id, RED),
        |rig, id| rig.check(id, RED),
        |rig, _| rig.pass(10),
        |rig, _| rig.pass(20),
        |rig, _| rig.pass(60),
        |rig, id| rig.check(id, "ok"),
        |rig, id| rig.end_turn(id, "Done."),
        |rig, _| rig.pass(3),
        |rig, _| rig.pass(60),
    ];
    for crash in 0..=steps.len() {
        let mut rig = Rig::new();
        let id = rig.start("task");
        for (number, step) in steps.iter().enumerate() {
            step(&mut rig, id);
            if number == crash || crash == steps.len() {
                rig.restart();
            }
        }
        assert_eq!(rig.alerts(), [Looping, Stuck, Finished], "with a restart after step {crash}");
    }
}

#[test]
fn restarts_do_not_put_off_a_silence_and_forget_no_activity() {
    let mut rig = Rig::new();
    let id = rig.start("task");
    rig.pass(10);
    rig.say(id);
    for _ in 0..7 {
        rig.pass(2);
        rig.restart();
    }
    assert_eq!(rig.alerts(), []);
    rig.pass(1);
    assert_eq!(rig.alerts(), [Stuck]);
}

#[test]
fn what_happened_without_a_daemon_is_heard_before_a_silence_is_told() {
    let mut rig = Rig::new();
    let (_, busy) = (rig.start("silent"), rig.start("busy"));
    rig.pass(5);
    rig.now = rig.now + Duration::from_hours(1);
    rig.restart();
    rig.pass_seconds(2);
    rig.say(busy);
    rig.pass(1);
    assert_eq!((rig.alerts(), &*rig.last_alert().title), (vec![Stuck], "silent is stuck"));
}

#[test]
fn an_agents_reminder_that_it_is_idle_neither_repeats_nor_hides_its_finish() {
    let mut rig = Rig::new();
    let origin = Origin {
        agent: "claude".into(),
        vendor_id: "abc".into(),
        vendor_command: Vec::new(),
        model: None,
        directory: "/shop".into(),
        workspace: "/shop".into(),
        process: None,
    };
    // The reminder comes as an interrupt, which is all that it can mean in the middle of a turn.
    let signs = [Sign::Prompted("Fix it".into()), Sign::TurnEnded(None), Sign::Interrupted];
    for (stamp, sign) in (1..).zip(signs) {
        let sighting =
            Sighting { session: Stem::new(7), stamp, origin: Some(origin.clone()), sign };
        rig.tell(Command::Sighted(Box::new(sighting)));
        rig.pass(2);
    }
    rig.pass(60);
    assert_eq!(rig.alerts(), [Finished]);
}

#[test]
fn a_watched_session_keeps_its_steps_across_prompts_and_restarts() {
    let (mut rig, id) = (Rig::new(), SessionId::Background(Stem::new(7)));
    let identity = Identity { name: "claude".into(), workspace: "/shop".into(), tie: Tie::Watched };
    for _ in 0..3 {
        let step = Step { exit: Some(1), ..Step::of_tool("Bash", "cargo test", RED) };
        for fact in
            [Fact::Began(identity.clone()), Fact::Prompted, Fact::Step(step), Fact::TurnEnded(None)]
        {
            rig.core.observe(id, fact);
            rig.tell(Command::Tick);
        }
        rig.restart();
    }
    rig.core.observe(id, Fact::Ended);
    rig.tell(Command::Tick);
    assert_eq!(rig.alerts(), [Looping]);
    assert_eq!(rig.last_alert().title, "Same Rust error 3x at src/db.rs:71");
    rig.pass(5);
    assert_eq!(rig.alerts(), [Looping, Failed]);
    assert!(rig.core.rules.session(id).is_none());
}

#[test]
fn text_and_steps_cause_no_commit() {
    let mut rig = Rig::new();
    let id = rig.start("task");
    let commits = rig.commits;
    rig.check(id, RED);
    for _ in 0..30 {
        rig.say(id);
        rig.pass(1);
    }
    assert_eq!(rig.commits, commits);
}

#[test]
fn time_asleep_is_no_silence() {
    let mut rig = Rig::new();
    rig.start("task");
    rig.pass(10);
    rig.now = rig.now + Duration::from_hours(8);
    rig.tell(Command::Woke(Duration::from_hours(8)));
    rig.restart();
    rig.pass(4);
    assert_eq!(rig.alerts(), []);
    rig.pass(1);
    assert_eq!(rig.alerts(), [Stuck]);
}

#[test]
fn an_ending_is_told_by_its_length_and_its_last_check() {
    for (seconds, output, told) in
        [(30, "ok", None), (90, "ok", Some(Finished)), (30, RED, Some(Failed))]
    {
        let mut rig = Rig::new();
        let id = rig.start("task");
        rig.pass_seconds(seconds);
        rig.check(id, output);
        rig.end_turn(id, "Shall I push?");
        rig.pass(4);
        assert_eq!(rig.alerts(), []);
        rig.pass(120);
        assert_eq!(rig.alerts(), Vec::from_iter(told));
        assert!(told.is_none() || rig.last_alert().body.contains("Shall I push?"));
    }
}

#[test]
fn an_agent_has_finished_only_when_what_it_started_has() {
    let mut rig = Rig::new();
    let parent = rig.start("parent");
    let child = rig.start_by(Principal::Agent(parent.owner()), "child", charter());
    rig.end_turn(parent, "It is under way.");
    for _ in 0..6 {
        rig.pass(10);
        rig.say(child);
    }
    assert_eq!(rig.alerts(), []);
    rig.end_turn(child, "Done.");
    rig.pass(5);
    assert_eq!(rig.alerts(), [Finished, Finished]);
}

#[test]
fn a_death_is_told_at_once_without_the_secrets_of_its_environment() {
    let mut rig = Rig::new();
    let id = rig.start("task");
    rig.core.learn_secrets(id.owner(), &[("MY_TOKEN".into(), "hunter2-hunter2".into())].into());
    rig.report(id, SessionEvent::Broke(FailureClass::Crashed.because("bad key hunter2-hunter2")));
    assert_eq!(rig.alerts(), [Failed]);
    let body = &rig.last_alert().body;
    assert!(body.starts_with("bad key") && !body.contains("hunter2"), "{body}");
}

#[test]
fn an_ending_holds_no_secret_of_an_environment_that_is_gone() {
    let mut rig = Rig::new();
    let id = rig.start("use hunter2-hunter2");
    rig.core.learn_secrets(id.owner(), &[("MY_TOKEN".into(), "hunter2-hunter2".into())].into());
    rig.check(id, &RED.replace("mismatched types", "bad key hunter2-hunter2"));
    rig.end_turn(id, "I gave up.");
    rig.restart();
    rig.pass(5);
    assert_eq!(rig.alerts(), [Failed]);
    let notice = rig.last_alert();
    assert_eq!(notice.title, "use [masked] ended on a failing check");
    assert!(notice.body.contains("bad key [masked]"), "{}", notice.body);
}

#[test]
fn an_ask_is_no_silence_and_is_withdrawn_where_that_can_be_done() {
    let mut rig =
        Rig::with(|it| it.channels.push(Recipient { withdraws: true, ..channel("desk") }));
    let id = rig.start("task");
    let (call, action) = (CallId("c".into()), Action::Command("rm -r build".into()));
    let permission = Permission { call, tool: "Bash".into(), action, input: ().into() };
    rig.report(id, SessionEvent::Permission(permission));
    rig.pass(60);
    rig.restart();
    assert_eq!(rig.alerts(), [Ask]);
    assert_eq!(rig.last_alert().body, "rm -r build");

    let (ask, before) = (rig.core.open_asks()[0].id, rig.pushes.len());
    let decide =
        Command::Decide { owner: id.owner(), ask, verdict: Verdict::Approve, binding: None };
    rig.act(Principal::User, decide);
    let [(_, withdrawal)] = &rig.pushes[before..] else { panic!("{:?}", rig.pushes) };
    assert_eq!((&*withdrawal.to.id.0, withdrawal.manner), ("desk", Manner::Withdraw));
    let shown = rig.pushes.iter().position(|(_, it)| it.collapse_id == withdrawal.collapse_id);
    assert_eq!(withdrawal.earlier, shown.map(|number| format!("m{number}")));
    rig.pass(15);
    assert_eq!(rig.alerts(), [Ask, Stuck]);
}

#[test]
fn a_nudge_comes_first_and_a_notice_only_if_it_does_not_help() {
    let mut rig = Rig::with(|it| it.oversight.on_looping = Remedy::Nudge);
    let id = rig.start("task");
    (0..3).for_each(|_| rig.check(id, RED));
    assert_eq!(rig.alerts(), []);
    assert!(rig.prompts[1].contains("Same Rust error 3x at src/db.rs:71"), "{:?}", rig.prompts);
    rig.restart();
    (0..3).for_each(|_| rig.check(id, RED));
    assert_eq!((rig.alerts(), rig.prompts.len()), (vec![Looping], 2));

    let mut rig = Rig::with(|it| it.oversight.on_stuck = Remedy::Nudge);
    rig.start("task");
    rig.pass(29);
    assert_eq!((rig.alerts(), rig.prompts.len()), (vec![], 2));
    rig.pass(120);
    assert_eq!((rig.alerts(), rig.prompts.len()), (vec![Stuck], 2));
}

#[test]
fn an_interrupt_ends_the_turn_and_is_told() {
    let mut rig = Rig::with(|it| it.oversight.on_looping = Remedy::Interrupt);
    let id = rig.start("task");
    (0..3).for_each(|_| rig.check(id, RED));
    assert!(rig.core[id].turn().is_none());
    rig.pass(60);
    assert_eq!(rig.alerts(), [Looping]);
    assert!(rig.last_alert().body.starts_with("heeler has interrupted it."));
}

#[test]
fn a_session_that_heeler_has_no_hold_on_is_told_whatever_the_remedy() {
    for remedy in [Remedy::Nudge, Remedy::Interrupt] {
        let mut rig =
            Rig::with(|it| (it.oversight.on_looping, it.oversight.on_stuck) = (remedy, remedy));
        let (id, tie) = (SessionId::Background(Stem::new(7)), Tie::Watched);
        let identity = Identity { name: "claude".into(), workspace: "/shop".into(), tie };
        let step = Fact::Step(Step { exit: Some(1), ..Step::of_tool("Bash", "cargo test", RED) });
        for fact in [Fact::Began(identity), Fact::Prompted, step.clone(), step.clone(), step] {
            rig.core.observe(id, fact);
        }
        rig.tell(Command::Tick);
        rig.pass(15);
        assert_eq!(rig.alerts(), [Looping, Stuck]);
        assert!(!rig.last_alert().body.contains("interrupted"));
    }
}

#[test]
fn bad_minutes_and_thresholds_are_refused() {
    for (json, error) in [
        (r#"{"stuck_minutes": 0}"#, "1 to 240"),
        (r#"{"stuck_minutes": 241}"#, "1 to 240"),
        (r#"{"looping": {"same_failures": 1}}"#, "2 to 32"),
        (r#"{"looping": {"stale_steps": 13}}"#, "2 to 12"),
        (r#"{"on_stuck": "kill"}"#, "`nudge`"),
    ] {
        let refusal = serde_json::from_str::<Tuning>(json).unwrap_err().to_string();
        assert!(refusal.contains(error), "{refusal}");
    }
}
