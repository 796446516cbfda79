//! One walk over a script: what the dialect forbids, the agents it names, and where hooks go.

use oxc_ast::ast::{
    AwaitExpression, CallExpression, Expression, ForOfStatement, ImportExpression, NewExpression,
    Statement, StaticMemberExpression, ThrowStatement, VariableDeclaration,
};
use oxc_ast_visit::{Visit, walk};
use oxc_span::{GetSpan, Span};

use super::syntax::TOO_DEEP;
use super::{Flaw, meta};

/// A chain such as `a + b + c` is parsed in a loop, but its tree is as deep as it is long.
const MAX_DEPTH: u32 = 10_000;
const NO_CLOCK: &str = "a script must replay exactly, so pass times and seeds in `args`";

#[derive(Default)]
pub struct Survey {
    /// Text to insert at each offset, in order. The hooks are in `prelude/scope.js`.
    pub hooks: Vec<(u32, &'static str)>,
    pub agents: Vec<(String, u32)>,
    pub isolates: bool,
    flaw: Option<Flaw>,
    depth: u32,
}

impl Survey {
    pub fn of(body: &[Statement]) -> Result<Self, Flaw> {
        let mut survey = Self::default();
        body.iter().for_each(|statement| survey.visit_statement(statement));
        survey.hooks.sort_by_key(|&(at, _)| at);
        survey.flaw.take().map_or(Ok(survey), Err)
    }

    fn refuse(&mut self, span: Span, what: &str, hint: &'static str) {
        self.flaw.get_or_insert_with(|| Flaw { at: span.start, what: what.into(), hint });
    }

    /// The second parenthesis keeps `a, b` one argument.
    fn hook(&mut self, opening: &'static str, operand: &Expression) {
        self.hooks.extend([(operand.span().start, opening), (operand.span().end, "))")]);
    }
}

impl<'a> Visit<'a> for Survey {
    fn visit_expression(&mut self, it: &Expression<'a>) {
        if self.depth == MAX_DEPTH {
            return self.refuse(it.span(), TOO_DEEP.0, TOO_DEEP.1);
        }
        self.depth += 1;
        walk::walk_expression(self, it);
        self.depth -= 1;
    }

    fn visit_await_expression(&mut self, it: &AwaitExpression<'a>) {
        self.hook(" __heeler.awaited((", &it.argument);
        walk::walk_await_expression(self, it);
    }

    fn visit_for_of_statement(&mut self, it: &ForOfStatement<'a>) {
        if it.r#await {
            self.hook(" __heeler.iterated((", &it.right);
        }
        walk::walk_for_of_statement(self, it);
    }

    fn visit_throw_statement(&mut self, it: &ThrowStatement<'a>) {
        self.hook(" __heeler.thrown((", &it.argument);
        walk::walk_throw_statement(self, it);
    }

    fn visit_call_expression(&mut self, it: &CallExpression<'a>) {
        self.agents.extend(literal_option(it, "agent"));
        self.isolates |= literal_option(it, "isolation").is_some_and(|(how, _)| how == "worktree");
        walk::walk_call_expression(self, it);
    }

    fn visit_static_member_expression(&mut self, it: &StaticMemberExpression<'a>) {
        for (object, property) in [("Date", "now"), ("Math", "random")] {
            if it.object.is_specific_id(object) && it.property.name == property {
                self.refuse(it.span, &format!("{object}.{property}() is not available"), NO_CLOCK);
            }
        }
        walk::walk_static_member_expression(self, it);
    }

    fn visit_new_expression(&mut self, it: &NewExpression<'a>) {
        if it.callee.is_specific_id("Date") && it.arguments.is_empty() {
            self.refuse(it.span, "new Date() is not available", NO_CLOCK);
        }
        walk::walk_new_expression(self, it);
    }

    fn visit_import_expression(&mut self, it: &ImportExpression<'a>) {
        self.refuse(it.span, "import() is not available", "run another script with workflow()");
    }

    fn visit_variable_declaration(&mut self, it: &VariableDeclaration<'a>) {
        if it.kind.is_await() {
            self.refuse(it.span, "`await using` is not available", "use try and finally");
        }
        walk::walk_variable_declaration(self, it);
    }
}

/// Of a call of `agent()`, with its offset.
fn literal_option(call: &CallExpression, name: &str) -> Option<(String, u32)> {
    let options = call.arguments.get(1).filter(|_| call.callee.is_specific_id("agent"))?;
    let Expression::ObjectExpression(options) = options.as_expression()? else { return None };
    let mut properties = options.properties.iter().filter_map(|entry| entry.as_property());
    let option = properties.rfind(|property| property.key.is_specific_static_name(name))?;
    Some((meta::string(&option.value)?, option.value.span().start))
}
