use heeler_testkit::{Mutator, fuzz};

use super::*;

/// No sample has a `Z`, which marks the secrets that are planted.
const TEXTS: [&str; 3] = [
    "\x1b[31mred\x1b[0m é 日本\r\n\x1b]0;title\x07\ttext",
    "curl -H 'Authorization: Bearer abc123def456' https://me:pass@host/a?token=sk-1234567890abcdefgh",
    "-----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY-----\npassword = next_word()",
];
const KNOWN: &str = "val-ZZ ZZ9ZZ";
const PLANTED: [&str; 4] = [KNOWN, "ghp_Z9Z9Z9Z9Z9Z9Z9Z9Z9", "api_key=Z9Z9Z9Z9Z9", "a://b:ZZ@c"];

fn streamed(mutator: &mut Mutator, text: &str, secrets: &Secrets) -> String {
    let (mut sieve, characters) = (Sieve::default(), Vec::from_iter(text.chars()));
    let chunks = mutator.chunks(&characters).into_iter().map(String::from_iter);
    chunks.map(|chunk| sieve.pass(&chunk, secrets)).collect::<String>() + &sieve.finish(secrets)
}

#[test]
fn a_secret_is_masked_whatever_surrounds_it_and_however_it_is_streamed() {
    let secrets = Secrets::of(&[("A_TOKEN".into(), KNOWN.into())].into());
    fuzz(100, |mutator| {
        let (before, after) = (mutator.text(&TEXTS), mutator.text(&TEXTS));
        let text = format!("{before}\n{} {after}", mutator.pick(&PLANTED));
        for shown in
            [secrets.mask(&text), secrets.mask_cut(&text), streamed(mutator, &text, &secrets)]
        {
            assert!(!shown.contains('Z'), "{shown:?} of {text:?}");
        }
    });
}

#[test]
fn a_stream_without_secrets_loses_nothing() {
    fuzz(300, |mutator| {
        let text = plain(&mutator.text(&TEXTS));
        let shown = streamed(mutator, &text.replace(' ', " \x1b[1;31m"), &Secrets::default());
        assert!(shown.contains("[masked]") || shown == text, "{shown:?}");
    });
}

#[test]
fn shown_text_is_harmless_and_fits() {
    fuzz(1000, |mutator| {
        let (text, columns) = (mutator.text(&TEXTS), *mutator.pick(&[0, 1, 2, 7, 40]));
        for shown in [plain(&text), flatten(&text), visible(&text)] {
            assert!(shown.chars().all(is_harmless), "{shown:?}");
        }
        assert!(width(&cut(&flatten(&text), columns)) <= columns);
    });
}
