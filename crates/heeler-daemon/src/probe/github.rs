//! The pull requests of a repository's branches, in one query through `gh`.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use heeler_core::api::Environment;
use heeler_core::oversight::{PullRequest, PullRequestState};
use serde::Deserialize;
use tokio::process::Command;

use super::branch::{Upstream, run};

const LOGIN_NEEDED: i32 = 4;
const FIELDS: &str = "state isDraft url title isCrossRepository headRepositoryOwner { login }";

#[derive(Default)]
pub struct GitHub {
    /// Added to the daemon's own.
    pub environment: Environment,
}

pub enum Miss {
    /// `gh` is not installed or logged in, or the repository is not on GitHub.
    Unusable,
    Failed,
}

/// The pull requests that have each upstream's branch name, newest first.
pub struct Found(BTreeMap<String, Nodes>);

#[derive(Deserialize)]
struct Answer {
    data: Data,
}

#[derive(Deserialize)]
struct Data {
    repository: BTreeMap<String, Nodes>,
}

#[derive(Deserialize)]
struct Nodes {
    nodes: Vec<Node>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Node {
    state: State,
    is_draft: bool,
    url: String,
    title: String,
    is_cross_repository: bool,
    head_repository_owner: Option<Owner>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
enum State {
    Open,
    Closed,
    Merged,
}

#[derive(Deserialize)]
struct Owner {
    login: String,
}

impl GitHub {
    pub async fn query(&self, checkout: &Path, upstreams: &[&Upstream]) -> Result<Found, Miss> {
        let mut gh = Command::new("gh");
        gh.envs(&self.environment).env_remove("GH_FORCE_TTY").env_remove("CLICOLOR_FORCE");
        gh.env("GH_PROMPT_DISABLED", "1").env("GH_NO_UPDATE_NOTIFIER", "1");
        // gh fills these two in. A branch goes by -f, which takes it as text whatever it looks like.
        gh.args(["api", "graphql", "-F", "owner={owner}", "-F", "name={repo}"]);
        gh.args(["-f", &format!("query={}", query(upstreams.len()))]);
        for (index, upstream) in upstreams.iter().enumerate() {
            gh.args(["-f", &format!("b{index}={}", upstream.head)]);
        }
        let output = run(&mut gh, checkout).await.map_err(|error| match error.kind() {
            ErrorKind::NotFound => Miss::Unusable,
            _ => Miss::Failed,
        })?;
        let is_elsewhere = String::from_utf8_lossy(&output.stderr).contains("git remotes");
        match output.status.code() {
            Some(0) => serde_json::from_slice(&output.stdout)
                .map(|answer: Answer| Found(answer.data.repository))
                .map_err(|_| Miss::Failed),
            code if code == Some(LOGIN_NEEDED) || is_elsewhere => Err(Miss::Unusable),
            _ => Err(Miss::Failed),
        }
    }
}

fn query(branches: usize) -> String {
    let variables: String = (0..branches).map(|n| format!(", $b{n}: String!")).collect();
    let order = "orderBy: {field: CREATED_AT, direction: DESC}";
    let list = |n| format!("pullRequests(headRefName: $b{n}, first: 30, {order})");
    let lists: String =
        (0..branches).map(|n| format!("b{n}: {} {{ nodes {{ {FIELDS} }} }} ", list(n))).collect();
    let repository = format!("repository(owner: $owner, name: $name) {{ {lists}}}");
    format!("query($owner: String!, $name: String!{variables}) {{ {repository} }}")
}

impl Found {
    /// Of the upstream at this place in the query: its open pull request, else its newest.
    pub fn pull_request(&self, index: usize, upstream: &Upstream) -> Option<PullRequest> {
        let nodes = &self.0.get(&format!("b{index}"))?.nodes;
        let own = nodes.iter().filter(|node| node.comes_from(upstream));
        let node = own.min_by_key(|node| node.state != State::Open)?;
        let state = match node.state {
            State::Open if node.is_draft => PullRequestState::Draft,
            State::Open => PullRequestState::Ready,
            State::Closed => PullRequestState::Closed,
            State::Merged => PullRequestState::Merged,
        };
        let (url, title) = (Some(node.url.clone()), Some(node.title.clone()));
        Some(PullRequest { branch: upstream.head.clone(), state, url, title })
    }
}

impl Node {
    /// Anybody's fork may have a branch of the same name.
    fn comes_from(&self, upstream: &Upstream) -> bool {
        let owner =
            upstream.url.trim_end_matches('/').rsplit(['/', ':']).nth(1).unwrap_or_default();
        let is_owner = |it: &Owner| it.login.eq_ignore_ascii_case(owner);
        !self.is_cross_repository || self.head_repository_owner.as_ref().is_some_and(is_owner)
    }
}
