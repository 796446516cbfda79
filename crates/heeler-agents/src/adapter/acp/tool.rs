//! A tool call, put together from the updates that tell of it.

use std::path::PathBuf;

use heeler_core::agent::{Action, CallId, Permission, Profile, SessionEvent};
use heeler_core::authority::Mode;
use serde_json::{Value, json};

use super::session::Link;
use crate::adapter::limits::mcp_rules;
use crate::adapter::{Dialect, diff, rpc, shell};

/// Where agents put a path in a tool's arguments.
const PATH_KEYS: &[&str] =
    &["path", "filePath", "filepath", "file_path", "file", "source", "destination"];
const WEB_SEARCHES: &[&str] = &["websearch", "google_web_search"];
/// How opencode and Gemini CLI say that heeler's rules forbade a call.
const DENIALS: &[&str] = &["a rule which prevents you", "denied by policy"];

pub struct ToolCall {
    id: CallId,
    dialect: Dialect,
    /// The latest value of each field.
    fields: Value,
    /// The title that it was announced with: for opencode, the tool's name.
    first_title: String,
    told: Told,
}

#[derive(PartialEq)]
enum Told {
    Nothing,
    Start,
    End,
}

impl ToolCall {
    pub fn new(id: CallId, dialect: Dialect) -> Self {
        Self { id, dialect, fields: json!({}), first_title: String::new(), told: Told::Nothing }
    }

    pub fn merge(&mut self, news: &Value) {
        if self.has_ended() {
            return;
        }
        for (name, value) in news.as_object().into_iter().flatten() {
            match (&mut self.fields[name], value) {
                (_, Value::Null) => {}
                (_, Value::Array(none)) if none.is_empty() => {}
                (Value::Object(known), Value::Object(more)) => known.extend(more.clone()),
                (field, _) => *field = value.clone(),
            }
        }
        if self.first_title.is_empty() {
            self.first_title = self.text("title").to_owned();
        }
    }

    pub fn has_ended(&self) -> bool {
        self.told == Told::End
    }

    /// Reports its start and its end, each once.
    pub fn tell(&mut self, link: &mut Link) {
        if self.told == Told::Nothing {
            self.told = Told::Start;
            link.report(SessionEvent::ToolStarted { call: self.id.clone(), action: self.action() });
        }
        let status = self.text("status");
        if self.told == Told::Start && matches!(status, "completed" | "failed") {
            let (exit, output) = (self.exit(), self.output());
            if status == "failed" && DENIALS.iter().any(|words| output.contains(words)) {
                link.report(SessionEvent::Denied);
            }
            // A command that failed or was killed is `completed` too.
            let failed =
                status == "failed" || exit.is_some_and(|it| it != 0) || link.is_ending_turn();
            link.report(SessionEvent::ToolEnded { call: self.id.clone(), failed, exit, output });
            (self.told, self.fields) = (Told::End, Value::Null);
        }
    }

    pub fn permission(&self, profile: &Profile) -> Permission {
        let action = self.action();
        let makes_file =
            self.diffs().any(|diff| diff["oldText"].as_str().is_none_or(str::is_empty));
        let tool = match (&action, self.own_name()) {
            (Action::Command(_), _) => "Bash",
            (Action::Edit { .. }, "write" | "write_file") => "Write",
            (Action::Edit { .. }, _) if makes_file => "Write",
            (Action::Edit { .. }, _) => "Edit",
            (Action::Read { .. }, _) => "Read",
            (_, name) if WEB_SEARCHES.contains(&name) => "WebSearch",
            _ if self.text("kind") == "fetch" => "WebFetch",
            (_, "") => "tool",
            (_, name) => name,
        };
        let tool = self.mcp_name(profile).unwrap_or_else(|| tool.to_owned());
        let input = match &self.fields["rawInput"] {
            Value::Null => {
                json!({"title": self.fields["title"], "content": self.fields["content"]})
            }
            input => input.clone(),
        };
        Permission { call: self.id.clone(), tool, action, input }
    }

    fn own_name(&self) -> &str {
        // Gemini CLI's ids are the tool's name, two underscores, and more.
        let in_id = self.id.0.split_once("__").filter(|_| self.dialect == Dialect::Gemini);
        in_id.map_or(&self.first_title, |(name, _)| name)
    }

    /// `mcp__SERVER__TOOL`, as patterns have it.
    fn mcp_name(&self, profile: &Profile) -> Option<String> {
        let (server, tool) = if self.dialect == Dialect::Opencode && self.text("kind") == "other" {
            // It joins the two with an underscore, which either may hold too.
            let name = self.own_name();
            let listed = profile.mcp_servers.iter().flatten().map(String::as_str);
            let mut servers = listed.chain(mcp_rules(profile).map(|rule| rule.server));
            let known =
                servers.find_map(|it| Some((it, name.strip_prefix(it)?.strip_prefix('_')?)));
            known.or(name.split_once('_'))?
        } else {
            let mcp = &self.fields["_meta"]["gemini-cli"]["mcp"];
            (mcp["server_name"].as_str()?, mcp["tool_name"].as_str()?)
        };
        Some(format!("mcp__{server}__{tool}"))
    }

