//! The route that says how much room the machine has.

use heeler_core::api::{MachineView, ShowMachine};
use heeler_core::authority::Principal;
use heeler_core::refusal::Refusal;

use super::Handle;
use crate::Daemon;

impl Handle for ShowMachine {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<MachineView, Refusal> {
        let has_cluster = daemon.config.cluster().borrow().is_some();
        if has_cluster {
            daemon.cluster.settle().await;
        }
        let read = daemon.mailbox.read(|core| {
            (core.settings().slots, core.runner_views(), core.outage().map(String::from))
        });
        let (slots, runners, outage) = read.await?;
        Ok(MachineView {
            disk: heeler_agents::disk(&daemon.home.state).unwrap_or_default(),
            memory: heeler_agents::memory(),
            slots,
            runners,
            outage: outage.filter(|_| has_cluster),
        })
    }
}
