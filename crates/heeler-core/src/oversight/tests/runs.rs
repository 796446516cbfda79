use super::*;
use crate::agent::FailureClass;
use crate::api::Limits;
use crate::id::{RequestId, RunId};
use crate::json::Json;
use crate::notice::Category::{Budget, Failed, Finished, Stuck};
use crate::notice::Subject;
use crate::run::NewRun;
use crate::script::{AgentCall, Call, Key, Meta, Output, Workflow};
use crate::usage::{Caps, Usage};

impl Rig {
    /// With the sessions of its requests.
    pub(super) fn start_run<const N: usize>(&mut self, caps: Caps) -> (RunId, [SessionId; N]) {
        self.start_run_in(Charter { caps, ..charter() }, Limits::default())
    }

    pub(super) fn start_run_in<const N: usize>(
        &mut self,
        charter: Charter,
        limits: Limits,
    ) -> (RunId, [SessionId; N]) {
        let (name, description) = ("review".into(), String::new());
        let meta = Meta { name, description, when_to_use: None, phases: Vec::new() };
        let id = RunId(Stem::new(1));
        let new = NewRun {
            id,
            charter,
            workflow: Workflow { path: "review.js".into(), source: "".into(), meta },
            args: None,
            agent: "mine".into(),
            agent_types: [].into(),
            limits,
            tied: false,
            conversation: None,
        };
        self.act(Principal::User, Command::StartRun(Box::new(new)));
        let sessions = std::array::from_fn(|index| {
            let call = AgentCall { prompt: format!("part {index}").into(), ..Default::default() };
            self.output(Output::Call(Key::from(Digest::of(&index)), Call::Agent(call.into())));
            SessionId::Request(RequestId { run: id, number: index as u32 + 1 })
        });
        (id, sessions)
    }

    fn spend(&mut self, session: SessionId, totals: &[u64]) {
        for &output in totals {
            self.report(session, SessionEvent::Usage(Usage { output, ..Default::default() }));
            self.pass(1);
            self.restart();
        }
    }

    fn output(&mut self, output: Output) {
        self.tell(Command::Script(self.script.unwrap(), vec![output]));
    }
}

#[test]
fn a_stall_is_one_notice_for_all_sessions_however_often_they_are_started_again() {
    let mut rig = Rig::with(|it| it.attempts = 20);
    let (run, sessions) = rig.start_run::<3>(Caps::default());
    sessions.into_iter().for_each(|session| rig.say(session));
    rig.pass(9);
    assert_eq!(rig.alerts(), []);
    rig.pass(2);
    assert_eq!(rig.alerts(), [Stuck]);
    rig.restart();
    rig.pass(60);
    assert_eq!(rig.alerts(), [Stuck]);
    assert!(rig.prompts.len() > 9);
    let notice = rig.last_alert();
    assert_eq!((&notice.subject, &*notice.title), (&Subject::Run(run), "⚠ review stalled"));
}

#[test]
fn restarts_do_not_put_off_a_stall() {
    let mut rig = Rig::with(|it| it.stall = Duration::from_hours(9));
    let (_, [session]) = rig.start_run(Caps::default());
    rig.pass(5);
    rig.say(session);
    for _ in 0..3 {
        rig.pass(3);
        rig.restart();
    }
    assert_eq!(rig.alerts(), []);
    rig.pass(1);
    assert_eq!(rig.alerts(), [Stuck]);
}

#[test]
fn a_silent_request_among_busy_ones_is_told_once() {
    let mut rig = Rig::with(|it| it.stall = Duration::from_hours(9));
    let (_, [silent, busy]) = rig.start_run(Caps::default());
    for _ in 0..20 {
        rig.say(busy);
        rig.pass(1);
    }
    rig.end_turn(busy, "Done.");
    rig.pass(60);
    assert_eq!(rig.alerts(), [Stuck]);
    assert_eq!(rig.last_alert().subject, Subject::Session(silent));
}

