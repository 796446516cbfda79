use heeler_testkit::fuzz;

use super::*;

const ANSWERS: [&str; 2] = [
    r#"{"title": "A \"}\" in text", "score": 0.5, "tags": ["a", "b"], "next": {"title": "é"}}"#,
    r#"{"title": "x", "kind": null, "tags": []}"#,
];
const SCHEMAS: [&str; 2] = [
    r##"{"type": "object", "required": ["title"], "additionalProperties": false, "properties": {
        "title": {"type": "string", "minLength": 1, "pattern": "^[A-z]"},
        "score": {"type": "number", "minimum": 0, "maximum": 1, "multipleOf": 0.1},
        "tags": {"type": "array", "items": {"enum": ["a", "b"]}, "uniqueItems": true, "maxItems": 3},
        "next": {"$ref": "#"}}}"##,
    r##"{"type": "object", "properties": {"kind": {"$ref": "#/$defs/kind"}}, "$defs": {
        "kind": {"anyOf": [{"const": 1}, {"type": "string", "nullable": true}, {"not": {}}]}}}"##,
];

#[test]
fn an_answer_is_found_whole_in_any_prose() {
    fuzz(1000, |mutator| {
        let answer = mutator.text(&ANSWERS);
        let found = candidate::only(&answer);
        let Ok(whole @ Value::Object(_)) = serde_json::from_str(&answer) else { return };
        let prose = mutator.text(&["It's \"done\": see f(x).\n```json\n"]).replace(['{', '['], "");
        assert_eq!(found.as_ref(), Ok(&whole));
        assert_eq!(candidate::only(&format!("So: {prose}{answer}{prose}")), found);
    });
}

#[test]
fn any_schema_judges_any_answer_briefly() {
    fuzz(300, |mutator| {
        let Ok(text) = mutator.text(&SCHEMAS).parse() else { return };
        let Ok(schema) = Schema::new(&text) else { return };
        for answer in [&mutator.text(&ANSWERS), rehearse(Some(&text)).text()] {
            match schema.accept(answer) {
                Ok(taken) => assert_eq!(schema.accept(taken.text()), Ok(taken)),
                Err(why) => assert!((1..3000).contains(&why.chars().count()), "{why}"),
            }
        }
    });
}
