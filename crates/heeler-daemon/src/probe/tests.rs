//! The real git, and the real `gh` with a stand-in for GitHub on a Unix socket.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::time::Instant;

use heeler_core::oversight::PullRequestState::{self, Absent, Draft, Merged, Ready};
use heeler_core::oversight::Reading;
use heeler_testkit::{Answer, StandIn};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::github::GitHub;
use super::machine;
use super::pull_request::{INTERVAL, PullRequests};

/// A repository in `main`, whose remote is never contacted.
struct Scene {
    root: TempDir,
    github: GitHub,
    api: StandIn,
    pull_requests: PullRequests,
    now: Instant,
}

impl Scene {
    fn new() -> Self {
        let root = TempDir::new().unwrap();
        let socket = root.path().join("api.sock");
        let config = format!("http_unix_socket: {}\n", socket.display());
        fs::write(root.path().join("config.yml"), config).unwrap();
        let folder = root.path().to_str().unwrap();
        let environment = [
            ("GH_CONFIG_DIR", folder),
            ("HOME", folder),
            ("GH_HOST", "github.localhost"),
            ("GH_TOKEN", "stand-in"),
        ];
        let github = GitHub { environment: environment.map(|(a, b)| (a.into(), b.into())).into() };
        let (api, pull_requests) = (StandIn::on_socket(&socket), PullRequests::default());
        let scene = Self { root, github, api, pull_requests, now: Instant::now() };
        scene.git("", "init -b main main");
        scene.git("main", "remote add origin http://github.localhost/me/shop.git");
        scene.commit("main", "first");
        scene.git("main", "update-ref refs/remotes/origin/main main");
        scene.git("main", "branch --set-upstream-to origin/main");
        scene
    }

    fn git(&self, checkout: &str, line: &str) {
        let mut git = Command::new("git");
        git.env_clear().env("PATH", std::env::var("PATH").unwrap());
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.org"]);
        let output = git.args(line.split(' ')).current_dir(self.path(checkout)).output().unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
    }

    fn path(&self, checkout: &str) -> PathBuf {
        self.root.path().join(checkout)
    }

    fn commit(&self, checkout: &str, file: &str) {
        fs::write(self.path(checkout).join(file), file).unwrap();
        self.git(checkout, "add .");
        self.git(checkout, "commit -m Change");
    }

    /// A worktree on a branch of the same name, as if it had been pushed.
    fn pushed(&self, name: &str) {
        self.git("main", &format!("worktree add -b {name} ../{name}"));
        self.git(name, &format!("update-ref refs/remotes/origin/{name} HEAD"));
        self.git(name, &format!("branch --set-upstream-to origin/{name}"));
    }

    async fn look(&mut self, checkouts: &[&str]) -> Vec<(String, PullRequestState)> {
        let checkouts: Vec<_> = checkouts.iter().map(|name| self.path(name)).collect();
        let readings = self.pull_requests.look(&checkouts, Some(&self.github), self.now).await;
        let state = |reading| match reading {
            Reading::PullRequest { pull_request, .. } => (pull_request.branch, pull_request.state),
            other => panic!("{other:?} is no pull request"),
        };
        readings.into_iter().map(state).collect()
    }

    fn log_out(&mut self) {
        let names = [
            "GH_HOST",
            "GH_TOKEN",
            "GITHUB_TOKEN",
            "GH_ENTERPRISE_TOKEN",
            "GITHUB_ENTERPRISE_TOKEN",
        ];
        self.github.environment.extend(names.map(|name| (name.into(), String::new())));
    }

    fn will_find(&self, repository: Value) {
        self.api
            .will(Answer::Status(200, json!({ "data": { "repository": repository } }).to_string()));
    }
}

fn node(state: &str, is_draft: bool, owner: &str) -> Value {
    json!({
        "state": state, "isDraft": is_draft, "url": "https://github.localhost/me/shop/pull/1",
        "title": "Title", "isCrossRepository": owner != "me", "headRepositoryOwner": { "login": owner },
    })
}

