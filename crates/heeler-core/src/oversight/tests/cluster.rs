use super::*;
use crate::api::Limits;
use crate::notice::Category::Stuck;

#[test]
fn a_remote_run_that_nobody_can_serve_is_noticed() {
    for (outage, told) in
        [(None, "a runner that has agent"), (Some("NATS is away"), "NATS is away")]
    {
        let mut rig = Rig::with(|_| {});
        let remote = Charter { agents: charter().agents.on_runners(), ..charter() };
        rig.start_run_in::<1>(remote, Limits::default());
        rig.tell(Command::Outage(outage.map(Into::into)));
        rig.pass(9);
        assert_eq!(rig.alerts(), []);
        rig.pass(2);
        assert_eq!(rig.alerts(), [Stuck]);
        assert!(rig.last_alert().body.contains(told), "{}", rig.last_alert().body);
    }
}
