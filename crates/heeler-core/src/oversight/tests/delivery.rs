use super::*;
use crate::notice::Category::{Failed, Stuck};
use crate::notice::{DeliveryState, Hush, QuietHours, StuckMinutes, Subject};

fn device(name: &str) -> Recipient {
    Recipient::new(name, Address::Expo("token".into()))
}

impl Rig {
    fn fail(&mut self, name: &str) {
        self.news(Some(name), News::Ended { error: Some("it broke".into()) });
    }

    fn register(&mut self, device: Recipient) {
        self.act(Principal::User, Command::RegisterDevice(Box::new(device)));
    }

    fn fault(&mut self, to: &str, outcome: Option<Outcome>) {
        self.faults.insert(RecipientId(to.into()), outcome);
    }

    /// What the inbox says of each alerting notice's first delivery.
    fn fates(&self) -> Vec<(DeliveryState, String)> {
        let views =
            self.entries().map(|it| it.view()).filter(|it| it.category != Category::Started);
        let first = views.map(|mut view| view.deliveries.remove(0));
        first.map(|it| (it.state, it.reason.unwrap_or_default())).collect()
    }
}

#[test]
fn quiet_hours_hold_a_lasting_problem_and_nothing_else() {
    let hours = QuietHours::new("20:00", "07:00", "Asia/Tokyo").unwrap();
    let mut rig = Rig::with(|it| it.channels[0].quiet_hours = Some(hours));
    let [_, recovers, finishes] = ["stays stuck", "recovers", "finishes"].map(|it| rig.start(it));
    rig.pass(2);
    rig.end_turn(finishes, "Done.");
    rig.pass(60);
    rig.act(Principal::User, Command::Steer(recovers, crate::api::Steer::Stop));
    rig.restart();
    rig.pass(24 * 60);
    assert_eq!(rig.alerts(), [Stuck]);
    assert_eq!(rig.last_alert().title, "stays stuck is stuck");
    assert_eq!(rig.pushes[0].0, NOON + Duration::from_hours(10));
    assert_eq!(rig.fates()[0], (DeliveryState::Skipped, "quiet hours".into()));
}

#[test]
fn a_last_message_holds_no_part_of_a_secret_wherever_it_is_cut() {
    let mut rig = Rig::new();
    let session = rig.start("task");
    let environment = [("DEPLOY_TOKEN".to_owned(), "Z9".repeat(20))].into();
    rig.core.learn_secrets(session.owner(), &environment);
    for secret in [format!("ghp_{}", "Z9".repeat(18)), "Z9".repeat(20)] {
        for after in [0, 380] {
            let send = crate::api::Steer::Send("again".into());
            rig.act(Principal::User, Command::Steer(session, send));
            rig.end_turn(session, &format!("It is {secret} {}", ".".repeat(after)));
            let shown = rig.core.session_view(session).unwrap().last_message.unwrap();
            assert!(shown.contains("[masked]") && !shown.contains("Z9"), "{shown}");
        }
    }
}

#[test]
fn more_than_three_at_once_become_one() {
    for (count, pushes) in [(3, 3), (4, 1)] {
        let mut rig = Rig::new();
        (0..count).for_each(|number| rig.fail(&number.to_string()));
        assert_eq!(rig.alerts().len(), pushes);
        assert_eq!(rig.last_alert().title == "4 things need a look", count == 4);
        assert!(rig.fates().iter().all(|(state, _)| *state == DeliveryState::Sent));
    }
}

#[test]
fn twenty_alerts_go_in_an_hour_and_the_rest_later() {
    let mut rig = Rig::new();
    for number in 0..25 {
        rig.fail(&number.to_string());
        rig.pass(1);
        rig.restart();
    }
    rig.pass(34);
    assert_eq!(rig.alerts().len(), 20);
    assert_eq!(rig.fates()[20].0, DeliveryState::Held);
    rig.pass(2);
    assert_eq!((rig.alerts().len(), &*rig.last_alert().title), (21, "5 things need a look"));
}