    fn text(&self, field: &str) -> &str {
        self.fields[field].as_str().unwrap_or_default()
    }

    fn list(&self, field: &str) -> impl Iterator<Item = &Value> {
        self.fields[field].as_array().into_iter().flatten()
    }

    fn diffs(&self) -> impl Iterator<Item = &Value> {
        self.list("content").filter(|content| content["type"] == "diff")
    }

    fn action(&self) -> Action {
        let (paths, title) = (self.paths(), self.text("title"));
        match (self.text("kind"), self.command()) {
            ("execute" | "", Some(command)) => Action::Command(command),
            ("execute", None) if !title.is_empty() => Action::Command(title.to_owned()),
            // An edit of no known file must not pass for one inside the directory.
            ("edit" | "delete" | "move", _) if !paths.is_empty() => {
                Action::Edit { paths, diff: self.diff() }
            }
            ("read", _) => Action::Read { paths },
            ("search", _) if !WEB_SEARCHES.contains(&self.own_name()) => Action::Read { paths },
            _ => Action::Other(title.split_whitespace().collect::<Vec<_>>().join(" ")),
        }
    }

    fn command(&self) -> Option<String> {
        let input = &self.fields["rawInput"];
        let given = [&input["command"], &input["cmd"]].into_iter().find(|it| !it.is_null())?;
        let Some(first) = given.as_str() else {
            return rpc::read(given).map(shell::command_line);
        };
        let arguments = input["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
        Some([first].into_iter().chain(arguments).collect::<Vec<_>>().join(" "))
    }

    fn paths(&self) -> Vec<PathBuf> {
        let shown = self.list("locations").chain(self.diffs()).map(|place| &place["path"]);
        let given = PATH_KEYS.iter().map(|key| &self.fields["rawInput"][key]);
        let mut paths: Vec<PathBuf> = Vec::new();
        for path in shown.chain(given).filter_map(Value::as_str).map(PathBuf::from) {
            // The same file may come again as the model wrote it, relative to the directory.
            if !paths.iter().any(|known| known.ends_with(&path)) {
                paths.push(path);
            }
        }
        paths
    }

    fn diff(&self) -> String {
        if let Some(given) = self.fields["rawInput"]["diff"].as_str() {
            return given.to_owned();
        }
        let unified = |diff: &Value| {
            let text = |name: &str| diff[name].as_str().unwrap_or_default();
            diff::unified(text("path"), text("oldText"), text("newText"))
        };
        self.diffs().map(unified).collect()
    }

    fn exit(&self) -> Option<i32> {
        let raw = &self.fields["rawOutput"];
        let places = [&raw["metadata"]["exit"], &raw["exitCode"], &raw["exit_code"], &raw["exit"]];
        places.into_iter().find_map(Value::as_i64)?.try_into().ok()
    }

    fn output(&self) -> String {
        let texts = self.list("content").filter_map(|content| content["content"]["text"].as_str());
        let shown = texts.collect::<Vec<_>>().join("\n");
        let raw = &self.fields["rawOutput"];
        let raw = [raw, &raw["output"], &raw["stdout"], &raw["error"]];
        let raw = raw.into_iter().find_map(Value::as_str).filter(|_| shown.is_empty());
        raw.map_or(shown, str::to_owned)
    }
}

/// The ids of the options that allow and that reject one call.
pub struct Options {
    allow: Option<Value>,
    reject: Option<Value>,
}

impl Options {
    pub fn of(options: &Value, mode: Mode) -> Self {
        let id = |kind: &str| {
            let option = options.as_array()?.iter().find(|option| option["kind"] == kind)?;
            Some(option["optionId"].clone())
        };
        // "Always" would allow later calls that heeler never sees.
        let always = id("allow_always").filter(|_| mode == Mode::Full);
        Self {
            allow: id("allow_once").or(always),
            reject: id("reject_once").or_else(|| id("reject_always")),
        }
    }

    pub fn choose(self, allowed: Option<bool>) -> Value {
        match allowed.and_then(|allowed| if allowed { self.allow } else { self.reject }) {
            Some(id) => json!({"outcome": {"outcome": "selected", "optionId": id}}),
            None => json!({"outcome": {"outcome": "cancelled"}}),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn always_is_chosen_only_where_nothing_would_ask() {
        let offered = json!([{"optionId": "yes", "kind": "allow_always"}]);
        let chosen = |mode| Options::of(&offered, mode).choose(Some(true))["outcome"].take();
        assert_eq!(chosen(Mode::Full)["optionId"], "yes");
        assert_eq!(chosen(Mode::Edit)["outcome"], "cancelled");
    }
}
