//! The limits that only the whole program shows, from both sides. Each parser tests its own.

use serde_json::json;

use crate::harness::{Device, Home};

#[test]
fn a_script_and_its_args_have_a_size() {
    let home = Home::new();
    let padded = |text: &str, bytes: usize| text.to_owned() + &" ".repeat(bytes - text.len());
    let script = "export const meta = { name: 'a', description: 'a' }; return args + 1";
    home.write("test.js", &padded(script, 512 << 10));
    home.write("args.json", &padded("41", 15 << 20));
    home.heeler("run test.js --args @args.json").exits(0).prints("42");

    home.write("test.js", &padded(script, 1 + (512 << 10)));
    home.heeler("run test.js").exits(2).says("at most 524288 bytes");
    home.heeler("run test.js --args @/dev/zero").exits(2).says("15 MiB at most");
}

#[test]
fn an_answer_that_is_too_deep_for_its_schema_is_corrected_like_any_other() {
    let home = Home::new();
    let deep = format!("{}1{}", r#"{"a":"#.repeat(120), "}".repeat(120));
    home.script(&format!(
        "let a = {{ $ref: '#' }}
         for (let n = 0; n < 50; n++) a = {{ allOf: [a] }}
         const schema = {{ type: 'object', properties: {{ a }} }}
         return agent('ANSWER {deep} ;; END ;; ANSWER {{\"b\": 42}}', {{ schema }})"
    ));
    assert_eq!(home.json("run test.js")["result"], json!({"b": 42}));
    assert_eq!(home.times_asked("nests over 512 deep"), 1);
}

#[test]
fn the_deepest_schema_is_compiled_for_an_answer() {
    let home = Home::new();
    home.script(
        "const nest = (depth, inner) => depth ? { items: nest(depth - 1, inner) } : inner
         const to = (n) => ({ $ref: `#/$defs/${n % 12}` })
         const $defs = { ...Array.from({ length: 12 }, (_, n) => nest(124, to(n + 1))) }
         const schema = { type: 'object', properties: { a: to(0) }, $defs }
         return agent('ANSWER {\"a\": 42}', { schema })",
    );
    assert_eq!(home.json("run test.js")["result"], json!({"a": 42}));
}

#[tokio::test]
async fn a_call_is_an_object_of_limited_size_and_depth() {
    let home = Home::new();
    let device = Device::let_in(&home, "open").await;
    let frame = json!({"pad": ""}).to_string().len();
    for (bytes, status) in [(16 << 20, 200), (1 + (16 << 20), 413)] {
        let body = json!({"pad": "x".repeat(bytes - frame)});
        assert_eq!(device.call("run.list", body).await.status(), status);
    }
    let deep = (0..200).fold(json!(1), |inner, _| json!([inner]));
    let report = json!({"workspace": "/", "kind": "activity", "text": deep});
    assert_eq!(device.call("report", report).await.status(), 400);
    assert_eq!(device.call("token.list", json!([])).await.status(), 400);
    assert_eq!(device.status("run.list").await, 200);
}
