//! A script's text: what is refused before it runs, and the code that QuickJS is given.

mod meta;
mod survey;
mod syntax;
mod wrapped;

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;
use std::{panic, thread};

use heeler_core::refusal::{Code, Refusal};
use heeler_core::script::{Meta, Workflow};
use heeler_core::text::as_typed;

pub use wrapped::Wrapped;

const MAX_BYTES: usize = 512 << 10;
/// Ample for oxc at the deepest nesting that [`syntax`] lets through.
const PARSER_STACK_BYTES: usize = 64 << 20;

/// Checks a script without running it. `path` is the name that errors show.
pub fn parse(path: impl AsRef<Path>, source: &str) -> Result<Workflow, Refusal> {
    let path = path.as_ref();
    check_size(path, source.len())?;
    let text = Text { path: path.into(), source: as_typed(source).into() };
    let meta = text.analyse()?.meta;
    Ok(Workflow { path: path.into(), source: text.source, meta })
}

pub fn read(path: impl AsRef<Path>) -> Result<Workflow, Refusal> {
    let path = path.as_ref();
    let unreadable = |why: &dyn std::fmt::Display| {
        let refusal = Code::BadScript.because(format!("cannot read {}: {why}", path.display()));
        refusal.hint("give the path of a JavaScript file, saved as UTF-8")
    };
    // Opening a pipe would wait for its writer.
    if !path.metadata().map_err(|error| unreadable(&error))?.is_file() {
        return Err(unreadable(&"not a regular file"));
    }
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| unreadable(&error))?;
    check_size(path, bytes.len())?;
    parse(path, str::from_utf8(&bytes).map_err(|error| unreadable(&error))?)
}

/// Each literal `agent: "name"` option of an `agent()` call, with its `FILE:LINE:COLUMN`.
pub fn named_agents(workflow: &Workflow) -> Vec<(String, String)> {
    let text = Text::of(workflow);
    let agents = text.analyse().map(|analysis| analysis.agents).unwrap_or_default();
    agents.into_iter().map(|(name, at)| (name, text.position(at))).collect()
}

/// Some `agent()` call has the literal option `isolation: "worktree"`.
pub fn plainly_isolates(workflow: &Workflow) -> bool {
    Text::of(workflow).analyse().is_ok_and(|analysis| analysis.isolates)
}

pub fn compile(workflow: &Workflow) -> Result<Wrapped, Refusal> {
    Ok(Text::of(workflow).analyse()?.code)
}

fn check_size(path: &Path, bytes: usize) -> Result<(), Refusal> {
    if bytes <= MAX_BYTES {
        return Ok(());
    }
    let message = format!("{}: a script may have at most {MAX_BYTES} bytes", path.display());
    Err(Code::BadScript.because(message).hint("pass data to it with --args"))
}

/// The user's own text, which every position refers to.
#[derive(Clone)]
struct Text {
    path: Arc<Path>,
    source: Arc<str>,
}

struct Analysis {
    meta: Meta,
    code: Wrapped,
    /// Names, and their offsets in the user's text.
    agents: Vec<(String, usize)>,
    isolates: bool,
}

/// A reason to refuse a script, at an offset in the code that was parsed.
struct Flaw {
    at: u32,
    what: String,
    hint: &'static str,
}

impl Text {
    fn of(workflow: &Workflow) -> Self {
        Self { path: workflow.path.as_path().into(), source: workflow.source.clone() }
    }

    /// The parsers recurse, so they get a stack of a known size, whoever calls.
    fn analyse(&self) -> Result<Analysis, Refusal> {
        thread::scope(|scope| {
            let parser = thread::Builder::new().stack_size(PARSER_STACK_BYTES);
            let parser = parser.spawn_scoped(scope, || syntax::analyse(self));
            let parser = parser.map_err(|error| Code::Unavailable.because(error))?;
            parser.join().unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }

    /// `FILE:LINE:COLUMN`, with the column in characters.
    fn position(&self, offset: usize) -> String {
        let before = &self.source[..self.source.floor_char_boundary(offset)];
        let line = before.matches('\n').count() + 1;
        let column = before.chars().rev().take_while(|&c| c != '\n').count() + 1;
        format!("{}:{line}:{column}", self.path.display())
    }

    fn refuse(&self, offset: usize, what: &str, hint: &str) -> Refusal {
        Code::BadScript.because(format!("{}: {what}", self.position(offset))).hint(hint)
    }
}
