//! Editing an agent's settings file, so that all else in it stays as the user wrote it.

use std::io::{self, Write};
use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use tempfile::NamedTempFile;

const BOM: &str = "\u{feff}";

/// The text is JSON with comments and trailing commas.
pub fn edit(text: &str, change: impl FnOnce(&CstRootNode) -> io::Result<()>) -> io::Result<String> {
    // The parser would take these too, which no agent does.
    let syntax = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let (bom, json) = text.strip_prefix(BOM).map_or(("", text), |json| (BOM, json));
    let root = CstRootNode::parse(json, &syntax).map_err(io::Error::other)?;
    change(&root)?;
    Ok(format!("{bom}{root}"))
}

/// In one step, behind any symbolic link, and with the permissions that the file has.
pub fn replace(file: &Path, text: &str) -> io::Result<()> {
    let file = file.canonicalize()?;
    let mut new = NamedTempFile::new_in(file.parent().ok_or(io::ErrorKind::NotFound)?)?;
    new.write_all(text.as_bytes())?;
    new.as_file().set_permissions(file.metadata()?.permissions())?;
    new.as_file().sync_all()?;
    new.persist(file)?;
    Ok(())
}
