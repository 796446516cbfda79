//! Finds the file that a tool would really touch, so that a rule about paths cannot be sidestepped.

use std::fs;
use std::path::{Component, Path, PathBuf};

use heeler_core::agent::Action;

/// Past this many the system refuses the path itself.
const MOST_LINKS: u32 = 40;

pub fn resolve_action(action: &mut Action, directory: &Path) {
    if let Action::Edit { paths, .. } | Action::Read { paths } = action {
        // A link can lead to a name that is not text, which no event could hold.
        let real = |path: &Path| resolve(&directory.join(path)).to_string_lossy().into_owned();
        paths.iter_mut().for_each(|path| *path = real(path).into());
    }
}

/// Like `fs::canonicalize`, for a path or a link's target that may not exist yet.
pub fn resolve(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    follow(&mut resolved, path, &mut 0);
    resolved
}

fn follow(resolved: &mut PathBuf, path: &Path, links: &mut u32) {
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(resolved.pop()),
            _ => {
                resolved.push(component);
                if let Ok(target) = fs::read_link(&resolved)
                    && *links < MOST_LINKS
                {
                    *links += 1;
                    resolved.pop();
                    follow(resolved, &target, links);
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn links_and_dots_are_followed_as_the_system_would() {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        fs::create_dir_all(root.join("away/deep")).unwrap();
        fs::create_dir(root.join("work")).unwrap();
        symlink("../away/deep", root.join("work/door")).unwrap();
        symlink(root.join("away/new"), root.join("work/dangling")).unwrap();
        symlink("ring", root.join("work/ring")).unwrap();
        for (given, real) in [
            ("./new/file", "work/new/file"),
            ("door/file", "away/deep/file"),
            ("door/../file", "away/file"),
            ("dangling", "away/new"),
            ("missing/../door/file", "away/deep/file"),
            ("ring", "work/ring"),
        ] {
            assert_eq!(resolve(&root.join("work").join(given)), root.join(real), "{given}");
        }
    }
}