#[test]
fn a_recipient_that_hangs_or_fails_delays_no_other_and_loses_nothing() {
    let mut rig = Rig::with(|it| it.channels.extend([channel("hangs"), channel("limits")]));
    rig.fault("hangs", None);
    let after = Some(Duration::from_mins(4));
    rig.fault("limits", Some(Outcome::Retry { after, reason: "429".into() }));
    rig.fail("task");
    assert_eq!(rig.alerts(), [Failed]);
    rig.pass(3);
    assert_eq!((rig.alerts_to("hangs").len(), rig.alerts_to("limits").len()), (3, 1));
    rig.faults.clear();
    rig.restart();
    let deliveries = rig.entries().last().unwrap().view().deliveries;
    assert!(deliveries.iter().all(|it| it.state == DeliveryState::Sent), "{deliveries:?}");
    assert_eq!(rig.alerts(), [Failed]);
}

#[test]
fn a_dead_device_is_dropped_and_a_dead_channel_left_alone_until_it_is_tested() {
    let mut rig = Rig::new();
    rig.register(device("watch"));
    for to in ["watch", "team"] {
        rig.fault(to, Some(Outcome::Dead("gone".into())));
    }
    for name in ["one", "two"] {
        rig.fail(name);
        rig.pass(1);
    }
    assert_eq!((rig.pushes.len(), rig.core.recipients()), (2, vec![channel("team")]));
    assert_eq!(rig.fates(), vec![(DeliveryState::Failed, "gone".into()); 2]);
    rig.faults.clear();
    rig.act(Principal::User, Command::TestRecipient(RecipientId("team".into())));
    assert_eq!(rig.fates()[2].0, DeliveryState::Sent);
}

#[test]
fn each_recipient_has_its_own_minutes_and_a_new_one_is_not_told_what_was_so() {
    let mut rig = Rig::new();
    for minutes in [5, 60] {
        let stuck_minutes = Some(StuckMinutes::try_from(minutes).unwrap());
        rig.register(Recipient { stuck_minutes, ..device(&format!("after {minutes}")) });
    }
    rig.start("task");
    rig.pass(20);
    rig.register(device("new"));
    rig.restart();
    rig.pass(120);
    let told = rig.pushes.iter().filter(|(_, push)| push.notice.category == Stuck);
    let told: Vec<_> = told.map(|(at, it)| (&*it.to.id.0, at.since(NOON).as_secs() / 60)).collect();
    assert_eq!(told, [("after 5", 5), ("team", 15), ("after 60", 60)]);
}

#[test]
fn a_snooze_holds_a_problem_and_a_mute_drops_it() {
    let mut rig = Rig::new();
    let until = NOON + Duration::from_hours(1);
    for (name, hush) in [("snoozed", Hush::Snooze { until }), ("muted", Hush::Mute)] {
        let subject = Subject::Session(rig.start(name));
        rig.act(Principal::User, Command::Hush(subject, Some(hush)));
    }
    rig.restart();
    rig.pass(59);
    assert_eq!(rig.alerts(), []);
    rig.pass(120);
    assert_eq!((rig.alerts(), &*rig.last_alert().title), (vec![Stuck], "snoozed is stuck"));
    assert!(rig.fates().contains(&(DeliveryState::Skipped, "its subject is muted".into())));
}

#[test]
fn a_push_may_outlast_both_its_notice_and_its_recipients_interest() {
    let uninterested = Recipient { events: [Failed].into(), ..device("phone") };
    let changes = [
        Command::DropDevice(RecipientId("phone".into())),
        Command::RegisterDevice(Box::new(uninterested)),
    ];
    let working = || News::Phase { phase: "working".into(), message: None };
    for change in changes {
        let mut rig = Rig::new();
        rig.register(device("phone"));
        rig.fault("phone", None);
        rig.news(None, News::Warming);
        rig.news(Some("one"), working());
        rig.act(Principal::User, change);
        rig.news(Some("two"), working());
        rig.news(None, News::Stopping);
        rig.pass(5);
        assert_eq!(rig.pushes.iter().filter(|(_, push)| push.to.id.0 == "phone").count(), 1);
    }
}
