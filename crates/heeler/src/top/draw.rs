//! Drawing the board. Colour only repeats what a word says.

use heeler_core::card::{Look, Tone};
use heeler_core::text;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Cell, Row, Table, TableState};
use unicode_segmentation::UnicodeSegmentation;

use super::board::{Board, Dialog, Reading, Tab};
use super::views::Views;
use crate::ui::{self, Ui};

/// Of a row's state, its fact and its time.
const COLUMNS: [u16; 3] = [11, 22, 6];

struct Pen<'a> {
    ui: &'a Ui,
    look: Look<'a>,
}

pub fn board(frame: &mut Frame, board: &mut Board, ui: &Ui) {
    let pen = Pen { ui, look: ui.look() };
    let rows = [Constraint::Length(2), Constraint::Fill(1), Constraint::Length(3)];
    let [head, body, foot] = Layout::vertical(rows).areas(frame.area());
    frame.render_widget(Text::from(vec![pen.tabs(board), pen.rule("")]), head);
    if let Some(Dialog::Decide(reading)) = &mut board.dialog {
        frame.render_widget(pen.ask(reading, body), body);
    } else if let Some(views) = &board.views {
        pen.list(frame, board, views, body);
    } else {
        frame.render_widget("No daemon answers. This goes on when one does.", body);
    }
    let [keys, entry] = pen.foot(board);
    let outcome = match &board.outcome {
        Some(Ok(done)) => pen.rule(done).style(pen.style(Tone::Success)),
        Some(Err(refusal)) => pen.rule(&refusal.in_full()).style(pen.style(Tone::Error)),
        None => pen.rule(unread(board)),
    };
    if matches!(board.dialog, Some(Dialog::Decide(_) | Dialog::Nudge(..))) {
        frame.set_cursor_position((entry.width() as u16, foot.bottom().saturating_sub(1)));
    }
    frame.render_widget(Text::from(vec![outcome, keys, entry]), foot);
}

