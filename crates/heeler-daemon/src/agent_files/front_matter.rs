//! The YAML between a file's two `---` lines.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use super::keys;

/// Both count an alias as all that it stands for.
const MOST_VALUES: usize = 10_000;
const MOST_TEXT: usize = 2 << 20;

pub struct Fault {
    pub line: usize,
    pub why: String,
}

/// Its lines, at the places that they have in the file.
pub struct FrontMatter<'a>(Vec<&'a str>);

impl<'a> FrontMatter<'a> {
    /// Also gives the body.
    pub fn split(source: &'a str) -> Result<(Self, String), Fault> {
        let mut lines: Vec<&str> = source.lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        let open = lines.iter().position(|line| !line.trim().is_empty()).unwrap_or_default();
        let fault = |why: &str| Fault { line: open + 1, why: why.into() };
        if !lines.get(open).is_some_and(is_fence) {
            return Err(fault("an agent file must begin with a `---` line"));
        }
        lines[open] = "";
        let close = lines.iter().position(is_fence);
        let close = close.ok_or_else(|| fault("no second `---` line ends the front matter"))?;
        let body = lines.split_off(close)[1..].join("\n");
        Ok((Self(lines), body))
    }

    pub fn entries(&self) -> Result<Map<String, Value>, Fault> {
        let parse = |lines: &[&str]| yaml::<Option<_>>(&lines.join("\n"));
        let entries = parse(&self.0).or_else(|_| parse(&self.without_loose_values()));
        entries.map(Option::unwrap_or_default).map_err(|error| Fault {
            line: error.location().map_or(1, |it| it.line() as usize),
            why: error.without_snippet().render_with_formatter(&serde_saphyr::UserMessageFormatter),
        })
    }

    /// Claude Code accepts two things that YAML does not, and neither restricts anything: prose
    /// with colons as the description, and a bare `*` for all tools.
    fn without_loose_values(&self) -> Vec<&'a str> {
        let mut in_prose = false;
        let keep = |line: &&'a str| {
            let (name, value) = entry(line).unwrap_or_default();
            in_prose = match name {
                "description" => !value.starts_with(['"', '\'', '[', '{']),
                _ => in_prose && keys::recognise(name) == Ok(None),
            };
            if in_prose || (name, value) == ("tools", "*") { "" } else { *line }
        };
        self.0.iter().map(keep).collect()
    }

    pub fn line_of(&self, key: &str) -> usize {
        let unindented =
            |line: &&str| !line.starts_with(' ') && entry(line).is_some_and(|it| it.0 == key);
        self.0.iter().position(unindented).unwrap_or_default() + 1
    }
}

/// The name that a file gives itself, however broken the rest is.
pub fn written_name(source: &str) -> Option<String> {
    let line = source.lines().find(|line| line.starts_with("name:"))?;
    yaml(entry(line)?.1).ok().filter(|name: &String| !name.is_empty())
}

fn yaml<T: DeserializeOwned>(text: &str) -> Result<T, serde_saphyr::Error> {
    let budget =
        serde_saphyr::budget! { max_nodes: MOST_VALUES, max_total_scalar_bytes: MOST_TEXT };
    serde_saphyr::from_str_with_options(text, serde_saphyr::options! { budget: budget })
}

/// A line of the form `key: value`.
fn entry(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once(':')?;
    let name = name.trim().trim_matches(['"', '\'']);
    let is_key = name.chars().all(|it| it.is_alphanumeric() || "-_ ".contains(it));
    (is_key && name.split(' ').count() <= 2).then(|| (name, value.trim()))
}
