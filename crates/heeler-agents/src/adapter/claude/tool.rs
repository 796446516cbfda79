//! Claude Code's tools: what a call does, and whether an agent file lets it be made.

use heeler_core::agent::{Action, Profile, Question};
use serde::Deserialize;
use serde_json::Value;

use crate::adapter::diff;

pub const STRUCTURED_OUTPUT: &str = "StructuredOutput";
pub const MCP_PREFIX: &str = "mcp__";

/// These touch only the conversation. A subagent's or a skill's own calls pass the gate in turn.
const INWARD: &[&str] = &[
    "Agent",
    "AskUserQuestion",
    "ReportFindings",
    "Skill",
    STRUCTURED_OUTPUT,
    "TaskCreate",
    "TaskGet",
    "TaskList",
    "TaskOutput",
    "TaskStop",
    "TaskUpdate",
    "TodoWrite",
    "ToolSearch",
];

#[derive(Clone, Deserialize)]
pub struct Call {
    #[serde(rename = "tool_use_id")]
    pub id: String,
    #[serde(rename = "tool_name")]
    pub tool: String,
    #[serde(alias = "tool_input")]
    pub input: Value,
}

#[derive(Deserialize)]
struct Asked {
    question: String,
    options: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    label: String,
}

impl Call {
    pub fn action(&self) -> Action {
        let path = self.text(&["file_path", "notebook_path", "filePath", "path"]);
        match (self.tool.as_str(), self.text(&["command"]), path) {
            ("Bash" | "PowerShell" | "Monitor", Some(command), _) => {
                Action::Command(command.into())
            }
            ("Edit" | "Write" | "NotebookEdit", _, Some(path)) => {
                Action::Edit { paths: vec![path.into()], diff: self.diff(path) }
            }
            ("Read" | "Glob" | "Grep" | "LSP", _, path) => {
                Action::Read { paths: vec![path.unwrap_or(".").into()] }
            }
            (tool, ..) => {
                Action::Other(match self.text(&["url", "query", "skill", "description"]) {
                    Some(subject) => {
                        format!("{tool} {}", subject.lines().next().unwrap_or_default())
                    }
                    None => tool.to_owned(),
                })
            }
        }
    }

    pub fn is_inward(&self) -> bool {
        // An isolated subagent gets a new checkout.
        INWARD.contains(&self.tool.as_str())
            && !(self.tool == "Agent" && self.text(&["isolation"]).is_some())
    }

    pub fn questions(&self) -> Option<Vec<Question>> {
        let asked = (self.tool == "AskUserQuestion").then(|| &self.input["questions"])?;
        let questions = Vec::<Asked>::deserialize(asked).ok()?.into_iter().map(|asked| Question {
            text: asked.question,
            options: asked.options.into_iter().map(|choice| choice.label).collect(),
        });
        Some(questions.collect())
    }

    /// `--tools` narrows only the built-in tools, and the user's settings can add MCP servers.
    pub fn is_listed_in(&self, profile: &Profile) -> bool {
        let Some(within) = self.tool.strip_prefix(MCP_PREFIX) else { return true };
        let on_server = |server: &str| {
            let server = server.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            within.starts_with(&format!("{server}__"))
        };
        let names_it = |entry: &String| match entry.strip_suffix('*') {
            Some(start) => self.tool.starts_with(start),
            None => *entry == self.tool || entry.strip_prefix(MCP_PREFIX).is_some_and(on_server),
        };
        profile.tools.as_ref().is_none_or(|tools| tools.iter().any(names_it))
            && profile.mcp_servers.as_ref().is_none_or(|all| all.iter().any(|it| on_server(it)))
    }

    /// The first of these arguments that the call has.
    fn text(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().find_map(|&key| self.input[key].as_str())
    }

    /// Of the call's own texts: an adapter does not read the file.
    fn diff(&self, path: &str) -> String {
        let old = self.text(&["old_string"]).unwrap_or_default();
        let new = self.text(&["new_string", "content", "new_source"]).unwrap_or_default();
        let reach = match self.tool.as_str() {
            "Write" => "Replaces the whole file\n",
            _ if self.input["replace_all"] == true => "Replaces every match\n",
            _ => "",
        };
        reach.to_owned() + &diff::unified(path, old, new)
    }
}

/// A failed command's result has its exit status only as its first line.
pub fn exit_code(output: &str) -> Option<i32> {
    output.lines().next()?.strip_prefix("Exit code ")?.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_mcp_tool_must_be_on_both_lists() {
        let call = Call { id: String::new(), tool: "mcp__my_db__query".into(), input: Value::Null };
        let listed = |tool: &str, server: &str| {
            let (tools, mcp_servers) = (Some(vec![tool.into()]), Some(vec![server.into()]));
            call.is_listed_in(&Profile { tools, mcp_servers, ..Profile::default() })
        };
        for tool in ["mcp__my_db__query", "mcp__my_db", "mcp__my_db__*"] {
            assert!(listed(tool, "my.db"), "{tool}");
            assert!(!listed(tool, "my"), "{tool}");
        }
        for tool in ["Read", "mcp__my", "mcp__my_db__drop"] {
            assert!(!listed(tool, "my.db"), "{tool}");
        }
    }
}
