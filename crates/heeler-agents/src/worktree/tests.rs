use std::process::Command;

use heeler_core::api::Place;
use heeler_core::apply::{Landing, Outcome};
use heeler_core::id::{Owner, SessionId, Stem};
use heeler_core::time::Time;
use heeler_core::worktree::{Patch, Setup};
use heeler_home::Home;
use tempfile::TempDir;

use super::*;

struct Rig {
    base: Base,
    _scratch: TempDir,
}

fn sh(directory: &Path, script: &str) -> String {
    let mut shell = Command::new("sh");
    shell.env_clear().env("PATH", std::env::var("PATH").unwrap()).current_dir(directory);
    let output = shell.args(["-ec", script]).output().unwrap();
    assert!(output.status.success(), "{script}: {output:?}");
    output.stdout.escape_ascii().to_string()
}

/// The name, kind, mode and content of every file.
fn listing(directory: &Path) -> String {
    let list = "find . -name .git -prune -o -type l -printf '%p -> %l\\n' -o -type d -print -o \
                -printf '%m ' -exec cksum {} \\; | LC_ALL=C sort";
    sh(directory, list)
}

impl Rig {
    /// The files that `committed` makes are committed, and then `then` runs.
    fn new(committed: &str, then: &str) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let commit =
            "git add -A; git -c user.name=a -c user.email=a@b commit -qm first --allow-empty";
        sh(scratch.path(), &format!("git init -q repo; cd repo\n{committed}\n{commit}\n{then}"));
        let (home, directory) =
            (Home::at(&scratch.path().join("home")), scratch.path().join("repo"));
        home.create().unwrap();
        let place = Place { directory: directory.canonicalize().unwrap(), environment: [].into() };
        let (checkout, owner) = (find_checkout(&place).unwrap(), Owner::Session(Stem::new(1)));
        let base = take_base(checkout, owner, Setup::default(), &home, Time(4 << 40)).unwrap();
        Self { base, _scratch: scratch }
    }

    fn root(&self) -> &Path {
        &self.base.checkout.root
    }

    /// Runs a script in a worktree, and readies what it changed.
    fn work(&self, script: &str) -> Landing {
        let (slot, from) = (Slot::new(&self.base, 0), self.base.commit.clone());
        slot.reset(&from, false).unwrap();
        sh(&self.base.worktree(0), script);
        let to = slot.commit(&from, "work").unwrap().commit.unwrap();
        let session = SessionId::Background(Stem::new(1));
        let patch = Patch { session, name: String::new(), from, to, finished: true };
        let change = Repository(&self.base).offer(&[patch]).unwrap().unwrap();
        Landing { change, branch: None, after: None }
    }
}

const FILES: &str = "seq 50 > moved; echo x > gone; echo x > tool; echo x > grows; mkdir shrinks old
    echo x > shrinks/in; echo x > old/last; ln -s moved link; ln -s old door; printf 'a\\r\\n' > dos.txt";

const CHANGES: &str = r#"mv moved 'new name'; rm -r gone grows shrinks old link door; chmod +x tool
    mkdir grows door; echo y > grows/in; echo y > door/in; echo y > shrinks; ln -s /nowhere link
    printf 'b\r\n' >> dos.txt; printf '\0\1\377' > binary; git init -q inner; echo y > inner/file
    touch -- -rf ':(top)*' "$(printf 'new\nline\377')""#;

#[test]
fn every_kind_of_change_lands_byte_for_byte_whatever_the_repository_configures() {
    let hostile = "git config core.autocrlf true; git config core.fileMode false
        git config filter.loud.smudge 'tr a-z A-Z'; git config filter.loud.clean false
        for hook in post-checkout reference-transaction post-index-change; do
            printf '#!/bin/sh\\ntouch hooked; exit 1' > .git/hooks/$hook; chmod +x .git/hooks/$hook
        done";
    let rig = Rig::new(&format!("{FILES}; echo '* text filter=loud' > .gitattributes"), hostile);
    let before = listing(rig.root());
    Slot::new(&rig.base, 0).reset(&rig.base.commit, false).unwrap();
    assert_eq!(listing(&rig.base.worktree(0)), before);

    let landing = rig.work(CHANGES);
    assert_eq!(Repository(&rig.base).land(&landing), Outcome::Applied);
    assert_eq!(listing(rig.root()), listing(&rig.base.worktree(0)));

    Slot::new(&rig.base, 0).reset(&rig.base.commit, false).unwrap();
    assert_eq!(listing(&rig.base.worktree(0)), before);
}

