//! Reading many files out of a repository, without a git process for each or all of them in memory.

use heeler_core::refusal::Code;

use super::{Repository, Result, git};

const AT_A_TIME: usize = 100;

impl Repository<'_> {
    /// The contents of these objects, in their order.
    pub(super) fn blobs(&self, objects: &[&str]) -> impl Iterator<Item = Result<Vec<u8>>> {
        objects.chunks(AT_A_TIME).flat_map(|objects| match self.batch(objects) {
            Ok(blobs) => blobs.into_iter().map(Ok).collect(),
            Err(refusal) => vec![Err(refusal)],
        })
    }

    fn batch(&self, objects: &[&str]) -> Result<Vec<Vec<u8>>> {
        let git = self.git(&["cat-file", "--batch=%(objectsize)"]);
        let output = git.input(objects.join("\n") + "\n").run()?;
        let mut rest = &output[..];
        let blob = |object| {
            take_blob(&mut rest).ok_or_else(|| {
                Code::WrongState.because(format!("git has lost the object {object}"))
            })
        };
        objects.iter().map(blob).collect()
    }
}

/// A line with the size, that many bytes, and a line break.
fn take_blob(rest: &mut &[u8]) -> Option<Vec<u8>> {
    let line = rest.split_off(..=rest.iter().position(|&byte| byte == b'\n')?)?;
    let blob = rest.split_off(..git::text(line).trim_end().parse().ok()?)?;
    rest.split_off_first().map(|_| blob.to_vec())
}
