//! The pattern behind "allow the like".

use std::path::{Path, PathBuf};

use super::pattern::{self, Pattern};
use super::{paths, reading, shell};
use crate::agent::{Action, Permission};

/// Commands that do the same kind of thing whatever follows. `_` is the name of a script or target.
const FAMILIES: [&str; 12] = [
    "cargo bench|build|check|clippy|doc|fmt|test|tree",
    "cargo nextest run",
    "git add|commit",
    "go build|test|vet",
    "dotnet|swift|mix build|test",
    "mvn|./mvnw|gradle|./gradlew build|check|test|verify",
    "npm|pnpm|yarn test",
    "npm|pnpm run _",
    "npx eslint|jest|prettier|tsc|vitest",
    "python|python3 -m mypy|pytest|unittest",
    "uv|poetry run mypy|pytest|ruff",
    "ctest|eslint|jest|mypy|pytest|rspec|ruff|tsc|vitest",
];

/// A narrow pattern that matches this call and its like; `None` if every pattern is too wide.
pub fn like(permission: &Permission) -> Option<String> {
    let pattern = match &permission.action {
        Action::Command(command) if reading::only_reads(command) => pattern::READING.into(),
        Action::Command(command) => family(command).or_else(|| exactly(command.trim()))?,
        Action::Edit { paths, .. } => format!("Edit({})", neighbours(paths)?),
        Action::Read { .. } => return None,
        Action::Other(_) => tool(permission)?,
    };
    let parsed = Pattern::parse(&pattern).ok()?;
    pattern::match_whole(&[parsed], permission, Path::new("/")).then_some(pattern)
}

fn family(command: &str) -> Option<String> {
    let [part] = shell::parse(command)?.try_into().ok()?;
    let words: Vec<&str> = part.iter().map(|word| word.text.as_str()).collect();
    let fits = |(choices, word): (&str, &&str)| match choices {
        "_" => {
            word.starts_with(char::is_alphabetic)
                && word.chars().all(|it| it.is_alphanumeric() || "-_:".contains(it))
        }
        _ => choices.split('|').any(|choice| choice == *word),
    };
    let family = FAMILIES.iter().find(|family| family.split(' ').zip(&words).all(fits))?;
    Some(format!("{} *", words.get(..family.split(' ').count())?.join(" ")))
}

/// A `*` that the shell would expand would be a wildcard in a pattern.
fn exactly(command: &str) -> Option<String> {
    [command.into(), format!("Bash({command})")].into_iter().find(|it| match Pattern::parse(it) {
        Ok(Pattern::Command { words, open }) => !open && !words.iter().any(|word| word.glob),
        Ok(Pattern::Verbatim(text)) => text == command,
        _ => false,
    })
}

/// The files of one folder; a hidden file, or one of settings, only by its name.
fn neighbours(paths: &[PathBuf]) -> Option<String> {
    let path = paths.first().filter(|path| path.is_absolute())?;
    let whole = path.to_str().filter(|it| !it.contains('*'))?;
    if paths::names(path).iter().any(|name| name.starts_with('.') || paths::is_settings(name)) {
        return Some(whole.into());
    }
    Some(path.with_file_name("*").to_str()?.into())
}

fn tool(permission: &Permission) -> Option<String> {
    let mut name = permission.tool.clone();
    if !pattern::is_tool(&name) {
        name.get_mut(..1)?.make_ascii_uppercase();
    }
    let pattern = match name.as_str() {
        _ if pattern::has_subject(&name) => {
            format!("{name}({})", pattern::subject(permission)?)
        }
        // These would also match calls whose command or paths are known, and far from alike.
        _ if ["Bash", "Edit", "Write", "Other"].iter().any(|it| it.eq_ignore_ascii_case(&name)) => {
            return None;
        }
        _ => name,
    };
    Some(pattern).filter(|it| !it.contains(['*', ',']))
}