/// A crash leaves some of the renames done. Each case does that many by hand.
#[test]
fn a_swap_cut_off_after_any_rename_is_finished_or_undone() {
    let renames = ["a $S/old-0", "b $S/old-1", "$S/new-0 a", "$S/new-2 c"];
    for (done, is_obstructed) in (0..=renames.len()).flat_map(|done| [(done, false), (done, true)])
    {
        let rig = Rig::new("echo old > a; echo old > b", "");
        let (repository, before) = (Repository(&rig.base), listing(rig.root()));
        let landing = rig.work("echo new > a; rm b; echo c > c; echo d > d");
        assert!(repository.stage(&landing, &repository.snapshot().unwrap()).unwrap().is_empty());
        let moves: String = renames[..done].iter().map(|it| format!("mv {it}\n")).collect();
        sh(rig.root(), &format!("S=.git/heeler-{}\n{moves}", rig.base.owner));
        if is_obstructed {
            sh(rig.root(), "echo mine > d");
            assert!(matches!(repository.land(&landing), Outcome::Failed(_)));
            sh(rig.root(), "grep mine d; rm d");
            assert_eq!(listing(rig.root()), before);
        } else {
            assert_eq!(repository.land(&landing), Outcome::Applied);
            assert_eq!(listing(rig.root()), listing(&rig.base.worktree(0)));
        }
    }
}

#[test]
fn a_file_that_the_user_saves_during_an_apply_is_kept() {
    let rig = Rig::new("seq 9 > a; seq 9 > b; seq 9 > c", "");
    let (repository, landing) = (Repository(&rig.base), rig.work("sed -i s/1/one/ a b"));
    let snapshot = repository.snapshot().unwrap();
    sh(rig.root(), "echo mine >> a; echo mine >> c");
    assert_eq!(repository.stage(&landing, &snapshot).unwrap(), ["a"]);
    assert_eq!(repository.land(&landing), Outcome::Applied);
    sh(rig.root(), "grep one a; grep mine a; grep one b; grep mine c");
}

#[test]
fn a_change_lands_in_every_kind_of_repository() {
    let commit = "git add -A; git -c user.name=a -c user.email=a@b commit -qm more";
    for then in [
        format!("rm -rf .git; git init -q --object-format=sha256; {commit}"),
        format!(
            "touch b; {commit}; cd ..; mv repo full; git clone -q --depth 1 file://$PWD/full repo"
        ),
        "cd ..; mv repo main; git -C main worktree add -q ../repo".into(),
        "git update-index --split-index; echo '* merge=union' > .git/info/attributes".into(),
    ] {
        let exclude = "echo secret >> $(git rev-parse --git-path info/exclude)";
        let rig = Rig::new("seq 9 > a", &format!("{then}; cd ../repo 2>&- || cd repo; {exclude}"));
        let landing = rig.work("sed -i s/1/one/ a; touch secret");
        assert_eq!(landing.change.files, ["a"], "{then}");
        sh(rig.root(), "sed -i s/1/uno/ a");
        assert_eq!(Repository(&rig.base).land(&landing), Outcome::Moved(vec!["a".into()]));
        sh(rig.root(), "sed -i 's/uno/1/; s/9/nine/' a");
        assert_eq!(Repository(&rig.base).land(&landing), Outcome::Applied, "{then}");
        sh(rig.root(), "grep one a; grep nine a");
    }
}

#[test]
fn nothing_is_written_over_an_ignored_file_or_through_a_link() {
    let rig = Rig::new(
        "printf '.env\\nout\\n' > .gitignore",
        "echo mine > .env; mkdir ../away; ln -s ../away out",
    );
    let (repository, before) = (Repository(&rig.base), listing(rig.root()));
    let over = rig.work("echo theirs > .env; git add -f .env");
    assert_eq!(repository.land(&over), Outcome::Moved(vec![".env".into()]));
    let through = rig.work("rm .gitignore; mkdir out; touch out/file");
    assert!(
        matches!(repository.land(&through), Outcome::Failed(it) if it.contains("symbolic link"))
    );
    assert_eq!((listing(rig.root()), sh(rig.root(), "ls ../away")), (before, String::new()));
    for path in ["../file", "/file", ".git/config", "a/.GIT/config"] {
        assert!(swap::check_path(rig.root(), path.as_ref()).is_err(), "{path}");
    }
}
