use clap::Args;
use heeler_core::openapi;

use crate::error::Result;
use crate::ui::Ui;

/// Print the OpenAPI document of the daemon's API
#[derive(Args)]
#[command(after_help = "Example:\n  heeler openapi > heeler.json")]
pub struct OpenapiArgs {}

pub fn cmd_openapi(ui: &Ui, _: OpenapiArgs) -> Result {
    let document = openapi::document();
    ui.output(&document, || format!("{document:#}"))
}
