use heeler_testkit::fuzz;

use super::tests::{AGENTS, STEPS, gzipped, try_read};

#[test]
fn any_text_is_read_the_same_however_it_was_saved() {
    let samples = [&AGENTS[..], &[STEPS, include_str!("samples/codex-slow.jsonl")]].concat();
    fuzz(300, |mutator| {
        let text = mutator.text(&samples);
        let saved = gzipped(&text.replace('\n', "\r\n\r\n"));
        assert_eq!(try_read(saved).ok(), try_read(text).ok());
    });
}

#[test]
fn a_damaged_archive_never_passes_for_a_whole_one() {
    let (archive, whole) = (gzipped(STEPS), try_read(STEPS).unwrap());
    fuzz(500, |mutator| {
        if let Ok(read @ (_, 0)) = try_read(mutator.bytes(&archive)) {
            assert_eq!(read, whole);
        }
    });
}
