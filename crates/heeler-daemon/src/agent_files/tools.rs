//! The entries of `tools` and `disallowed-tools`, in the spelling that policies use.

use heeler_core::authority::check_pattern;

use super::keys::is_near;

const KNOWN: [&str; 15] = [
    "Agent",
    "AskUserQuestion",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "MultiEdit",
    "NotebookEdit",
    "Read",
    "Skill",
    "Task",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// `None` allows all. An entry for another program, such as `search/codebase`, allows nothing.
pub fn allowed(entries: Vec<String>) -> Result<Option<Vec<String>>, String> {
    if entries.iter().any(|it| ["*", "all", "inherit"].contains(&it.to_lowercase().as_str())) {
        return Ok(None);
    }
    let named = entries.iter().filter(|entry| is_name(split(entry).0));
    named.map(|entry| pattern(entry)).collect::<Result<_, _>>().map(Some)
}

/// A misspelt name would forbid nothing, so it is refused.
pub fn disallowed(entries: Vec<String>) -> Result<Vec<String>, String> {
    let checked = |entry: &String| {
        let pattern = pattern(entry)?;
        let (name, _) = split(&pattern);
        match KNOWN.iter().find(|known| is_near(name, known)) {
            Some(known) if !KNOWN.contains(&name) && !name.contains('*') => {
                Err(format!("names no tool `{name}`; did you mean `{known}`?"))
            }
            _ => Ok(pattern),
        }
    };
    entries.iter().map(checked).collect()
}

fn split(entry: &str) -> (&str, &str) {
    entry.split_at(entry.find('(').unwrap_or(entry.len()))
}

fn is_name(name: &str) -> bool {
    name.starts_with(|it: char| it.is_ascii_alphabetic())
        && name.chars().all(|it| it.is_ascii_alphanumeric() || "_-*".contains(it))
}

fn pattern(entry: &str) -> Result<String, String> {
    let (name, rest) = split(entry);
    if !is_name(name) {
        return Err(format!("has `{entry}`, which is not the name of a tool"));
    }
    let pattern = match KNOWN.iter().find(|known| known.eq_ignore_ascii_case(name)) {
        Some(known) => format!("{known}{rest}"),
        None if name.starts_with("mcp__") => entry.into(),
        // A pattern that begins with a small letter is a command.
        None => entry[..1].to_uppercase() + &entry[1..],
    };
    check_pattern(&pattern).map_err(|refusal| format!("is wrong: {refusal}"))?;
    Ok(pattern)
}
