use serde_json::json;

use super::*;

fn with_property(a: Value) -> Json {
    Json::of(&json!({"type": "object", "properties": {"a": a}, "required": ["a"]}))
}

fn accept(a: Value, text: &str) -> Result<String, String> {
    Schema::new(&with_property(a)).unwrap().accept(text).map(|json| json.text().into())
}

#[test]
fn refuses_unusable_schemas() {
    let closed = json!({"type": "object", "required": ["b"], "additionalProperties": false});
    for (schema, why) in [
        (Json::of("object"), "root"),
        (Json::of(&json!({"type": "array"})), "root"),
        (with_property(json!({"type": "strng"})), "not valid JSON Schema"),
        (with_property(json!({"required": true})), "not valid JSON Schema"),
        (with_property(json!({"pattern": "("})), "not valid JSON Schema"),
        (with_property(json!({"$ref": "other.json"})), "at /properties/a leads to no part"),
        (with_property(json!({"items": [{"typo": 1}]})), "\"typo\" at /properties/a/items/0"),
        (with_property(json!({"type": "number", "minimum": 5, "maximum": 1})), "above maximum"),
        (with_property(json!({"enum": []})), "no value"),
        (with_property(closed), "\"b\" is required"),
    ] {
        let error = Schema::new(&schema).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn finds_the_one_candidate_and_keeps_its_key_order() {
    for text in [
        r#" {"z": "}\"", "a": 1} "#,
        "Here [1]:\r\n```json\r\n{\"z\": \"}\\\"\", \"a\": 1}\r\n```\r\nDone.",
        r#"In f() {} or { x }, as {"a": …}, it is {"z": "}\"", "a": 1}."#,
    ] {
        assert_eq!(accept(json!({}), text).unwrap(), r#"{"z":"}\"","a":1}"#);
    }
}

#[test]
fn says_what_is_wrong_with_an_answer() {
    for (text, why) in [
        ("I could not.", "no JSON"),
        (r#"{"a": 1} or {"a": 2}"#, "more than one"),
        (r#"{"b": oops, "c": {"a": 1}}"#, "not valid JSON"),
        (r#"See [{"a": 1}]"#, "not of type \"object\""),
        (r#"{"a": "one"}"#, r#"at /a: "one" is not of type "number""#),
        ("{}", r#""a" is a required property"#),
    ] {
        let error = accept(json!({"type": "number"}), text).unwrap_err();
        assert!(error.contains(why), "{error}");
    }
}

#[test]
fn honours_nullable_and_ignores_format() {
    let a = json!({"type": "string", "nullable": true, "format": "email"});
    assert!(accept(a.clone(), r#"{"a": null}"#).is_ok());
    assert!(accept(a, r#"{"a": "x"}"#).is_ok());
}

#[test]
fn huge_text_gets_a_brief_error() {
    let long = format!(r#"{{"a": "{}"}}"#, "x".repeat(1 << 20));
    let hostile = ["{", "{\"a\":", "[ ", "{\"}"].map(|piece| piece.repeat(1 << 18));
    for text in hostile.iter().chain([&long]) {
        assert!(accept(json!({"type": "number"}), text).unwrap_err().len() < 200);
    }
}

#[test]
fn rehearses_each_shape() {
    assert_eq!(rehearse(None), Json::of("rehearsal answer"));
    for (schema, answer) in [
        (json!({"const": null, "enum": [1]}), json!(null)),
        (json!({"type": "string", "enum": ["b", "a"]}), json!("b")),
        (json!({"oneOf": [{"type": "boolean"}, {}]}), json!(true)),
        (json!({"type": ["null", "string"], "minLength": 3}), json!("xxx")),
        (json!({"type": "integer", "minimum": 0}), json!(0)),
        (json!({"type": "number", "maximum": 0.5}), json!(0.5)),
        (json!({"type": "array", "items": {"type": "number"}}), json!([1, 1])),
        (json!({"type": "array", "minItems": 3}), json!([null, null, null])),
        (json!({"type": "array", "maxItems": 1, "items": {"type": "string"}}), json!(["x"])),
        (json!({"type": "array", "items": {"$ref": "#"}}), json!([])),
    ] {
        assert_eq!(rehearse(Some(&with_property(schema))), Json::of(&json!({"a": answer})));
    }
}

#[test]
fn a_rehearsal_is_bounded() {
    let items = json!({"type": "string", "minLength": 1e15});
    let schema = with_property(json!({"type": "array", "minItems": 1e15, "items": items}));
    assert!(rehearse(Some(&schema)).text().len() < 5 << 20);
}

/// A property whose schema leads through so many definitions to the last.
fn chain(length: usize, link: fn(Value) -> Value, last: Value) -> Result<Schema, String> {
    let to = |number: usize| json!({"$ref": format!("#/$defs/{number}")});
    let definitions = (1..=length).map(|next| link(to(next))).chain([last]).enumerate();
    let definitions: Value = definitions.map(|(number, it)| (number.to_string(), it)).collect();
    Schema::new(&Json::of(
        &json!({"type": "object", "properties": {"a": to(0)}, "$defs": definitions}),
    ))
}

fn nested(depth: usize, leaf: &str) -> String {
    format!("{}{leaf}{}", r#"{"a":"#.repeat(depth), "}".repeat(depth))
}

#[test]
fn a_reference_is_a_pointer_or_an_id() {
    let a = json!({"$id": "node", "type": "object", "properties": {
        "a": {"$ref": "node"}, "b/c": {"type": "number"}, "d": {"$ref": "#/properties/a/properties/b~1c"},
    }});
    assert!(accept(a.clone(), &nested(3, r#"{"d": 1}"#)).is_ok());
    assert!(accept(a, &nested(3, r#"{"d": []}"#)).unwrap_err().starts_with("at /a/a/a/d: "));
}

#[test]
fn references_that_multiply_are_judged_at_once() {
    let doubling = chain(60, |next| json!({"allOf": [next, next]}), json!({"type": "number"}));
    let branch = json!({"type": "object", "properties": {"a": {"$ref": "#/$defs/0"}}});
    let forking = chain(0, |it| it, json!({"anyOf": [branch, branch, {"type": "number"}]}));
    for (schema, depth) in [(doubling.unwrap(), 1), (forking.unwrap(), 60)] {
        assert!(schema.accept(&nested(depth, "1")).is_ok());
        assert!(schema.accept(&nested(depth, "true")).unwrap_err().contains("does not fit"));
    }
}

#[test]
fn references_never_outgrow_the_stack() {
    let link = |next| json!({"anyOf": [next]});
    let longest = chain(MAX_DEPTH / 2 - 2, link, json!({"type": "number"})).unwrap();
    assert!(longest.accept(&nested(1, "1")).is_ok());
    assert!(longest.accept(&nested(1, "true")).unwrap_err().starts_with("at /a: "));

    let recursive = chain(50, link, json!({"$ref": "#"}));
    let endless = chain(2, link, json!({"$ref": "#/$defs/0"}));
    for schema in [chain(999, link, json!({})), recursive, endless] {
        assert!(schema.unwrap().accept(&nested(120, "1")).unwrap_err().contains("nests over"));
    }
    assert!(chain(1000, link, json!({})).unwrap_err().contains("1000 `$ref`s at most"));
}

#[test]
fn size_and_nesting_are_bounded() {
    let described = |bytes| Schema::new(&with_property(json!({"description": "x".repeat(bytes)})));
    assert!(described(MAX_BYTES - 100).is_ok());
    assert!(described(MAX_BYTES).unwrap_err().contains("1 MiB"));
    assert!(accept(json!({}), &nested(127, "1")).is_ok());
    assert!(accept(json!({}), &nested(128, "1")).unwrap_err().contains("recursion limit"));
}
