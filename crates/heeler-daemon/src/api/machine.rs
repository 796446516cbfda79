//! The route that says how much room the machine has.

use heeler_core::api::{Capacity, MachineView, ShowMachine};
use heeler_core::authority::Principal;
use heeler_core::refusal::{Code, Refusal};

use super::Handle;
use crate::Daemon;

impl Handle for ShowMachine {
    async fn handle(self, daemon: &Daemon, _: Principal) -> Result<MachineView, Refusal> {
        let disk = rustix::fs::statvfs(&daemon.home.state).map_err(|it| Code::Store.because(it))?;
        let has_cluster = daemon.config.cluster().borrow().is_some();
        if has_cluster {
            daemon.cluster.settle().await;
        }
        let read = daemon.mailbox.read(|core| {
            (core.settings().slots, core.runner_views(), core.outage().map(String::from))
        });
        let (slots, runners, outage) = read.await?;
        Ok(MachineView {
            disk: Capacity {
                free_bytes: disk.f_bavail * disk.f_frsize,
                total_bytes: disk.f_blocks * disk.f_frsize,
            },
            memory: heeler_agents::memory(),
            slots,
            runners,
            outage: outage.filter(|_| has_cluster),
        })
    }
}
