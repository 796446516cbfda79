//! The HTTP API: each route's body and reply.
//!
//! A route is `POST /api/NAME` with a JSON body. An error is a [`Refusal`](crate::refusal::Refusal)
//! with a 4xx or 5xx status. An `id` given as text may be a unique prefix.

mod ask;
mod authority;
mod change;
mod daemon;
mod notice;
mod routes;
mod run;
mod session;

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use ask::*;
pub use authority::*;
pub use change::*;
pub use daemon::*;
pub use notice::*;
pub(crate) use routes::describe_routes;
pub use run::*;
pub use session::*;

pub trait Route: Serialize + DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    type Reply: Serialize + DeserializeOwned + JsonSchema + Send + 'static;
}

/// With this header, which holds a [`Stem`](crate::id::Stem), a call that would be the user's is a guest's.
pub const GUEST_HEADER: &str = "heeler-guest";

pub type Environment = BTreeMap<String, String>;

/// Where the calling command runs. Its agents get the same.
#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Place {
    pub directory: PathBuf,
    pub environment: Environment,
}