#[tokio::test]
async fn a_repository_is_asked_about_once_in_five_minutes_and_only_for_pushed_branches() {
    let mut scene = Scene::new();
    scene.git("main", "worktree add -b local ../local");
    assert_eq!(
        scene.look(&["local", "main"]).await,
        [("local".into(), Absent), ("main".into(), Absent)]
    );
    assert!(scene.api.received().is_empty());

    ["123", "fix", "later"].into_iter().for_each(|name| scene.pushed(name));
    scene.will_find(json!({
        "b0": { "nodes": [node("OPEN", false, "stranger"), node("MERGED", false, "me")] },
        "b1": { "nodes": [node("CLOSED", false, "me"), node("OPEN", true, "me")] },
    }));
    assert_eq!(scene.look(&["123", "fix"]).await, [("123".into(), Merged), ("fix".into(), Draft)]);
    let variables = json!({ "owner": "me", "name": "shop", "b0": "123", "b1": "fix" });
    assert_eq!(scene.api.last().body["variables"], variables);

    scene.now += INTERVAL / 2;
    assert_eq!(scene.look(&["fix", "later"]).await, []);
    scene.now += INTERVAL / 2;
    scene.will_find(
        json!({ "b0": { "nodes": [node("OPEN", false, "me")] }, "b1": { "nodes": [] } }),
    );
    assert_eq!(
        scene.look(&["fix", "later"]).await,
        [("fix".into(), Ready), ("later".into(), Absent)]
    );
    assert_eq!(scene.api.received().len(), 2);
}

#[tokio::test]
async fn a_failed_query_costs_that_round_alone() {
    let mut scene = Scene::new();
    scene.pushed("fix");
    let limited = json!({ "errors": [{ "type": "RATE_LIMITED", "message": "Slow down" }] });
    for failure in [Answer::Status(502, "{}".into()), Answer::Status(200, limited.to_string())] {
        scene.api.will(failure);
        assert_eq!(scene.look(&["fix"]).await, []);
        scene.now += INTERVAL;
    }
    scene.will_find(json!({ "b0": { "nodes": [node("MERGED", false, "me")] } }));
    assert_eq!(scene.look(&["fix"]).await, [("fix".into(), Merged)]);
}

#[tokio::test]
async fn where_gh_is_of_no_use_git_tells_of_a_merge() {
    let hindrances: [fn(&mut Scene); 3] = [
        |scene| _ = scene.github.environment.insert("PATH".into(), "/nonexistent".into()),
        Scene::log_out,
        |scene| scene.git("main", "remote set-url origin ../elsewhere.git"),
    ];
    let merges = ["merge --ff-only fix", "merge --no-ff -m Merge fix", "cherry-pick -x fix"];
    for (hinder, merge) in hindrances.into_iter().zip(merges) {
        let mut scene = Scene::new();
        hinder(&mut scene);
        scene.pushed("fix");
        assert_eq!(scene.look(&["fix"]).await, [("fix".into(), Absent)], "{merge}: no commit yet");
        scene.commit("fix", "second");
        scene.now += INTERVAL;
        assert_eq!(scene.look(&["fix"]).await, [("fix".into(), Absent)]);
        scene.git("main", merge);
        scene.git("main", "update-ref refs/remotes/origin/main main");
        scene.now += INTERVAL;
        assert_eq!(scene.look(&["fix"]).await, [("fix".into(), Merged)], "{merge}");
        assert!(scene.api.received().is_empty());
    }
}

#[test]
fn a_folder_that_is_gone_does_not_hide_the_disk() {
    let folder = TempDir::new().unwrap();
    let readings = machine::read([&folder.path().join("gone"), folder.path()].into_iter());
    let Reading::Disk { path, free_bytes } = &readings[0] else { panic!("{readings:?}") };
    assert!(path == folder.path() && *free_bytes > 0);
}
