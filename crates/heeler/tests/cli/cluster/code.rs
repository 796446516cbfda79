//! Files travel to a runner, and changes come back for the same reviewed apply.

use std::fs;

use serde_json::json;

use super::rig::{Nats, Runner};
use crate::harness::{Home, eventually, id_of, sandboxed};

#[test]
fn each_step_builds_on_the_last_whichever_runner_has_it() {
    let nats = Nats::start();
    let home = nats.join(Home::with_repository(&[("kept", "old"), (".gitignore", ".env")]), "");
    home.sh("printf dirty > kept; printf new > untracked; echo secret > .env; head -c 3000000 /dev/urandom > large");
    let _runners = ["a", "b"].map(|name| {
        let theirs = nats.join(Home::new(), "");
        theirs.add_agent(name, &[]);
        Runner::start(theirs, name)
    });
    home.script(
        "const seen = await agent('SHELL cat kept untracked; git log --format=%s; ls -A', { agent: 'a' })
         await parallel([() => agent('EDIT one 1', { agent: 'a' }), () => agent('SHELL rm kept; rev large > larger', { agent: 'b' })])
         await agent('SHELL cp one two', { agent: 'b' })
         return [seen, (await exec('cat one two; ls kept')).stdout]",
    );
    let before = home.checkout();
    let run = home.json("run test.js --remote --permissions full");
    let listed = ".git\n.gitignore\nkept\nlarge\ntest.js\nuntracked";
    assert_eq!(
        run["result"],
        json!([format!("dirtynewUncommitted changes\nfirst\n{listed}"), "11"])
    );
    assert_eq!(home.checkout(), before);
    assert_eq!(
        home.json(&format!("diff {}", id_of(&run)))["files"],
        json!(["kept", "larger", "one", "two"])
    );
    home.heeler(&home.apply_line(&id_of(&run))).exits(0);
    assert_eq!((home.read("two"), home.path("kept").exists()), ("1".into(), false));
}

#[test]
fn only_recent_history_travels_also_from_a_shallow_clone() {
    let nats = Nats::start();
    let (home, runner) =
        (nats.join(Home::with_repository(&[("in/file", "")]), ""), nats.runner("build", ""));
    home.sh("c=HEAD; for n in $(seq 210); do c=$(git commit-tree -p $c -m $n HEAD:); done; git reset -q $c");
    home.script("return agent('SHELL git rev-list --count HEAD; ls; touch more')");
    let count = |folder: &str| {
        let said = home
            .sh(&format!("cd {folder} && heeler run {} --remote", home.path("test.js").display()));
        said.split_whitespace().map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(count("in"), ["200", "file"]);
    home.sh("git clone -q --depth 3 file://$PWD ../shallow");
    assert_eq!(count("../shallow"), ["4", "in"]);
    let worktrees = runner.home.files().of_runner("build").worktrees();
    let is_left = |it: fs::DirEntry| it.file_name() != ".bin";
    eventually("its files are gone", || !fs::read_dir(&worktrees).unwrap().flatten().any(is_left));
}

#[test]
fn the_set_up_runs_on_a_runner_that_allows_it() {
    let nats = Nats::start();
    let home = nats.join(Home::with_repository(&[(".gitignore", "made")]), "");
    home.configure(&format!("[worktrees.{:?}]\nsetup = 'echo $WHOSE > made'", home.path("")));
    home.script("return agent('SHELL cat made || echo none')");
    let runner = nats.runner("open", "");
    assert_eq!(home.json("run test.js --remote")["result"], "open");
    drop(runner);
    let _runner = nats.runner("strict", "[runner]\npermissions = 'edit'");
    let run = home.json("run test.js --remote");
    assert!(run["result"].as_str().unwrap().contains("none"), "{run}");
    home.heeler(&format!("logs {}-1", id_of(&run))).prints("without the worktree's set-up");
}

#[test]
fn a_real_agent_on_a_runner_edits_and_asks_and_its_change_is_applied_at_home() {
    sandboxed(|| {
        let nats = Nats::start();
        let home = nats.join(Home::in_sandbox(), "");
        let _runner = Runner::start(nats.join(Home::in_sandbox(), ""), "build");
        home.sh(
            "git init -q . && git -c user.name=a -c user.email=a@b commit -q --allow-empty -m a",
        );
        home.script(
            "await agent('MOCK_EDIT claude.txt', { agent: 'claude', model: 'gpt-5-mini' })
             await agent('MOCK_RUN cp claude.txt codex.txt', { agent: 'codex' })",
        );
        let run = home.begin("run test.js --remote --permissions ask --detach");
        for file in ["claude.txt", "codex.txt"] {
            eventually("it asks", || {
                home.json("asks")[0]["detail"].as_str().is_some_and(|it| it.contains(file))
            });
            home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
        }
        home.heeler(&format!("wait {run}")).exits(0);
        assert!(!home.path("claude.txt").exists());
        assert!(home.requests(&run)[0]["model"].as_str().unwrap().contains("haiku"));
        home.heeler(&home.apply_line(&run)).exits(0);
        assert_eq!(home.read("codex.txt").trim(), "edited");
    });
}

#[test]
fn files_travel_before_a_first_commit() {
    let nats = Nats::start();
    let (home, _runner) = (nats.join(Home::new(), ""), nats.runner("build", ""));
    home.sh("git init -q . && printf text > one");
    home.script("await agent('SHELL cp one two')");
    let run = home.begin("run test.js --remote");
    home.heeler(&home.apply_line(&run)).exits(0);
    assert_eq!(home.read("two"), "text");
    home.sh("! git rev-parse --quiet --verify HEAD");
}

#[test]
fn a_worker_gets_a_remote_runs_requests_unless_they_build_on_a_runners_changes() {
    let nats = Nats::start();
    let home = nats.join(Home::with_repository(&[]), "[agents.farm]\nprotocol = 'external'");
    let _runner = nats.runner("build", "");
    home.script(
        "const ask = () => agent('Think', { agent: 'farm' }).catch((error) => error.message)
         await agent('ANSWER nothing has changed')
         const before = await ask()
         await agent('EDIT file text')
         return [before, await ask()]",
    );
    let run = home.begin("run test.js --remote --detach");
    let claim = home.json("work claim --agent farm --lease 1h --wait 1m")["claim"].take();
    home.heeler(&format!("work answer {} done", claim.as_str().unwrap())).exits(0);
    let result = home.heeler(&format!("wait {run} --json")).exits(3).json()["result"].take();
    assert_eq!(result[0], "done");
    assert!(result[1].as_str().unwrap().contains("cannot enforce isolation"), "{result}");
    assert!(!home.path("file").exists());
    home.heeler("run test.js --remote --isolate").exits(3).prints("cannot enforce isolation");
}
