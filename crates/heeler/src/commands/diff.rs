use clap::Args;
use heeler_core::api::{Selection, ShowDiff};
use heeler_core::apply::{DiffView, PatchView, SHORT_HASH};
use heeler_core::text;

use crate::client::Client;
use crate::error::Result;
use crate::ui::Ui;

/// Show what a run or session changed in its worktrees, and the hash that applies it
#[derive(Args)]
#[command(
    after_help = "Examples:\n  heeler diff 7k2m\n  heeler diff 7k2m --by-request --without 3"
)]
pub struct DiffArgs {
    #[command(flatten)]
    selection: SelectionFlags,
    /// Show each request's patch, and not the change file by file
    #[arg(long)]
    by_request: bool,
}

#[derive(Args)]
pub struct SelectionFlags {
    /// A run or a session, by its id or the start of it
    id: String,
    /// Take in what this failed or cancelled request left, by its number
    #[arg(long, value_name = "REQUEST", value_delimiter = ',')]
    with: Vec<String>,
    /// Leave out this request's patch, by its number
    #[arg(long, value_name = "REQUEST", value_delimiter = ',')]
    without: Vec<String>,
}

impl From<SelectionFlags> for Selection {
    fn from(SelectionFlags { id, with, without }: SelectionFlags) -> Self {
        Self { id, with, without }
    }
}

pub async fn cmd_diff(ui: &Ui, client: &Client, args: DiffArgs) -> Result {
    let show = ShowDiff { selection: args.selection.into(), by_request: args.by_request };
    let diff = client.insist(&show).await?;
    ui.output(&diff, || diff_text(ui, &diff, &show))
}

fn diff_text(ui: &Ui, diff: &DiffView, show: &ShowDiff) -> String {
    if diff.patches.is_empty() {
        return "No changes".into();
    }
    let own = |it: &PatchView| Some(format!("# {}: {}\n{}", it.id, it.label, it.text.as_ref()?));
    let body = if show.by_request {
        diff.patches.iter().filter_map(own).collect()
    } else {
        diff.text.clone()
    };
    let table = ui.table(["REQUEST", "PATCH", "LABEL", "FILES"], diff.patches.iter().map(row));
    let Selection { id, with, without } = &show.selection;
    let flags = [("with", with), ("without", without)].into_iter().filter(|(_, it)| !it.is_empty());
    let flags: String = flags.map(|(name, it)| format!(" --{name} {}", it.join(","))).collect();
    let next = if diff.conflicts.is_empty() {
        format!("apply it: heeler apply {id}{flags} --hash {:.SHORT_HASH$}", diff.hash)
    } else {
        format!(
            "needs review, as patches overlap in {}\nleave some out with --without, or have an \
             agent resolve it: heeler apply {id}{flags} --resolve",
            diff.conflicts.join(", ")
        )
    };
    // What is reviewed must hide nothing, so control characters are spelled out and not dropped.
    let whole = format!("{body}\n{table}\nhash {}\n{next}", diff.hash);
    whole.split('\t').map(text::visible).collect::<Vec<_>>().join("\t")
}

fn row(patch: &PatchView) -> [String; 4] {
    let state = match (patch.included, patch.finished) {
        (true, true) => "included",
        (true, false) => "unfinished, included",
        (false, true) => "left out",
        (false, false) => "unfinished, left out",
    };
    [patch.id.to_string(), state.into(), patch.label.clone(), patch.files.join(", ")]
}
