//! Putting an ask into words. The person must see all that an approval covers, undisguised.

use super::{Ask, AskView, Subject};
use crate::Core;
use crate::agent::{Action, Permission};
use crate::authority::{self, Policy, RuleView};
use crate::id::{AskId, Owner};
use crate::text::{self, Secrets};
use crate::work::Work;

const TITLE_COLUMNS: usize = 120;

impl Core {
    /// Those of work in memory, oldest first.
    pub fn open_asks(&self) -> Vec<AskView> {
        let of_work = |work| Work::open_asks(work).map(move |ask| self.view_of_ask(work, ask));
        let mut asks: Vec<_> = self.works.values().flat_map(of_work).collect();
        asks.sort_by_key(|ask| ask.opened_at);
        asks
    }

    pub fn ask_view(&self, owner: Owner, id: AskId) -> Option<AskView> {
        let work = self.work(owner)?;
        Some(self.view_of_ask(work, work.asks.get(&id)?))
    }

    /// Those of live work.
    pub fn rules(&self) -> Vec<RuleView> {
        let in_force = self.works.values().filter(|work| work.is_busy());
        in_force.flat_map(|work| work.rules.iter().cloned()).collect()
    }

    pub(crate) fn view_of_ask(&self, work: &Work, ask: &Ask) -> AskView {
        let session = ask.session();
        let script = work.run.as_ref().map(|run| run.plan.workflow.meta.name.as_str());
        let asker = session.map(|id| &work.sessions[&id]).map(|it| match &it.runner {
            Some(runner) => format!("{}, on runner {runner}", it.name),
            None => it.name.clone(),
        });
        let detail = match &ask.subject {
            Subject::Permission(permission, policy) => permission.detail(policy),
            Subject::Question(question) => question.text.clone(),
            Subject::Apply(change) => change.detail(work.owner),
            Subject::Gate(gate) => {
                format!("{}\n\n{}", gate.question, gate.detail).trim_end().into()
            }
        };
        AskView {
            id: ask.id,
            kind: ask.kind(),
            form: ask.form(),
            title: ask.title(),
            detail: text::visible(&detail),
            binding: ask.binding(),
            like: ask.like().filter(|_| !self.is_beyond_rules(ask)),
            run: work.run.as_ref().map(|run| run.id),
            session,
            from: text::flatten(asker.as_deref().or(script).unwrap_or_default()),
            opened_at: ask.opened_at,
            expires_at: ask.expires_at,
        }
    }
}

impl Ask {
    pub(crate) fn title(&self) -> String {
        match &self.subject {
            Subject::Permission(permission, _) => permission.title(),
            Subject::Question(question) => one_line(&question.text),
            Subject::Gate(gate) => one_line(&gate.question),
            Subject::Apply(change) => change.title(),
        }
    }

    pub(super) fn like(&self) -> Option<String> {
        match &self.subject {
            Subject::Permission(permission, _) => authority::like(permission),
            _ => None,
        }
    }
}

impl Permission {
    pub(crate) fn title(&self) -> String {
        one_line(&match &self.action {
            Action::Command(command) => format!("Run: {command}"),
            Action::Edit { paths, .. } => format!("Edit: {}", listed(paths)),
            Action::Read { paths } => format!("Read: {}", listed(paths)),
            Action::Other(summary) => format!("{}: {summary}", self.tool),
        })
    }

    fn detail(&self, policy: &Policy) -> String {
        let what = match &self.action {
            Action::Command(text) | Action::Other(text) => text.clone(),
            Action::Edit { paths, diff } => format!("{}\n{}", listed(paths), diff.trim_end()),
            Action::Read { paths } => listed(paths),
        };
        format!(
            "{what}\n\ntool: {} (call {})\narguments: {}\npolicy: {policy}",
            self.tool, self.call.0, self.input
        )
    }
}

fn listed(paths: &[std::path::PathBuf]) -> String {
    paths.iter().map(|path| path.display().to_string()).collect::<Vec<_>>().join(", ")
}

fn one_line(text: &str) -> String {
    let head = &text[..text.floor_char_boundary(4096)];
    text::cut(&text::visible(&Secrets::default().mask(head)).replace('\n', "\\n"), TITLE_COLUMNS)
}
