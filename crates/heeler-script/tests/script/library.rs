use std::fs;
use std::path::Path;

use heeler_core::api::Place;
use heeler_script::{Library, folders};

fn save(root: &Path, file: &str, name: &str) {
    let path = root.join(file);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, format!("export const meta = {{ name: '{name}', description: 'd' }}")).unwrap();
}

fn place(root: &Path) -> Place {
    fs::create_dir_all(root.join("repo/.git")).unwrap();
    let environment = [("HOME".into(), root.join("home").display().to_string())].into();
    Place { directory: root.join("repo/sub"), environment }
}

#[test]
fn folders_go_from_the_nearest_to_the_users() {
    let root = tempfile::tempdir().unwrap();
    let mut place = place(root.path());
    place
        .environment
        .insert("CLAUDE_CONFIG_DIR".into(), root.path().join("c").display().to_string());
    let owners = "repo/sub/.heeler repo/sub/.claude repo/.heeler repo/.claude home/.heeler c";
    let expected = owners.split(' ').map(|owner| root.path().join(owner).join("agents"));
    assert_eq!(folders(&place, "agents"), Vec::from_iter(expected));
}

#[test]
fn resolves_a_path_else_a_name_and_explains_a_miss() {
    let root = tempfile::tempdir().unwrap();
    let root = root.path();
    save(root, "repo/sub/local.js", "local");
    save(root, "repo/.claude/workflows/any.js", "review");
    save(root, "repo/.heeler/workflows/broken.js", "");
    save(root, "home/.heeler/workflows/review.js", "review");
    save(root, "home/.claude/workflows/mine.js", "mine");
    let library = Library::new(&place(root));

    assert_eq!(library.resolve("local.js").unwrap().meta.name, "local");
    assert!(library.resolve("review").unwrap().path.ends_with("any.js"));
    assert!(library.resolve("missing.js").unwrap_err().message.contains("cannot read"));
    assert!(library.resolve("broken").unwrap_err().message.contains("`meta.name`"));
    let hint = library.resolve("other").unwrap_err().hint.unwrap();
    assert!(hint.contains("mine, review") && hint.contains("broken.js:1:21"), "{hint}");
}
