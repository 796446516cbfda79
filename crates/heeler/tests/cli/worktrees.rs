//! Where isolated requests work, and what they build on.

use serde_json::json;

use crate::harness::{Home, eventually, id_of};

const FULL: &str = "run test.js --permissions full";

#[test]
fn an_item_goes_on_from_its_own_commit_and_a_join_merges() {
    let home = Home::with_repository(&[("app/kept", "committed\n")]);
    home.write("app/kept", "uncommitted\n");
    home.write("app/loose", "untracked\n");
    home.script(
        "const seen = await pipeline(['a', 'b'],
           (name) => agent(`SHELL touch ${name}; git add ${name}; git commit -qm mine`, { isolation: 'worktree' }),
           (_, name) => agent(`EDIT ${name}2 more`),
           async () => (await exec('echo *')).stdout)
         return [...seen, (await exec('echo *; cat kept loose')).stdout]",
    );
    let before = home.checkout();
    let run = home.sh("cd app && heeler run ../test.js --permissions full --json");
    let run: serde_json::Value = serde_json::from_str(&run).unwrap();
    let joined = "a a2 b b2 kept loose\nuncommitted\nuntracked\n";
    assert_eq!(run["result"], json!(["a a2 kept loose\n", "b b2 kept loose\n", joined]));
    assert_eq!(home.checkout(), before);
    let diff = home.json(&format!("diff {}", id_of(&run)));
    assert_eq!(diff["files"], json!(["app/a", "app/a2", "app/b", "app/b2"]));
    assert_eq!(home.sh("git worktree list | wc -l; git stash list").trim(), "1");
}

#[test]
fn a_directory_is_reused_and_nothing_leaks_into_the_next_item() {
    let home = Home::with_repository(&[(".gitignore", "built\n")]);
    home.script(
        "const look = (n) => agent(`SHELL pwd; ls; git status -s; touch own${n}; git add .`)
         const seen = await parallel([1, 2, 3].map((n) => () => look(n)))
         const build = async () => { await exec('test ! -e built && touch built'); return (await exec('rm built')).ok }
         return [new Set(seen).size, ...await parallel([build, build])]",
    );
    assert_eq!(
        home.json(&format!("{FULL} --isolate --concurrency 1"))["result"],
        json!([1, true, true])
    );
}

#[test]
fn a_conflict_at_a_join_shows_as_markers_until_a_later_request_resolves_it() {
    let home = Home::with_repository(&[("file", "old\n")]);
    home.script(
        "await parallel(['one', 'two'].map((word) => () => agent(`SHELL echo ${word} > file`)))
         return await agent('SHELL grep -c ^======= file; echo both > file')",
    );
    let run =
        home.heeler(&format!("{FULL} --isolate --json")).exits(0).says("conflict markers in file");
    assert_eq!(run.json()["result"], "1");
    home.heeler(&home.apply_line(&id_of(&run.json()))).exits(0);
    assert_eq!(home.read("file"), "both\n");
}

#[test]
fn only_what_the_latest_replay_used_is_applied() {
    let home = Home::with_repository(&[]);
    let script = |second: &str| {
        home.script(&format!("await agent('EDIT first 1'); await agent('EDIT {second} 2')"));
    };
    script("old");
    let id = home.begin("run test.js --isolate");
    script("new");
    home.json(&format!("resume {id} --script test.js"));
    assert_eq!(home.json(&format!("diff {id}"))["files"], json!(["first", "new"]));
    assert_eq!((home.prompts().len(), home.json("asks").as_array().unwrap().len()), (3, 1));
}

#[test]
fn a_directory_outlasts_a_crash_and_a_pause_and_a_cancel_keeps_its_work() {
    let home = Home::with_repository(&[]);
    let [half, go, more] =
        ["half", "go", "more"].map(|name| home.tmp().join(name).display().to_string());
    home.script(&format!(
        "await agent('SHELL echo 1 > work; touch {half} ;; UNTIL {go} ;; SHELL echo 2 >> work; touch {more} ;; UNTIL never')"
    ));
    let id = home.begin(&format!("{FULL} --isolate --detach"));
    eventually("it has begun", || std::fs::exists(&half).unwrap());
    home.kill_daemon();
    home.heeler(&format!("pause {id}")).exits(0);
    home.sh(&format!("touch {go}"));
    home.json(&format!("resume {id} --detach"));
    eventually("it has gone on", || std::fs::exists(&more).unwrap());
    home.heeler(&format!("cancel {id}")).exits(0);
    home.heeler(&format!("diff {id}")).prints("unfinished");
    home.heeler(&home.apply_line(&id)).exits(0);
    assert_eq!(home.read("work"), "1\n2\n");
}

