//! A row of the table: a figure, its peer's, their ratio and the target.

use std::fmt;

#[derive(Clone, Copy)]
pub enum Target {
    AtLeast(f64),
    AtMost(f64),
}

#[must_use = "a row is there to be printed"]
pub struct Row {
    work: String,
    figure: f64,
    unit: &'static str,
    peer: Option<(&'static str, f64)>,
    target: Option<Target>,
}

impl Row {
    pub fn new(work: impl Into<String>, figure: f64, unit: &'static str) -> Self {
        Self { work: work.into(), figure, unit, peer: None, target: None }
    }

    pub fn beside(self, peer: &'static str, figure: f64) -> Self {
        Self { peer: Some((peer, figure)), ..self }
    }

    /// It bounds the ratio if there is a peer, and else the figure.
    pub fn aiming(self, target: Target) -> Self {
        Self { target: Some(target), ..self }
    }

    pub fn print(self) {
        let Self { work, figure, unit, peer, target } = self;
        let ratio = peer.map(|(_, peer)| figure / peer);
        let verdict = match ratio {
            Some(ratio) => target.map(|it| it.judge(ratio, "x")),
            None => target.map(|it| it.judge(figure, &format!(" {unit}"))),
        };
        print_cells(&[
            work,
            format!("{} {unit}", Rounded(figure)),
            peer.map(|(name, it)| format!("{name}: {} {unit}", Rounded(it))).unwrap_or_default(),
            ratio.map(|it| format!("{}x", Rounded(it))).unwrap_or_default(),
            verdict.unwrap_or_default(),
        ]);
    }
}

impl Target {
    fn judge(self, value: f64, unit: &str) -> String {
        let (words, bound, is_met) = match self {
            Self::AtLeast(bound) => ("at least", bound, value >= bound),
            Self::AtMost(bound) => ("at most", bound, value <= bound),
        };
        format!("{words} {bound}{unit}: {}", if is_met { "met" } else { "**missed**" })
    }
}

/// On a line of its own, whatever the test runner has printed, as `scripts/bench` picks rows by that.
pub fn print_cells(cells: &[String]) {
    println!("\n| {} |", cells.join(" | "));
}

/// With no more decimals than a measurement bears.
pub struct Rounded(pub f64);

impl fmt::Display for Rounded {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let decimals = [10.0, 100.0].iter().filter(|bound| self.0 < **bound).count();
        write!(out, "{:.decimals$}", self.0)
    }
}
