//! The samples are transcripts of the real agents, without the fields that are never read.

use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use heeler_core::oversight::StepKind;

use super::*;

pub const AGENTS: [&str; 4] = [
    include_str!("samples/claude.jsonl"),
    include_str!("samples/codex.jsonl"),
    include_str!("samples/gemini.jsonl"),
    include_str!("samples/opencode.json"),
];
pub const STEPS: &str = r#"{"i": 4, "kind": "shell", "tool": "sh", "input": "make", "output": "no", "exit": 2, "failed": true, "t": 1.5}
{"i": 5, "kind": "browse", "tool": "web", "input": "a", "output": null, "exit": null, "failed": null, "t": null}
"#;

pub fn try_read(bytes: impl AsRef<[u8]>) -> Result<(Vec<Entry>, u64), Refusal> {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytes.as_ref()).unwrap();
    let mut trace = read(file.path())?;
    Ok((trace.by_ref().collect(), trace.skipped()))
}

fn entries(bytes: impl AsRef<[u8]>) -> (Vec<Entry>, u64) {
    try_read(bytes).unwrap()
}

pub fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::none());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn reads_one_step_a_line() {
    let make = Step {
        kind: StepKind::Shell,
        exit: Some(2),
        failed: Some(true),
        ..Step::of_tool("sh", "make", "no")
    };
    let expected = vec![
        Entry { index: 4, time: Some(Time(1500)), event: Event::Step(make) },
        Entry { index: 5, time: None, event: Event::Step(Step::of_tool("web", "a", "")) },
    ];
    assert_eq!(entries(STEPS), (expected, 0));
    assert_eq!(entries(STEPS.replace("2,", "2.0,").replace("4,", "4.0,")), entries(STEPS));
}

#[test]
fn every_agent_tells_the_same_story() {
    for transcript in AGENTS {
        let (entries, skipped) = entries(transcript);
        let events: Vec<_> = entries.iter().map(|entry| &entry.event).collect();
        let [
            Event::Prompt(prompt),
            Event::Step(failure),
            Event::TurnEnded(answer),
            Event::Prompt(_),
            Event::Step(edit),
            Event::TurnEnded(_),
        ] = events[..]
        else {
            panic!("{events:#?}")
        };
        assert_eq!((prompt.as_str(), answer.as_str(), skipped), ("MOCK_FAIL", "done", 0));
        assert_eq!(failure.subject(), "sh -c 'echo broken >&2; exit 3'");
        assert_eq!((failure.output.trim(), failure.exit), ("broken", Some(3)));
        assert_eq!((failure.failed, edit.failed), (Some(true), Some(false)));
        assert!(edit.subject().contains("mock-edit.txt"), "{edit:?}");
        assert_eq!(entries.iter().map(|it| it.index).collect::<Vec<_>>(), [0, 0, 0, 0, 1, 1]);
        assert!(entries[0].time.is_some() && entries.is_sorted_by_key(|entry| entry.time));
    }
}

#[test]
fn a_command_that_outlasts_its_codex_call_is_one_step() {
    let (entries, _) = entries(include_str!("samples/codex-slow.jsonl"));
    let Event::Step(step) = &entries[1].event else { panic!("{entries:#?}") };
    assert_eq!((step.kind, &*step.output, step.exit), (StepKind::Shell, "a\nbroken\n", Some(3)));
}

#[test]
fn how_it_was_saved_changes_nothing() {
    for text in AGENTS.into_iter().chain([STEPS]) {
        let saved = format!("\u{feff}\r\n{}", text.replace('\n', "\r\n \r\n"));
        assert_eq!(entries(&saved), entries(text));
        assert_eq!(entries(gzipped(&saved)), entries(text));
    }
}

#[test]
fn a_cut_file_is_read_as_far_as_it_goes() {
    for text in AGENTS.into_iter().chain([STEPS]) {
        let (whole, _) = entries(text);
        let cut = text[..text.len() * 4 / 5].trim_end_matches(['}', '\n']);
        let compressed = gzipped(text);
        for bytes in [cut.as_bytes(), &compressed[..compressed.len() * 4 / 5]] {
            let (part, skipped) = entries(bytes);
            assert!(!part.is_empty() && whole.starts_with(&part), "{part:#?}");
            assert_eq!(skipped, 1);
        }
    }
}

#[test]
fn unknown_and_overlong_records_are_counted() {
    let overlong = "x".repeat(LONGEST_LINE as usize + 1);
    let text = format!("not json\n{STEPS}{{\"note\": 1}}\n{overlong}\n{STEPS}");
    let (entries, skipped) = entries(text);
    assert_eq!((entries.len(), skipped), (4, 3));
    assert!(read(Path::new("/dev/zero")).is_err());
}

#[test]
fn half_a_character_costs_no_record() {
    for text in AGENTS {
        let mended = entries(text.replace("broken", "broken\u{fffd}"));
        assert_eq!(entries(text.replace("broken", r"broken\ud83d")), mended);
    }
}

#[test]
fn what_is_no_trace_is_refused() {
    assert_eq!(entries("\n"), (Vec::new(), 0));
    for text in ["# Notes\n", "{\n  \"name\": \"app\"\n}\n", "[1, 2]", r#"{"tool": 1}"#] {
        let refusal = try_read(text).unwrap_err();
        assert!(refusal.message.ends_with("has no record of a known format"), "{refusal}");
    }
    let folder = tempfile::tempdir().unwrap();
    let code = |path: &Path| read(path).err().map(|refusal| refusal.code);
    assert_eq!(code(&folder.path().join("gone")), Some(Code::NotFound));
    assert_eq!(code(folder.path()), Some(Code::BadInput));
}
