use super::*;

/// `B` where a loop begins, `O` where it is over.
fn timeline(steps: &[Step]) -> String {
    let mut detector = Detector::default();
    let mark = |step| match detector.observe(&Thresholds::default(), step) {
        Some(Finding::Began(_)) => 'B',
        Some(Finding::Over) => 'O',
        None => '.',
    };
    steps.iter().map(mark).collect()
}

#[test]
fn a_success_or_a_different_failure_ends_a_loop() {
    let stuck = vec![build(0, &[71]); 3];
    let other = vec![run("cargo build", "error: no manifest", 101); 3];
    assert_eq!(timeline(&[&stuck[..], &[green()], &stuck].concat()), "..BO..B");
    assert_eq!(timeline(&[&stuck[..], &other, &stuck].concat()), "..BO.BO.B");
    assert_eq!(timeline(&[&stuck[..], &[run("cargo test", "4 passed", 0)]].concat()), "..BO");

    let broken = vec![run("./deploy", "broken", 3); 3];
    assert_eq!(timeline(&[&broken[..], &[run("./login", "hi", 0)], &broken].concat()), "..BO..B");
}

#[test]
fn reading_editing_and_probing_do_not_end_it() {
    let steps = rounds(40, |n| {
        let probe = run(&format!("./query {n}"), &format!("{n} rows"), 0);
        [
            read(&format!("{n}.rs"), &n.to_string()),
            probe,
            edit(n),
            run("ruff check", "", 0),
            build(n, &[71]),
        ]
    });
    assert_one_loop(&steps, 15, LoopKind::SameError);
}

#[test]
fn new_work_ends_a_cycle() {
    let steps = [vec![read("a.rs", "a"); 5], rounds(4, |n| [edit(n)])].concat();
    assert_eq!(timeline(&steps), "...B....O");
}

#[test]
fn a_restart_at_any_step_changes_nothing() {
    let steps = [rounds(5, |n| [edit(n), build(n, &[71])]), vec![green(); 7]].concat();
    let (mut running, mut restarted) = (Detector::default(), Detector::default());
    for step in &steps {
        restarted = serde_json::from_str(&serde_json::to_string(&restarted).unwrap()).unwrap();
        assert_eq!(
            restarted.observe(&Thresholds::default(), step),
            running.observe(&Thresholds::default(), step)
        );
    }
    assert_eq!(findings(&steps).len(), 3);
}

#[test]
fn its_size_is_bounded() {
    let mut detector = Detector::default();
    let long = "é ".repeat(500);
    for n in 0..300 {
        detector.observe(
            &Thresholds::default(),
            &run(&format!("./run{n} {long}"), &format!("{n} {long}"), 1),
        );
    }
    assert!(serde_json::to_string(&detector).unwrap().len() < 40_000);
}

#[test]
fn evidence_is_plain_and_never_holds_half_a_secret() {
    let command = format!("./deploy \x1b[31m--token ghp_{}", "a1".repeat(50));
    let steps = vec![run(&command, "\x1b[1mdenied\x07\n\nby policy", 1); 3];
    let found = assert_one_loop(&steps, 3, LoopKind::SameError);
    assert_eq!(found.title, "Same failure 3x: ./deploy --token…");
    assert_eq!(found.evidence(), "3x ./deploy --token…\ndenied\nby policy");
}
