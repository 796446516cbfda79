use super::*;

fn strict(schema: Value) -> Option<Strict> {
    Strict::of(&Json::of(&schema))
}

fn holding(property: Value) -> Value {
    json!({"type": "object", "properties": {"it": property}, "required": ["it"]})
}

#[test]
fn an_optional_property_becomes_nullable_in_a_closed_object() {
    let schema = json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "properties": {"kind": {"enum": ["a", "b"]}, "note": {"$ref": "#/$defs/note"}},
        "required": ["kind"],
        "$defs": {"note": {"type": "string", "description": "Why", "format": "uri"}},
    });
    let expected = json!({
        "type": "object",
        "properties": {
            "kind": {"type": "string", "enum": ["a", "b"]},
            "note": {"anyOf": [{"type": "string", "description": "Why"}, {"type": "null"}]},
        },
        "required": ["kind", "note"],
        "additionalProperties": false,
    });
    assert_eq!(*strict(schema).unwrap().schema(), expected);
}

#[test]
fn only_the_nulls_that_stand_for_nothing_are_taken_out() {
    let text = json!({"type": "string"});
    let row = json!({
        "type": "object",
        "properties": {"gone": text, "z": text, "kept": {"type": ["null", "string"]}, "a": text},
    });
    let other = json!({"type": "object", "properties": {"gone": {"type": "null"}}});
    let strict =
        strict(holding(json!({"type": "array", "items": {"oneOf": [other, row]}}))).unwrap();
    let answer = r#"{"it":[{"gone":null,"z":"1","kept":null,"a":"2"},{"gone":null}]}"#;
    let restored = r#"{"it":[{"z":"1","kept":null,"a":"2"},{"gone":null}]}"#;
    assert_eq!(strict.restore(answer).as_deref(), Some(restored));
    assert_eq!(strict.restore(restored), None);
    assert_eq!(strict.restore("no JSON"), None);
}

#[test]
fn a_schema_that_would_change_its_meaning_is_not_translated() {
    let text = json!({"type": "string"});
    let properties = [
        json!({}),
        json!(true),
        json!({"type": "object"}),
        json!({"type": "array"}),
        json!({"type": "object", "additionalProperties": text}),
        json!({"type": "object", "properties": {"a": text}, "additionalProperties": true}),
        json!({"type": "object", "properties": {"a": text}, "required": ["b"]}),
        json!({"allOf": [text]}),
        json!({"enum": ["a", 1]}),
        json!({"$ref": "#"}),
    ];
    for property in properties {
        assert!(strict(holding(property.clone())).is_none(), "{property}");
    }
    assert!(strict(json!({"type": "array", "items": text})).is_none());
}
