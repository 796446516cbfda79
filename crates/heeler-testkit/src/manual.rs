//! The README, the changelog and the pages under `docs/`.

use std::path::{Path, PathBuf};
use std::{env, fs};

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

#[derive(Default)]
pub struct Page {
    pub path: PathBuf,
    /// Each with its language, which is empty if it names none.
    blocks: Vec<(String, String)>,
    /// The code within sentences and tables.
    pub spans: Vec<String>,
    pub links: Vec<String>,
    /// Of its headings, as GitHub makes them.
    pub anchors: Vec<String>,
}

pub fn pages() -> Vec<Page> {
    let root = Path::new(ROOT);
    let files = [root, &root.join("docs")].map(|folder| fs::read_dir(folder).unwrap());
    let paths = files.into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).map(Page::read).collect()
}

/// Every block in this language, with the page that it is on. There is at least one.
pub fn blocks(language: &str) -> Vec<(PathBuf, String)> {
    let of_page = |Page { path, blocks, .. }| {
        let fitting = blocks.into_iter().filter(move |(its, _)| its == language);
        fitting.map(move |(_, code)| (path.clone(), code))
    };
    let blocks: Vec<_> = pages().into_iter().flat_map(of_page).collect();
    assert!(!blocks.is_empty(), "the manual has no block of {language:?}");
    blocks
}

/// Fails unless the page has this text. With `HEELER_REGENERATE` set, writes it instead.
#[track_caller]
pub fn assert_generated(page: &str, text: &str) {
    let path = Path::new(ROOT).join(page);
    let text = format!("<!-- Made from the code by scripts/references. -->\n\n{}\n", text.trim());
    if env::var_os("HEELER_REGENERATE").is_some() {
        fs::write(&path, &text).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|stored| stored == text);
    assert!(is_current, "{page} is stale: run scripts/references");
}

impl Page {
    pub fn read(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap();
        let mut page = Self { path: path.canonicalize().unwrap(), ..Self::default() };
        // Since the start of the last heading or block.
        let mut content = String::new();
        let mut language = String::new();
        for event in Parser::new_ext(&text, Options::ENABLE_TABLES) {
            match event {
                Event::Start(Tag::Heading { .. }) => content.clear(),
                Event::Start(Tag::CodeBlock(kind)) => {
                    content.clear();
                    language = match kind {
                        CodeBlockKind::Fenced(name) => name.to_string(),
                        CodeBlockKind::Indented => "sh".into(),
                    };
                }
                Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
                    page.links.push(dest_url.to_string());
                }
                Event::Text(text) => content += &text,
                Event::Code(code) => {
                    content += &code;
                    page.spans.push(code.to_string());
                }
                Event::End(TagEnd::Heading(_)) => page.anchors.push(anchor(&content)),
                Event::End(TagEnd::CodeBlock) => {
                    page.blocks.push((language.clone(), content.clone()))
                }
                _ => {}
            }
        }
        page
    }
}

fn anchor(heading: &str) -> String {
    let kept = heading.replace(|it: char| !it.is_alphanumeric() && !" -_".contains(it), "");
    kept.to_lowercase().replace(' ', "-")
}
