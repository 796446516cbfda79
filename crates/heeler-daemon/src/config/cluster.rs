//! `[cluster]`: how to reach NATS. `[runner]`: what this machine takes on as a runner.

use std::collections::BTreeSet;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Duration;

use heeler_core::authority::Mode;
use schemars::JsonSchema;
use serde::Deserialize;
use url::Url;

use super::value::Span;

/// Several renewals must fit into it.
const SHORTEST_LEASE: Duration = Duration::from_secs(5);

#[derive(Clone, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClusterEntry {
    /// `nats://` or `tls://` URLs, with commas between them. Each may hold a user and a password,
    /// or a token.
    #[schemars(with = "String")]
    pub nats: Servers,
    /// A file with a JWT and its NKey. Paths are relative to this file.
    pub credentials: Option<PathBuf>,
    /// A file of the certificates to trust. Unset, the system's.
    pub ca: Option<PathBuf>,
    /// A file with the client's certificate.
    pub certificate: Option<PathBuf>,
    /// A file with its key.
    pub key: Option<PathBuf>,
    /// How long a claim lasts without a renewal.
    #[schemars(with = "Option<Span>")]
    #[schemars(extend("default" = super::usual().lease))]
    pub(super) lease: Option<LeaseLength>,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RunnerEntry {
    /// Requests at work at once, unless `--slots` is given. Fewer if memory holds fewer.
    pub slots: Option<NonZeroU32>,
    /// The agents that it offers. Unset, all that are installed, `rehearsal` and `exec`.
    pub agents: Option<BTreeSet<String>>,
    /// The widest mode.
    pub permissions: Option<Mode>,
}

/// URLs with commas between them. Each may hold a user and a password, or a token.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Servers(pub Vec<Url>);

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "Span")]
pub struct LeaseLength(pub Duration);

impl ClusterEntry {
    /// A relative path starts at the config.
    pub(super) fn anchor(&mut self, folder: &Path) {
        let paths = [&mut self.credentials, &mut self.ca, &mut self.certificate, &mut self.key];
        paths.into_iter().flatten().for_each(|path| *path = folder.join(&path));
    }

    pub(super) fn secret_files(&self) -> impl Iterator<Item = PathBuf> {
        self.credentials.iter().chain(&self.key).cloned()
    }
}

impl TryFrom<String> for Servers {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let parse = |text: &str| {
            let scheme = if text.contains("://") { "" } else { "nats://" };
            let url = Url::parse(&format!("{scheme}{}", text.trim())).ok();
            url.filter(|url| matches!(url.scheme(), "nats" | "tls") && url.has_host())
        };
        // The text is not quoted, as it may hold a password.
        let servers = text.split(',').map(parse).collect::<Option<_>>();
        servers
            .map(Self)
            .ok_or("this is no URL such as \"nats://HOST:4222\" or \"tls://HOST:4222\"")
    }
}

impl TryFrom<Span> for LeaseLength {
    type Error = &'static str;

    fn try_from(Span(length): Span) -> Result<Self, Self::Error> {
        (length >= SHORTEST_LEASE).then_some(Self(length)).ok_or("a lease lasts 5s or longer")
    }
}