#[test]
fn what_a_failed_request_left_is_offered_apart() {
    let home = Home::with_repository(&[]);
    home.script("await agent('EDIT half x ;; REFUSE no'); await agent('EDIT whole x')");
    let id = id_of(&home.heeler("run test.js --isolate --json").exits(3).json());
    assert_eq!(home.json(&format!("diff {id}"))["files"], json!(["whole"]));
    assert_eq!(home.json(&format!("diff {id} --with 1"))["files"], json!(["half", "whole"]));
    home.heeler(&format!("discard {id}")).exits(0);
    assert_eq!(
        (home.sh("git for-each-ref refs/heeler"), home.json("asks")),
        (String::new(), json!([]))
    );
}

#[test]
fn work_in_a_submodule_is_kept_and_reaches_no_other_item() {
    let home = Home::with_repository(&[("file", "old\n")]);
    let submodule = "git -c protocol.file.allow=always submodule -q";
    home.sh(&format!("{submodule} add \"$PWD\" lib && git commit -qm more"));
    let fill = format!("ls -A lib; {submodule} update --init");
    let commands = json!([
        "echo one > lib/loose; touch outer",
        format!("{fill}; echo two > lib/file"),
        format!("{fill}; cat lib/file"),
        format!("{fill}; cat lib/file"),
    ]);
    home.script(&format!("return parallel({commands}.map((it) => () => agent(`SHELL ${{it}}`)))"));
    let run = home.heeler("run test.js --isolate --concurrency 1 --json");
    let run = run.exits(0).says("changes in the submodule lib").json();
    assert_eq!([&run["result"][2], &run["result"][3]], ["old", "old"]);
    assert_eq!(home.json(&format!("diff {}", id_of(&run)))["files"], json!(["outer"]));
    assert_eq!(home.sh("cat $HEELER_HOME/worktrees/*/*/*/lib/*"), "one\ntwo\n");
}

#[test]
fn a_proposed_set_up_is_approved_once_for_its_text() {
    let home = Home::with_repository(&[(".gitignore", ".env\nmade\n")]);
    home.write(".env", "secret\n");
    home.write(".heeler/worktree.toml", "copy = ['.env']\nsetup = 'cp .env made'");
    home.script("return await agent('SHELL cat made || true', { isolation: 'worktree' })");
    let run = home.spawn("run test.js");
    let ask = home.next_ask();
    assert!(ask["detail"].as_str().unwrap().contains("run: cp .env made"));
    home.heeler(&format!("approve {}", id_of(&ask))).exits(0);
    run.wait().exits(0).prints("secret");
    assert_eq!(home.json("run test.js --unattended")["result"], "secret");

    home.write(".heeler/worktree.toml", "setup = 'echo other > made'");
    home.heeler("run test.js --unattended").exits(0).says("without the repository's set-up");
    home.configure(&format!("[worktrees.{:?}]\nsetup = 'echo broken; false'", home.path("")));
    home.heeler("run test.js").exits(1).says("broken");
}

#[test]
fn an_isolated_session_offers_its_changes_after_each_turn() {
    let home = Home::with_repository(&[]);
    let id = home.begin("start 'EDIT one 1' --isolate");
    assert_eq!(home.next_ask()["kind"], "apply");
    home.heeler(&home.apply_line(&id)).exits(0);
    home.heeler(&format!("send {id} 'EDIT one 2'")).exits(0);
    home.heeler(&format!("approve {}", id_of(&home.next_ask()))).exits(0);
    assert_eq!(home.read("one"), "2");
}

#[test]
fn an_unfit_directory_is_refused_before_anything_is_spent() {
    let home = Home::new();
    home.script("await agent('first'); await agent('x', { isolation: 'worktree' })");
    let refused = |why: &str| {
        for line in ["run test.js", "start hello --isolate"] {
            home.heeler(line).exits(2).says(why);
        }
    };
    refused("need a git repository");
    home.sh("git init -q .");
    refused("need a commit");
    home.sh("git config user.name test && git config user.email test@localhost
             git commit -q --allow-empty -m first && GIT_SEQUENCE_EDITOR='echo break >' git rebase -qi HEAD");
    refused("middle of a rebase");
    assert_eq!((home.prompts().len(), home.json("runs")), (0, json!([])));
}

#[test]
fn an_agents_own_commits_and_untracked_files_are_still_its_change_after_a_resume() {
    let home = Home::with_repository(&[]);
    let [half, go] = ["half", "go"].map(|name| home.tmp().join(name).display().to_string());
    let commit = "git -c user.name=a -c user.email=a@localhost commit -qm mine";
    home.script(&format!(
        "await agent('SHELL touch committed; git add committed; {commit} && touch loose {half} ;; UNTIL {go}')"
    ));
    let id = home.begin(&format!("{FULL} --isolate --detach"));
    eventually("it has committed", || std::fs::exists(&half).unwrap());
    home.heeler(&format!("pause {id}")).exits(0);
    home.heeler("daemon stop").exits(0);
    home.sh(&format!("touch {go}"));
    home.json(&format!("resume {id}"));
    assert_eq!(home.json(&format!("diff {id}"))["files"], json!(["committed", "loose"]));
}
