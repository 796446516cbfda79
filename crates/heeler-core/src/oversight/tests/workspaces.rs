use super::*;
use crate::authority::{TokenScope, TokenView};
use crate::id::TokenId;
use crate::notice::Category::{Ask, Control, Finished, Machine, Started};
use crate::oversight::{PullRequest, PullRequestState, Reading};
use crate::session::Group;

fn phase(phase: &str) -> News {
    News::Phase { phase: phase.into(), message: None }
}

#[test]
fn started_is_silent_and_updates_in_place_until_the_workspace_stops() {
    let mut rig = Rig::new();
    for news in [News::Warming, phase("turn"), News::Stopping, News::Warming] {
        rig.news(None, news);
    }
    let pushes =
        rig.pushes.iter().map(|(_, it)| (it.notice.category, it.manner, it.earlier.is_some()));
    let expected = [false, true, false].map(|is_update| (Started, Manner::Silent, is_update));
    assert_eq!(pushes.collect::<Vec<_>>(), expected);
}

#[test]
fn to_stop_the_workspace_is_to_finish_at_once() {
    for ending in [[phase("idle"), News::Stopping], [News::Stopping, phase("idle")]] {
        let mut rig = Rig::new();
        rig.news(None, phase("working"));
        rig.pass(2);
        ending.into_iter().for_each(|news| rig.news(None, news));
        assert_eq!(rig.alerts(), [Finished]);
    }
}

#[test]
fn a_phase_may_be_spelled_in_many_ways() {
    let mut rig = Rig::new();
    for (spelling, group) in [
        ("TURN", Group::Working),
        ("Awaiting-Approval", Group::NeedsInput),
        ("compacting", Group::Working),
        ("question", Group::NeedsInput),
        ("Idle", Group::Idle),
    ] {
        rig.news(Some("bot"), phase(spelling));
        assert_eq!(rig.core.running_sessions()[0].group, group, "{spelling}");
        rig.pass_seconds(2);
    }
    rig.pass(25 * 60);
    assert_eq!((rig.alerts(), rig.core.running_sessions()), (vec![Ask, Ask], vec![]));
}

#[test]
fn only_the_displaced_client_hears_of_a_take_over() {
    let mut rig = Rig::with(|it| it.channels.push(channel("phone")));
    let drives = |client: Option<&str>| News::Drives {
        resource: "sim".into(),
        client: client.map(Into::into),
    };
    rig.news(Some("bot"), drives(None));
    rig.news(None, drives(Some("phone")));
    rig.news(None, drives(Some("phone")));
    rig.restart();
    rig.news(Some("bot"), drives(None));
    assert_eq!(rig.alerts(), []);
    let [told] = rig.alerts_to("phone")[..] else { panic!("{:?}", rig.pushes) };
    assert_eq!((told.category, &*told.title), (Control, "bot has taken over sim"));
}

#[test]
fn a_session_that_is_taken_over_is_told_to_the_device_that_lost_it() {
    let mut rig = Rig::new();
    let id = rig.start("task");
    let (token, scope) = (TokenId(Stem::new(5)), TokenScope::Prompt);
    let view = TokenView { id: token, name: "phone".into(), scope, created_at: NOON, link: None };
    rig.act(Principal::User, Command::CreateToken { token: view, hash: Digest::default() });
    let phone = Principal::Remote { token, scope };
    rig.act(Principal::User, Command::Displace(id, Principal::User));
    rig.act(Principal::User, Command::Displace(id, phone));
    assert_eq!(rig.alerts(), []);
    rig.act(phone, Command::Displace(id, Principal::User));
    assert_eq!(rig.alerts(), [Control]);
}

#[test]
fn the_disk_is_told_again_only_after_ten_good_minutes() {
    let mut rig = Rig::new();
    for (tenths, told) in
        [(55, 0), (49, 1), (70, 1), (55, 1), (70, 1), (49, 1), (70, 1), (70, 1), (70, 1), (49, 2)]
    {
        let reading = Reading::Disk { path: "/".into(), free_bytes: tenths * 100_000_000 };
        rig.tell(Command::Probed(reading));
        rig.pass(5);
        assert_eq!(rig.alerts(), vec![Machine; told]);
    }
}

#[test]
fn memory_is_told_after_a_critical_minute() {
    let mut rig = Rig::new();
    for (critical, told) in
        [(true, 0), (true, 0), (false, 0), (true, 0), (true, 0), (true, 1), (true, 1)]
    {
        rig.tell(Command::Probed(Reading::Memory { critical }));
        rig.pass_seconds(30);
        assert_eq!(rig.alerts(), vec![Machine; told]);
    }
}

#[test]
fn a_pull_request_is_told_when_it_changes_and_its_merge_once() {
    use PullRequestState::{Absent, Draft, Merged, Ready};
    let mut rig = Rig::new();
    assert!(rig.core.checkouts_to_check().is_empty());
    rig.news(None, News::Warming);
    let [checkout] = &rig.core.checkouts_to_check()[..] else { panic!() };
    for state in [Ready, Draft, Ready, Absent, Ready, Merged, Absent, Merged] {
        let pull_request = PullRequest { branch: "fix".into(), state, url: None, title: None };
        rig.tell(Command::Probed(Reading::PullRequest {
            checkout: checkout.clone(),
            pull_request,
        }));
        rig.pass(5);
        rig.restart();
    }
    let titles: Vec<_> = rig.alerts_to("team").iter().map(|it| &*it.title).collect();
    assert_eq!(titles, ["fix is ready for review", "fix was merged"]);
}
