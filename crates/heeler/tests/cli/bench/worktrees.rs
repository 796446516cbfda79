//! Isolated calls in a large repository, beside a new git worktree for each.

use super::measure::{medians, milliseconds};
use super::repository;
use super::row::{Row, Target};

const CALLS: u32 = 30;
const EDIT: &str = "echo changed > 0/0.txt";

#[test]
#[ignore = "a benchmark"]
fn beside_git_worktree_add() {
    let home = repository(20_000);
    home.script(&format!(
        "await parallel([...Array({CALLS})].map(() => () => exec('{EDIT}', {{ isolation: 'worktree' }})))"
    ));
    home.start_daemon();
    let own = home.time("run test.js --concurrency 1 --permissions full") / f64::from(CALLS);
    let by_hand = format!(
        "git worktree add -q --detach ../plain && (cd ../plain && {EDIT} && git add -A &&
         git -c gc.auto=0 commit -qm work) && git worktree remove ../plain"
    );
    let [plain] = medians(3, || [milliseconds(|| drop(home.sh(&by_hand)))]);
    let row = Row::new("An isolated call, with 20,000 files", own, "ms");
    row.beside("a new git worktree", plain).aiming(Target::AtMost(0.5)).print();
}
