use heeler_testkit::fuzz;

use super::tests::REAL;
use super::*;
use crate::oversight::looping::{Detector, Thresholds};
use crate::text;

const COMMANDS: [&str; 4] = [
    "cd app && FOO=1 timeout 60 cargo test 2>&1 | tail -n 20",
    "cat > a.py <<'END'\nprint(1) # one\nEND\npython a.py || echo \"failed: $?\"",
    r#"{"command": ["bash", "-lc", "sleep 5; (npx tsc --noEmit) >/dev/null &"]}"#,
    "sed -i 's/a/b/' src/a.c; make \\\n  -j4",
];

#[test]
fn line_ends_and_colours_change_no_diagnostic() {
    fuzz(1000, |mutator| {
        let output = text::plain(&mutator.text(&REAL.map(|(output, _)| output)));
        let dressed = output.replace('\n', "\x1b[0m\r\n\x1b[1;31m");
        assert_eq!(first(&dressed), first(&output));
    });
}

#[test]
fn a_detector_takes_any_step_and_can_be_stored() {
    fuzz(200, |mutator| {
        let steps = [(); 2].map(|()| {
            let (tool, input) = (mutator.pick(&["Bash", "Bash", "Edit"]), mutator.text(&COMMANDS));
            let step = Step::of_tool(tool, input, mutator.text(&REAL.map(|(output, _)| output)));
            Step { exit: *mutator.pick(&[None, Some(0), Some(1), Some(124)]), ..step }
        });
        let mut detector = Detector::default();
        for _ in 0..6 {
            detector.observe(&Thresholds::default(), mutator.pick(&steps));
        }
        let stored = serde_json::to_string(&detector).unwrap();
        assert!(stored.len() < 40_000);
        assert_eq!(serde_json::from_str::<Detector>(&stored).unwrap(), detector);
    });
}

#[test]
fn a_split_command_holds_only_words_of_its_line_in_order() {
    fuzz(3000, |mutator| {
        let line = mutator.text(&COMMANDS);
        let mut rest = line.as_str();
        for word in shell::split(&line).iter().flat_map(|command| &command.words) {
            assert!(!word.is_empty());
            (_, rest) = rest.split_once(word).expect(word);
        }
    });
}