impl Pen<'_> {
    fn style(&self, tone: impl Into<Option<Tone>>) -> Style {
        match tone.into().filter(|_| self.ui.color) {
            Some(Tone::Info) => Color::Cyan.into(),
            Some(Tone::Success) => Color::Green.into(),
            Some(Tone::Warning) => Color::Yellow.into(),
            Some(Tone::Error) => Color::Red.into(),
            None => Style::new(),
        }
    }

    fn cut(&self, free: &str, columns: u16) -> String {
        Look { width: columns.into(), ..self.look }.line("", free, "")
    }

    fn rule(&self, label: &str) -> Line<'static> {
        let dash = if self.look.ascii { "-" } else { "─" };
        let label = match label {
            "" => String::new(),
            label => self.look.line(&format!("{dash} "), label, " "),
        };
        Line::from(vec![label.into(), dash.repeat(self.look.width + 1).dim()])
    }

    fn tabs(&self, board: &Board) -> Line<'static> {
        let names = ["1 Needs you", "2 Runs", "3 Sessions"];
        let tabs = Tab::ALL.into_iter().zip(names).map(|(tab, name)| {
            let count = board.items(tab).len();
            let label = if count > 0 { format!("{name} ({count})") } else { name.into() };
            let style = self.style((tab == Tab::Needs && count > 0).then_some(Tone::Warning));
            if tab == board.tab {
                Span::styled(format!(" [{label}] "), style.bold())
            } else {
                Span::styled(format!("  {label}  "), style)
            }
        });
        std::iter::once("heeler ".bold()).chain(tabs).collect()
    }

    fn list(&self, frame: &mut Frame, board: &Board, views: &Views, area: Rect) {
        let Some((index, selected)) = board.selection() else {
            return frame.render_widget(self.nothing(board.tab, views), area);
        };
        let items = board.items(board.tab);
        let height = items.len().min((area.height * 3 / 5).into()) as u16;
        let [above, below] = Layout::vertical([Constraint::Length(height), Constraint::Fill(1)])
            .spacing(1)
            .areas(area);

        let [state, fact, time] = COLUMNS;
        let fact = if board.tab == Tab::Needs { 0 } else { fact.min(area.width / 4) };
        let name = area.width.saturating_sub(state + fact + time + 5);
        let rows = items.iter().map(|item| {
            let cells = item.cells(views.at);
            Row::new([
                Cell::new(self.cut(&cells[0], state)).style(self.style(item.tone())),
                Cell::new(self.cut(&cells[1], name)),
                Cell::new(self.cut(&cells[2], fact)),
                Cell::new(Line::from(cells[3].clone()).right_aligned()),
            ])
        });
        let table = Table::new(rows, [state, name, fact, time])
            .highlight_symbol("> ")
            .row_highlight_style(Style::new().bold());
        frame.render_stateful_widget(table, above, &mut TableState::new().with_selected(index));

        let (heading, detail) = selected.detail(views.at, &self.look);
        let detail = self.look.spell(&self.ui.mask(text_within(&detail, below)));
        let lines = std::iter::once(self.rule(&heading)).chain(wrapped(&detail, "", below));
        frame.render_widget(lines.collect::<Text>(), below);
    }

    fn nothing(&self, tab: Tab, views: &Views) -> Text<'static> {
        let news = views.needs.meanwhile.iter().map(|it| {
            let when = format!("{:>10}  ", ui::ago(it.at));
            let title = self.cut(&it.title, self.look.width.saturating_sub(when.len()) as u16);
            Line::from(vec![when.dim(), Span::styled(title, self.style(it.tone))])
        });
        match tab {
            Tab::Needs => {
                ["Nothing needs you.".into(), "".into()].into_iter().chain(news).collect()
            }
            Tab::Runs => "No runs yet. Try `heeler demo`, or `heeler run SCRIPT`.".into(),
            Tab::Sessions => "No sessions. Start one with `heeler start PROMPT`.".into(),
        }
    }

    /// Neither cut nor masked, and behind a bar, so that no line of it can pass for heeler's own.
    fn ask(&self, reading: &mut Reading, area: Rect) -> Text<'static> {
        let described = text::plain(&ui::describe_ask(&reading.offer.ask));
        let spelled = |it: char| match it.is_ascii() || !self.look.ascii {
            true => it.to_string(),
            false => it.escape_unicode().to_string(),
        };
        let mut rows = wrapped(&described.chars().map(spelled).collect::<String>(), "  | ", area);
        rows[0].style = self.style(Tone::Warning).bold();
        reading.page = area.height.into();
        let last_scroll = rows.len().saturating_sub(reading.page);
        reading.scroll = reading.scroll.min(last_scroll);
        reading.end_was_shown |= reading.page > 0 && reading.scroll == last_scroll;
        rows.into_iter().skip(reading.scroll).take(reading.page).collect()
    }

    fn foot(&self, board: &Board) -> [Line<'static>; 2] {
        let line = |text: &str| Line::from(self.look.line("", text, ""));
        match &board.dialog {
            Some(Dialog::Decide(reading)) => {
                let [replies, entry] = reading.offer.prompt(self.ui);
                let keys = self.look.line("", &replies, " · then Enter · Esc back");
                [keys.into(), self.look.spell(&entry).into()]
            }
            Some(Dialog::Nudge(session, draft)) => {
                let entry = self.look.spell(&draft.shown(&format!("{session}> "), self.ui));
                [line("Type a message · Enter sends · Esc back"), entry.into()]
            }
            Some(Dialog::Confirm(question, _)) => {
                [line(question).bold(), keys([("y", "yes"), ("n", "no")])]
            }
            Some(Dialog::Gone(why)) => [line(why).bold(), keys([("Esc", "back")])],
            None if board.views.is_none() => [keys([("Enter", "start it")]), keys([("q", "quit")])],
            None => {
                let bindings = board.selection().map(|(_, item)| item.bindings());
                let own = bindings.into_iter().flatten().map(|it| (it.key, it.label));
                [keys(own), keys([("Tab", "next list"), ("j/k", "move"), ("q", "quit")])]
            }
        }
    }
}

fn unread(board: &Board) -> &'static str {
    match &board.dialog {
        Some(Dialog::Decide(reading)) if !reading.end_was_shown => "more below: Down or PgDn",
        _ => "",
    }
}

fn keys(keys: impl IntoIterator<Item = (impl ToString, &'static str)>) -> Line<'static> {
    let spans = keys
        .into_iter()
        .map(|(key, label)| [key.to_string().bold(), format!(" {label}   ").into()]);
    spans.flatten().collect()
}

/// No less of a text than could fill the area, so that a long one costs no more to draw.
fn text_within(text: &str, area: Rect) -> &str {
    &text[..text.floor_char_boundary(area.area() as usize * char::MAX_LEN_UTF8)]
}

/// Every grapheme is on some row. A row that goes on from the one above begins with `lead`.
fn wrapped(text: &str, lead: &str, area: Rect) -> Vec<Line<'static>> {
    let (mut rows, columns) = (Vec::new(), usize::from(area.width));
    for line in text.replace('\t', "    ").lines() {
        let (mut row, mut used) = (String::new(), 0);
        let pieces = line.split_inclusive(' ').flat_map(|word| {
            let fits = lead.len() + text::width(word) <= columns;
            if fits { vec![word] } else { word.graphemes(true).collect() }
        });
        for piece in pieces {
            let width = text::width(piece);
            if used + width > columns {
                rows.push(std::mem::replace(&mut row, lead.into()).into());
                used = lead.len();
            }
            row += piece;
            used += width;
        }
        rows.push(row.into());
    }
    rows
}
