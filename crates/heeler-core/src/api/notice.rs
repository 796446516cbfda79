//! What needs a person, and what they have been told.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::notice::{Hush, Subject};
use crate::time::Time;

/// Open asks and live problems.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListNeeds {
    /// Where `meanwhile` begins; a day ago unless given.
    pub since: Option<Time>,
}

/// The inbox, newest first.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListNotices {
    pub limit: Option<u32>,
}

/// Snoozes or mutes a subject, and all that is part of it.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct HushSubject {
    /// Of a run, a session or a notice; or a workspace's absolute path.
    pub id: String,
    /// `None` ends either.
    pub hush: Option<Hush>,
}

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct ListHushes {}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct HushView {
    pub subject: Subject,
    pub hush: Option<Hush>,
}
