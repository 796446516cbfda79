//! A script as QuickJS sees it, and the way back to the user's own positions.

use rquickjs::context::EvalOptions;
use rquickjs::{Ctx, FromJs};

use super::Text;

/// Stands for everything up to and including `export const meta`, which the body cannot read.
/// The body has a function of its own, so that its declarations may shadow the globals.
const HEAD: &str = "(function ({ agent, exec, phase, log, console, args, workflow }, __heeler) { \
    return async () => { const __heeler_meta";
const TAIL: &str = "\n} })";

/// Text to add to the user's, before the given offset.
pub type Insertion = (usize, &'static str);

pub struct Wrapped {
    original: Text,
    pub(super) text: String,
    pieces: Vec<Piece>,
}

/// A stretch of the user's text within the code.
struct Piece {
    at: usize,
    from: usize,
    length: usize,
}

impl Wrapped {
    /// Wraps the user's text from `start` on. The insertions are in order.
    pub(super) fn new(original: &Text, start: usize, insertions: &[Insertion]) -> Self {
        let (mut text, mut pieces, mut from) = (HEAD.to_owned(), Vec::new(), start);
        for &(to, added) in insertions.iter().chain([&(original.source.len(), TAIL)]) {
            pieces.push(Piece { at: text.len(), from, length: to - from });
            text.extend([&original.source[from..to], added]);
            from = to;
        }
        Self { original: original.clone(), text, pieces }
    }

    /// Gives the function that takes the script's globals. Stack traces call the code `name`.
    pub fn evaluate<'js, T: FromJs<'js>>(&self, ctx: &Ctx<'js>, name: &str) -> rquickjs::Result<T> {
        Self::evaluate_text(ctx, name, &self.text)
    }

    pub fn evaluate_text<'js, T: FromJs<'js>>(
        ctx: &Ctx<'js>,
        name: &str,
        text: &str,
    ) -> rquickjs::Result<T> {
        let mut options = EvalOptions::default();
        options.filename = Some(name.into());
        ctx.eval_with_options(text, options)
    }

    /// The user's `FILE:LINE:COLUMN` for a stack frame, if that lies in the code called `name`.
    pub fn locate(&self, name: &str, frame: &str) -> Option<String> {
        let (line, column) = line_and_column(name, frame)?;
        Some(self.original.position(self.origin(self.offset(line, column))))
    }

    /// QuickJS counts both from 1, and the column in bytes.
    pub(super) fn offset(&self, line: usize, column: usize) -> usize {
        let before = self.text.split_inclusive('\n').take(line.saturating_sub(1));
        before.map(str::len).sum::<usize>().saturating_add(column.saturating_sub(1))
    }

    /// The offset in the user's text of an offset in the code.
    pub(super) fn origin(&self, offset: usize) -> usize {
        let following = self.pieces.partition_point(|piece| piece.at <= offset);
        let piece = &self.pieces[following.saturating_sub(1)];
        piece.from + offset.saturating_sub(piece.at).min(piece.length)
    }
}

/// Reads `at f (NAME:LINE:COLUMN)` or `at NAME:LINE:COLUMN`.
pub(super) fn line_and_column(name: &str, frame: &str) -> Option<(usize, usize)> {
    let mut parts = frame.trim_end_matches(')').rsplitn(3, ':');
    let (column, line, file) = (parts.next()?, parts.next()?, parts.next()?);
    file.ends_with(name).then_some((line.parse().ok()?, column.parse().ok()?))
}
