//! Timing, and the middle of several rounds.

use std::process::Stdio;
use std::time::Instant;

use crate::harness::Home;

pub fn milliseconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64() * 1e3
}

impl Home {
    /// In milliseconds, as a whole process. The harness's own waiting is too coarse for this.
    #[track_caller]
    pub fn time(&self, line: &str) -> f64 {
        let mut command = self.command(line);
        command.stdout(Stdio::null());
        milliseconds(|| {
            let output = command.output().unwrap();
            assert!(output.status.success(), "{line}: {}", String::from_utf8_lossy(&output.stderr));
        })
    }

    /// So that the next command does not pay for it.
    pub fn start_daemon(&self) {
        self.heeler("asks").exits(0);
    }
}

pub fn percentile(percent: usize, figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures: Vec<_> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[(figures.len() - 1) * percent / 100]
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    percentile(50, figures)
}

/// The median of each figure. A round measures them all, so a slow spell hits them alike.
pub fn medians<const N: usize>(rounds: usize, round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<_> = std::iter::repeat_with(round).take(rounds).collect();
    std::array::from_fn(|which| median(rounds.iter().map(|round| round[which])))
}
