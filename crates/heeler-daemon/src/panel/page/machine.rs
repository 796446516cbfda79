//! The machine: its room, and the runners at work.

use std::collections::BTreeMap;

use heeler_core::api::{Capacity, DaemonStatus, ListSessions, ShowMachine};
use heeler_core::refusal::Refusal;
use heeler_core::runner::RunnerView;
use heeler_core::session::Group;
use maud::{Markup, html};

use crate::panel::sheet::Sheet;

pub async fn draw(sheet: &Sheet) -> Result<Markup, Refusal> {
    let (machine, daemon, sessions) = tokio::try_join!(
        sheet.call(ShowMachine {}),
        sheet.call(DaemonStatus {}),
        sheet.call(ListSessions { all: false }),
    )?;
    let mut working = BTreeMap::<&str, u32>::new();
    for session in sessions.iter().filter(|it| it.group == Group::Working && it.runner.is_none()) {
        *working.entry(&session.agent).or_default() += 1;
    }
    Ok(html! {
        header { h1 { "Machine" } }
        .facts { span { "heeler " (daemon.version) } span { (daemon.url) } span { "process " (daemon.pid) } }
        @if let Some(error) = &daemon.store_error { p.reason data-state="Failed" { (error) } }
        .meters { (gauge("Disk", machine.disk)) (gauge("Memory", machine.memory)) }
        h2 { "Runners" }
        @if let Some(outage) = &machine.outage { p.reason data-state="Failed" { (outage) } }
        ol.list {
            li {
                strong { "This machine" }
                .facts {
                    span { (working.values().sum::<u32>()) " at work" }
                    @match machine.slots {
                        Some(slots) => span { "room for " (slots) },
                        None => span { "room for as many as memory holds" },
                    }
                    @for (agent, count) in &working { span { (agent) " " (count) } }
                }
            }
            @for it in &machine.runners { (runner(it)) }
        }
    })
}

fn runner(runner: &RunnerView) -> Markup {
    html! {
        li {
            strong { (runner.name) }
            .facts {
                span { (runner.claims) " at work" }
                span { "room for " (runner.slots) }
                @for agent in &runner.agents { span { (agent) } }
                @if let Some(note) = runner.note() { span.warn { (note) } }
            }
        }
    }
}

fn gauge(name: &str, Capacity { free_bytes, total_bytes }: Capacity) -> Markup {
    let gigabytes = |bytes: u64| format!("{:.1}", bytes as f64 / 1e9);
    html! {
        section.box {
            h2 { (name) }
            p.figure { (gigabytes(free_bytes)) " GB free" }
            label.meter data-state=(if free_bytes < total_bytes / 10 { "Paused" } else { "Running" }) {
                span { "of " (gigabytes(total_bytes)) " GB" }
                progress value=(gigabytes(total_bytes.saturating_sub(free_bytes))) max=(gigabytes(total_bytes)) {}
            }
        }
    }
}
