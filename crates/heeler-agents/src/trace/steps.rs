//! heeler's own format: one step a line.

use std::time::Duration;

use heeler_core::oversight::{Step, StepKind};
use heeler_core::time::Time;
use serde::Deserialize;

use super::Event;
use super::record::{Format, Said};

pub struct Steps;

/// Tools for tables write `2.0` in a column that has gaps.
#[derive(Deserialize)]
struct Record {
    i: Option<f64>,
    /// Seconds from the start.
    t: Option<f64>,
    kind: StepKind,
    tool: String,
    input: Option<String>,
    output: Option<String>,
    exit: Option<f64>,
    failed: Option<bool>,
}

impl Format for Steps {
    fn read(&mut self, record: &[u8]) -> Option<Vec<Said>> {
        let Record { i, t, kind, tool, input, output, exit, failed } =
            serde_json::from_slice(record).ok()?;
        let (input, output) = (input.unwrap_or_default(), output.unwrap_or_default());
        let exit = exit.map(|exit| exit as i32);
        let elapsed = t.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        Some(vec![Said {
            number: i.map(|i| i as u64),
            time: elapsed.map(|elapsed| Time::default() + elapsed),
            event: Event::Step(Step { kind, tool, input, output, exit, failed }),
        }])
    }
}
