//! Reads `meta`, which is data and never runs.

use heeler_core::script::Meta;
use oxc_ast::ast::{Expression, ObjectPropertyKind, PropertyKind, Statement, UnaryOperator};
use oxc_span::GetSpan;
use serde_json::Value;

use super::Flaw;

pub const EXAMPLE: &str = "begin with: export const meta = { name: 'review', description: '…' }";
const RESERVED_KEYS: [&str; 3] = ["__proto__", "constructor", "prototype"];

pub fn read(statement: &Statement) -> Result<Meta, Flaw> {
    let object = initial_value(statement)
        .ok_or_else(|| flaw(statement, "`meta` must be declared alone, as an object"))?;
    let meta = literal(object)?;
    let text = |value: &Value| value.as_str().filter(|text| !text.is_empty()).map(String::from);
    let required = |key: &str| {
        let missing = || flaw(object, &format!("`meta.{key}` must be a string that is not empty"));
        text(&meta[key]).ok_or_else(missing)
    };
    let phases = meta["phases"].as_array().into_iter().flatten();
    Ok(Meta {
        name: required("name")?,
        description: required("description")?,
        when_to_use: text(&meta["whenToUse"]),
        phases: phases.filter_map(|phase| text(&phase["title"])).collect(),
    })
}

fn initial_value<'a>(statement: &'a Statement<'a>) -> Option<&'a Expression<'a>> {
    let Statement::VariableDeclaration(declaration) = statement else { return None };
    let [only] = &declaration.declarations[..] else { return None };
    only.init.as_ref()
}

fn literal(expression: &Expression) -> Result<Value, Flaw> {
    if let Some(text) = string(expression) {
        return Ok(text.into());
    }
    match expression.without_parentheses() {
        Expression::NullLiteral(_) => Ok(Value::Null),
        Expression::BooleanLiteral(boolean) => Ok(boolean.value.into()),
        Expression::NumericLiteral(number) => Ok(number.value.into()),
        Expression::UnaryExpression(unary) => match (unary.operator, &unary.argument) {
            (UnaryOperator::UnaryNegation, Expression::NumericLiteral(number)) => {
                Ok((-number.value).into())
            }
            _ => Err(computed(expression)),
        },
        Expression::ArrayExpression(array) => (array.elements.iter())
            .map(|element| literal(element.as_expression().ok_or_else(|| computed(element))?))
            .collect(),
        Expression::ObjectExpression(object) => object.properties.iter().map(entry).collect(),
        _ => Err(computed(expression)),
    }
}

fn entry(entry: &ObjectPropertyKind) -> Result<(String, Value), Flaw> {
    let plain = entry.as_property().filter(|p| p.kind == PropertyKind::Init && !p.computed);
    let property = plain.ok_or_else(|| computed(entry))?;
    let key = property.key.static_name().ok_or_else(|| computed(entry))?;
    if RESERVED_KEYS.contains(&&*key) {
        return Err(flaw(entry, &format!("`meta` may not have the key `{key}`")));
    }
    Ok((key.into_owned(), literal(&property.value)?))
}

/// The value of a string, or of a template without `${}`.
pub fn string(expression: &Expression) -> Option<String> {
    match expression {
        Expression::StringLiteral(string) => Some(string.value.to_string()),
        Expression::TemplateLiteral(template) => Some(template.single_quasi()?.to_string()),
        _ => None,
    }
}

fn computed(node: &impl GetSpan) -> Flaw {
    let hint = "write the value out, with no names, calls, spreads, `+` or `${}`";
    Flaw { hint, ..flaw(node, "`meta` must be a plain literal") }
}

fn flaw(node: &impl GetSpan, what: &str) -> Flaw {
    Flaw { at: node.span().start, what: what.into(), hint: EXAMPLE }
}
