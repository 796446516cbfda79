//! Times every way into one home, and sets the times of two sizes side by side.

use std::time::Instant;

use serde_json::Value;

use crate::bench::measure::{median, medians, milliseconds};
use crate::bench::row::{Rounded, print_cells};
use crate::harness::{Device, Home, Mcp, Terminal, binary, id_of};

const ROUNDS: usize = 3;
const FACTOR: u32 = 10;

/// Plays the scene at its usual size and at ten times that, and prints a row for each thing timed.
pub async fn compare(unit: &str, usual: u32, scene: impl AsyncFn(u32) -> Probe) {
    let small = scene(usual).await.times();
    let large = scene(usual * FACTOR).await.times();
    for ((what, small), (_, large)) in small.into_iter().zip(large) {
        let growth = large / small;
        let emphasis = if growth > f64::from(FACTOR) * 1.5 { "**" } else { "" };
        print_cells(&[
            format!("{usual} {unit}"),
            what,
            format!("{} ms", Rounded(small)),
            format!("{} ms", Rounded(large)),
            format!("{emphasis}{growth:.1}x{emphasis}"),
        ]);
    }
}

pub struct Probe {
    mcp: Mcp,
    device: Device,
    pub home: Home,
    /// Words such as `RUN`, which are shown as they are and sent as an id.
    names: Vec<(&'static str, String)>,
    times: Vec<(String, f64)>,
}

impl Probe {
    pub async fn new(home: Home) -> Self {
        let device = Device::let_in(&home, "open --print").await;
        let mcp = Mcp::connect(home.command("mcp"), "bench", "2025-06-18");
        Self { mcp, device, home, names: Vec::new(), times: Vec::new() }
    }

    pub fn name(&mut self, word: &'static str, id: impl Into<String>) {
        self.names.push((word, id.into()));
    }

    /// Times the run of `test.js`, which is `RUN` from then on.
    pub fn run(&mut self, flags: &str) {
        let took = self.home.time(&format!("run test.js {flags}"));
        self.note("`run`", took);
        self.name("RUN", id_of(&self.home.json("runs -n 1")[0]));
    }

    pub fn note(&mut self, what: impl Into<String>, milliseconds: f64) {
        self.times.push((what.into(), milliseconds));
    }

    /// For commands that can be repeated.
    pub fn commands(&mut self, lines: &[&str]) {
        for line in lines {
            let [took] = medians(ROUNDS, || [self.home.time(&self.fill(line))]);
            self.note(format!("`{line}`"), took);
        }
    }

    pub fn commands_once(&mut self, lines: &[&str]) {
        for line in lines {
            self.note(format!("`{line}`"), self.home.time(&self.fill(line)));
        }
    }

    pub async fn pages(&mut self, paths: &[&str]) {
        for path in paths {
            let took = fetching(async || self.device.get(&self.fill(path)).await).await;
            self.note(format!("page `{path}`"), took);
        }
    }

    pub async fn route(&mut self, route: &str, body: Value) {
        let body = self.fill_json(&body);
        let took = fetching(async || self.device.call(route, body.clone()).await).await;
        self.note(format!("route `{route}`"), took);
    }

    pub fn tool(&mut self, tool: &str, arguments: Value) {
        let arguments = self.fill_json(&arguments);
        let mut call = || drop(self.mcp.call(tool, arguments.clone()).unwrap());
        let [took] = medians(ROUNDS, || [milliseconds(&mut call)]);
        self.note(format!("tool `{tool}`"), took);
    }

    /// Until its first screen shows.
    pub fn top(&mut self) {
        let line = format!("read _; '{}' top", binary().display());
        let terminal = Terminal::open(&self.home, 120, &line);
        let took = milliseconds(|| {
            terminal.type_line("");
            terminal.await_text("1 Needs you");
        });
        drop(terminal);
        self.note("`top`", took);
    }

    fn fill(&self, text: &str) -> String {
        self.names.iter().fold(text.into(), |text, (word, id)| text.replace(word, id))
    }

    fn fill_json(&self, value: &Value) -> Value {
        self.fill(&value.to_string()).parse().unwrap()
    }

    fn times(self) -> Vec<(String, f64)> {
        self.times
    }
}

async fn fetching(send: impl AsyncFn() -> reqwest::Response) -> f64 {
    let mut times = Vec::new();
    for _ in 0..ROUNDS {
        let began = Instant::now();
        send().await.error_for_status().unwrap().bytes().await.unwrap();
        times.push(began.elapsed().as_secs_f64() * 1e3);
    }
    median(times)
}
