use heeler_testkit::fuzz;

use super::*;

/// What the real agents gave to their hooks, one payload a line, and a few prompts written by hand.
const SAMPLES: [(Vendor, &str); 4] = [
    (Vendor::Claude, include_str!("samples/claude.jsonl")),
    (Vendor::Codex, include_str!("samples/codex.jsonl")),
    (Vendor::Gemini, include_str!("samples/gemini.jsonl")),
    (Vendor::Opencode, include_str!("samples/opencode.jsonl")),
];

#[test]
fn every_real_payload_is_understood() {
    for line in SAMPLES.iter().flat_map(|(_, payloads)| payloads.lines()) {
        assert!(Payload::read(line.as_bytes()).is_some(), "{line}");
    }
}

#[test]
fn the_daemon_can_read_whatever_a_hook_posts() {
    fuzz(1500, |mutator| {
        let (vendor, payloads) = *mutator.pick(&SAMPLES);
        let json = mutator.text(&Vec::from_iter(payloads.lines()));
        let Some(payload) = Payload::read(json.as_bytes()) else { return };
        let audience = *mutator.pick(&[Audience::Heeler, Audience::Terminal]);
        let Some(sign) = payload.sign(vendor, audience, &CallId("1".into())) else { return };
        let posted = serde_json::to_string(&Letter::about(Stem::new(0), sign)).unwrap();
        let read: Letter = serde_json::from_str(&posted).unwrap();
        assert_eq!(serde_json::to_string(&read).unwrap(), posted);
        let answer = payload.answer(Decision::Answers(vec!["red".into()]));
        assert!(answer["hookSpecificOutput"]["decision"]["updatedInput"]["answers"].is_object());
    });
}