#[test]
fn only_the_outcome_of_a_run_is_a_notice() {
    for (output, category) in
        [(Output::Returned(Json::null()), Finished), (Output::Threw("no".into()), Failed)]
    {
        let mut rig = Rig::new();
        let (run, [good, bad]) = rig.start_run(Caps::default());
        rig.pass(2);
        rig.end_turn(good, "Done.");
        rig.report(bad, SessionEvent::Broke(FailureClass::Permanent.because("refused")));
        rig.pass(60);
        assert_eq!(rig.alerts(), []);
        rig.output(output);
        assert_eq!(rig.alerts(), [category]);
        assert!(rig.last_alert().body.ends_with(&format!("heeler show {run}")));
        assert!(
            !rig.entries().any(|entry| entry.is_live()) && rig.core.rules.sessions().count() == 0
        );
    }
}

#[test]
fn a_pause_is_told_only_if_nobody_asked_for_it() {
    let mut rig = Rig::new();
    let (run, [_]) = rig.start_run(Caps::default());
    rig.act(Principal::User, Command::PauseRun(run));
    assert_eq!(rig.core.listed_run(run, rig.now).unwrap().paused_by, Some(Principal::User));
    rig.pass(60);
    assert_eq!(rig.alerts(), []);

    let mut rig = Rig::new();
    let (_, [session]) = rig.start_run(Caps::default());
    rig.report(session, SessionEvent::Broke(FailureClass::Login.because("log in")));
    assert_eq!(rig.alerts(), [Failed]);
    assert!(rig.last_alert().body.contains("not logged in"));
}

#[test]
fn each_budget_threshold_is_told_once() {
    for (totals, told) in [(&[850, 900, 1000][..], 2), (&[1200], 1)] {
        let mut rig = Rig::new();
        let (_, [session]) = rig.start_run(Caps { tokens: Some(1000), ..Caps::default() });
        rig.spend(session, totals);
        assert_eq!(rig.alerts(), vec![Budget; told]);
        assert_eq!(rig.last_alert().title, "✗ review · budget spent");
    }
}

#[test]
fn most_of_a_time_cap_is_told_once() {
    let caps = Caps { time: Some(Duration::from_mins(5).into()), ..Caps::default() };
    for (is_run, title) in
        [(true, "⚠ review · time at 80%"), (false, "task: 80% of the time cap of 5m0s is spent")]
    {
        let mut rig = Rig::new();
        if is_run {
            rig.start_run::<0>(caps);
        } else {
            rig.start_by(Principal::User, "task", Charter { caps, ..charter() });
        }
        rig.pass_seconds(238);
        assert_eq!(rig.alerts(), []);
        rig.pass_seconds(10);
        rig.restart();
        assert_eq!((rig.alerts(), &*rig.last_alert().title), (vec![Budget], title));
        rig.pass(1);
        assert_eq!(rig.alerts(), [Budget, if is_run { Budget } else { Failed }]);
    }
}

#[test]
fn most_of_the_days_time_is_told() {
    let mut rig = Rig::with(|it| it.daily.time = Some(Duration::from_mins(5).into()));
    let (_, [session]) = rig.start_run(Caps::default());
    rig.pass(4);
    rig.end_turn(session, "Done.");
    assert_eq!(rig.alerts(), [Budget]);
    assert_eq!(rig.last_alert().title, "80% of today's budget is spent");
}

#[test]
fn a_spent_cap_names_its_own_flag() {
    let (cost, tokens) = (Some(0.0.into()), Some(0));
    for (caps, flag) in [
        (Caps { cost, ..Caps::default() }, "--max-cost"),
        (Caps { tokens, ..Caps::default() }, "--max-tokens"),
    ] {
        let mut rig = Rig::new();
        let (run, [_]) = rig.start_run(caps);
        let view = rig.core.listed_run(run, rig.now).unwrap();
        assert!(view.paused_by.is_none() && view.reason.unwrap().ends_with(flag));
    }
}

