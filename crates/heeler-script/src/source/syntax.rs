//! Parses a script twice. QuickJS goes first: it has the last word on syntax, and it refuses
//! nesting that would overflow oxc's stack. oxc then gives the tree.

use std::sync::LazyLock;

use heeler_core::refusal::{Code, Refusal};
use oxc_allocator::Allocator;
use oxc_ast::ast::{Expression, Statement};
use oxc_parser::Parser;
use oxc_span::SourceType;
use regex::Regex;
use rquickjs::{Context, Runtime};

use super::survey::Survey;
use super::wrapped::line_and_column;
use super::{Analysis, Flaw, Text, Wrapped, meta};

const QUICKJS_STACK_BYTES: usize = 512 << 10;
const PLAIN: &str = "a script is plain JavaScript, with no types, imports or exports but `meta`";
pub const TOO_DEEP: (&str, &str) = ("the script is nested too deeply", "split up this expression");

static OPENING: LazyLock<Regex> = LazyLock::new(|| {
    let gap = r"(?:\s|//[^\n]*|/\*(?s:.*?)\*/)";
    Regex::new(&format!(r"\A(?:#![^\n]*)?{gap}*((?:export\s+const\s+meta(?-u:\b))?)"))
        .expect("the pattern is valid")
});

pub fn analyse(text: &Text) -> Result<Analysis, Refusal> {
    let opening = OPENING.captures(&text.source).and_then(|found| found.get(1));
    let opening = opening.expect("every part of the pattern is optional");
    if opening.is_empty() {
        let what = "a script must begin with `export const meta`";
        return Err(text.refuse(opening.start(), what, meta::EXAMPLE));
    }
    if let Some(at) = text.source.find('\0') {
        return Err(text.refuse(at, "the script holds a NUL character", "write it as \\0"));
    }
    let plain = Wrapped::new(text, opening.end(), &[]);
    let refuse = |flaw: Flaw| text.refuse(plain.origin(flaw.at as usize), &flaw.what, flaw.hint);
    if let Some(flaw) = quickjs_flaw(&plain).map_err(|error| Code::Unavailable.because(error))? {
        return Err(refuse(flaw));
    }

    let allocator = Allocator::default();
    let parsed = Parser::new(&allocator, &plain.text, SourceType::script()).parse();
    if let Some(error) = parsed.diagnostics.errors().next() {
        let at = error.labels.first().map_or(0, |label| label.offset());
        return Err(refuse(Flaw { at, what: format!("SyntaxError: {error}"), hint: PLAIN }));
    }
    let body = body(&parsed.program.body)
        .ok_or_else(|| text.refuse(text.source.len(), "SyntaxError: unbalanced braces", PLAIN))?;
    let meta = meta::read(&body[0]).map_err(refuse)?;
    let survey = Survey::of(body).map_err(refuse)?;

    let origin = |at: u32| plain.origin(at as usize);
    let insertions: Vec<_> = survey.hooks.iter().map(|&(at, added)| (origin(at), added)).collect();
    let agents = survey.agents.into_iter().map(|(name, at)| (name, origin(at))).collect();
    Ok(Analysis {
        meta,
        code: Wrapped::new(text, opening.end(), &insertions),
        agents,
        isolates: survey.isolates,
    })
}

fn quickjs_flaw(code: &Wrapped) -> rquickjs::Result<Option<Flaw>> {
    const NAME: &str = "<script>";
    let runtime = Runtime::new()?;
    runtime.set_max_stack_size(QUICKJS_STACK_BYTES);
    Context::full(&runtime)?.with(|ctx| {
        // All of it is compiled, and none of it runs: it either throws 0 or a real error.
        Wrapped::evaluate_text::<()>(&ctx, NAME, &format!("throw 0;\n{}", code.text)).ok();
        let Some(error) = ctx.catch().into_exception() else { return Ok(None) };
        let (message, stack) = (error.message().unwrap_or_default(), error.stack());
        let place = stack.iter().flat_map(|s| s.lines()).find_map(|at| line_and_column(NAME, at));
        let at = place.map_or(0, |(line, column)| code.offset(line - 1, column)) as u32;
        Ok(Some(match message.contains("call stack") || message == "stack overflow" {
            true => Flaw { at, what: TOO_DEEP.0.into(), hint: TOO_DEEP.1 },
            false => Flaw { at, what: format!("SyntaxError: {message}"), hint: PLAIN },
        }))
    })
}

/// The user's statements within the wrapper of [`Wrapped`], unless stray braces broke out of it.
fn body<'a>(program: &'a [Statement<'a>]) -> Option<&'a [Statement<'a>]> {
    let [Statement::ExpressionStatement(wrapper)] = program else { return None };
    let Expression::FunctionExpression(outer) = wrapper.expression.without_parentheses() else {
        return None;
    };
    let [Statement::ReturnStatement(returned)] = &outer.body.as_ref()?.statements[..] else {
        return None;
    };
    match returned.argument.as_ref()? {
        Expression::ArrowFunctionExpression(inner) => Some(&inner.get_function_body()?.statements),
        _ => None,
    }
}
