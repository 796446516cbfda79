//! Listings in aligned columns.

use heeler_core::card::Look;
use heeler_core::text;
use serde::Serialize;

use super::Ui;
use crate::error::Result;

const GAP: usize = 2;
/// No column but the last is wider than this.
const WIDEST: usize = 40;
/// The last column needs this much.
const NARROWEST: usize = 16;

impl Ui {
    /// A JSON list, a table, or the `empty` note on standard error.
    pub fn list<T: Serialize, const N: usize>(
        &self,
        items: &[T],
        empty: &str,
        headings: [&str; N],
        row: impl Fn(&T) -> [String; N],
    ) -> Result {
        if items.is_empty() && !self.json {
            return self.note(empty);
        }
        self.output(&items, || self.table(headings, items.iter().map(row)))
    }

    /// On a terminal, the last column is cut to fit. Where that is not enough, each cell gets a line.
    pub fn table<const N: usize>(
        &self,
        headings: [&str; N],
        rows: impl Iterator<Item = [String; N]>,
    ) -> String {
        let look = self.look_out();
        let rows = rows.map(|row| row.map(|cell| look.free(&cell)));
        let rows: Vec<_> = std::iter::once(headings.map(String::from)).chain(rows).collect();
        let widest = |column: usize| rows.iter().map(|row| text::width(&row[column])).max();
        let mut widths: Vec<_> = (0..N - 1).flat_map(widest).map(|it| it.min(WIDEST)).collect();
        let used = widths.iter().sum::<usize>() + GAP * widths.len();
        let room = look.width.saturating_sub(used);
        if room < widest(N - 1).unwrap_or_default().min(NARROWEST) {
            return stacked(headings, &rows[1..]);
        }
        widths.push(room);

        let mut table = String::new();
        for row in &rows {
            let mut line = String::new();
            for (column, (cell, &width)) in row.iter().zip(&widths).enumerate() {
                let cell = Look { width, ..look }.line("", cell, "");
                let padding = if column + 1 < N { width + GAP - text::width(&cell) } else { 0 };
                line += &format!("{cell}{:padding$}", "");
            }
            table += line.trim_end();
            table.push('\n');
        }
        table
    }
}

/// Nothing is cut, as any cell may be an id.
fn stacked<const N: usize>(headings: [&str; N], rows: &[[String; N]]) -> String {
    let width = headings.iter().map(|heading| heading.len()).max().unwrap_or_default();
    let record = |row: &[String; N]| -> String {
        let cells = headings.iter().zip(row).filter(|(_, cell)| !cell.is_empty());
        cells.map(|(heading, cell)| format!("{heading:width$} {cell}\n")).collect()
    };
    rows.iter().map(record).collect::<Vec<_>>().join("\n")
}