#[test]
fn a_sessions_cap_is_told_as_budget_and_not_again_as_a_failure() {
    let mut rig = Rig::new();
    let caps = Caps { tokens: Some(1000), ..Caps::default() };
    let session = rig.start_by(Principal::User, "task", Charter { caps, ..charter() });
    rig.spend(session, &[700, 850, 900, 1000]);
    let titles: Vec<_> = rig.alerts_to("team").iter().map(|it| &*it.title).collect();
    assert_eq!(titles, ["task: 85% of the budget is spent", "task: the budget is spent"]);
}

#[test]
fn the_daily_cap_is_told_once_for_all_the_work_that_it_stops() {
    let mut rig = Rig::with(|it| it.daily.tokens = Some(1000));
    let (_, [request]) = rig.start_run(Caps::default());
    rig.start("task");
    rig.spend(request, &[700, 850, 900, 1000]);
    let titles: Vec<_> = rig.alerts_to("team").iter().map(|it| &*it.title).collect();
    assert_eq!(titles, ["85% of today's budget is spent", "today's budget is spent"]);
    assert!(rig.core.runs_under_way().is_empty());
}

#[test]
fn a_spent_quota_is_one_notice_and_no_stall() {
    let mut rig = Rig::new();
    let (_, [session]) = rig.start_run(Caps::default());
    for minutes in [1, 2, 4, 8, 16] {
        let spent = FailureClass::Quota { reset: None }.because("no quota");
        rig.report(session, SessionEvent::Broke(spent));
        rig.pass(minutes);
    }
    assert_eq!(rig.alerts(), [Budget]);
    rig.end_turn(session, "Done.");
    assert!(rig.entries().any(|it| it.view().category == Budget && !it.is_live()));
}

#[test]
fn a_reset_that_was_slept_through_is_acted_on_unless_the_run_was_stopped() {
    for stop in [None, Some(Command::PauseRun as fn(_) -> _), Some(Command::CancelRun)] {
        let mut rig = Rig::new();
        let (run, [session]) = rig.start_run(Caps::default());
        let reset = Some(rig.now + Duration::from_hours(5));
        rig.report(session, SessionEvent::Broke(FailureClass::Quota { reset }.because("spent")));
        stop.into_iter().for_each(|stop| rig.act(Principal::User, stop(run)));
        rig.pass(4 * 60);
        assert_eq!(rig.prompts.len(), 1);
        rig.now = rig.now + Duration::from_hours(9);
        rig.restart();
        rig.pass(1);
        assert_eq!(rig.prompts.len(), if stop.is_none() { 2 } else { 1 });
    }
}

#[test]
fn a_timer_that_comes_late_sees_the_activity_that_came_before_it() {
    let mut rig = Rig::new();
    let (_, [session]) = rig.start_run(Caps::default());
    for _ in 0..3 {
        rig.now = rig.now + Duration::from_mins(20);
        rig.say(session);
        rig.pass(2);
    }
    assert_eq!((rig.alerts(), rig.prompts.len()), (vec![], 1));
}

#[test]
fn heartbeats_go_only_to_who_asks_and_replace_themselves() {
    let wanting = Recipient { heartbeats: true, events: [].into(), ..channel("watch") };
    let mut rig = Rig::with(|it| it.channels.push(wanting));
    let (run, [_]) = rig.start_run(Caps::default());
    rig.pass(2);
    let beats = rig.pushes.iter().filter(|(_, push)| push.notice.subject == Subject::Run(run));
    let beats: Vec<_> =
        beats.map(|(_, it)| (&*it.to.id.0, it.manner, it.earlier.is_some())).collect();
    assert_eq!(beats, [false, true, true, true].map(|again| ("watch", Manner::Silent, again)));
}
