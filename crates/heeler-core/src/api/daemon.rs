//! The daemon and its machine.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Time;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonStatus {}

/// Its fields stay in every version, so that any client can tell which daemon it has met.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct DaemonView {
    pub pid: u32,
    pub url: String,
    pub version: String,
    /// Why nothing can be stored, while that lasts.
    pub store_error: Option<String>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct StopDaemon {
    /// Leaves runs and agents as they are, for the next daemon to take up.
    #[serde(default)]
    pub handover: bool,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShowMachine {}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct MachineView {
    /// The disk that holds the store.
    pub disk: Capacity,
    pub memory: Capacity,
    /// How many agents may work at once; `None` is as many as memory holds.
    pub slots: Option<u32>,
    /// Those on other machines.
    pub runners: Vec<crate::runner::RunnerView>,
    /// Why none can be reached, if the config names a cluster.
    pub outage: Option<String>,
}

#[derive(Debug, Default, Clone, Copy, Serialize, Deserialize, JsonSchema)]
pub struct Capacity {
    pub free_bytes: u64,
    pub total_bytes: u64,
}

/// Answers with server-sent events: one at once, then one whenever any view may have changed.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct WatchChanges {}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Change {
    pub at: Time,
}
