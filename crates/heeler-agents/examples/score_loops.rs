//! Scores the loop detector on a folder of traces with a `labels.tsv`: see docs/loops.md.

use std::error::Error;
use std::hint::black_box;
use std::path::{Path, PathBuf};
use std::time::Instant;

use heeler_agents::trace::{self, Event};
use heeler_core::oversight::looping::{Detector, Finding, Loop, Thresholds};
use heeler_core::oversight::{Step, StepKind};

type Fallible<T> = Result<T, Box<dyn Error>>;

struct Labelled {
    file: String,
    /// Where the loop starts, if it has one.
    onset: Option<i64>,
    steps: Vec<(u64, Step)>,
}

fn main() -> Fallible<()> {
    let folder: PathBuf = std::env::args_os().nth(1).ok_or("usage: score_loops FOLDER")?.into();
    let labels = std::fs::read_to_string(folder.join("labels.tsv"))?;
    let rows = labels.lines().skip(1).filter(|row| !row.trim().is_empty());
    let mut traces = rows.map(|row| load(&folder, row)).collect::<Fallible<Vec<_>>>()?;

    let defaults = Thresholds::default();
    for trace in &traces {
        match (trace.onset, trace.loops(&defaults).as_slice()) {
            (Some(_), []) => println!("missed       {}", trace.file),
            (None, [(index, found), ..]) => {
                println!("false alarm  {} at {index}: {}", trace.file, found.title);
            }
            _ => {}
        }
    }
    println!("\n{:20}{}", "defaults", score(&traces, &defaults));
    let values = serde_json::to_value(&defaults)?;
    for (name, value) in values.as_object().into_iter().flatten() {
        for moved in value.as_u64().into_iter().flat_map(|value| [value - 1, value + 1]) {
            let mut changed = values.clone();
            changed[name] = moved.into();
            let score = score(&traces, &serde_json::from_value(changed)?);
            println!("{:20}{score}", format!("{name} {moved}"));
        }
    }
    let speed = steps_a_second(&traces);
    for (_, step) in traces.iter_mut().flat_map(|trace| &mut trace.steps) {
        if step.kind == StepKind::Shell {
            (step.exit, step.failed) = (None, None);
        }
    }
    println!("{:20}{}", "no exit status", score(&traces, &defaults));
    println!("\n{speed:.0} steps a second");
    Ok(())
}

fn load(folder: &Path, row: &str) -> Fallible<Labelled> {
    let [file, label, _kind, onset, ..] = row.split('\t').collect::<Vec<_>>()[..] else {
        return Err(format!("a row needs a file, a label, a kind and an onset: {row}").into());
    };
    let steps = trace::read(&folder.join(file))?.filter_map(|entry| match entry.event {
        Event::Step(step) => Some((entry.index, step)),
        _ => None,
    });
    let onset = (label == "loop").then(|| onset.parse()).transpose()?;
    Ok(Labelled { file: file.into(), onset, steps: steps.collect() })
}

impl Labelled {
    fn loops(&self, thresholds: &Thresholds) -> Vec<(u64, Loop)> {
        let mut detector = Detector::default();
        let began = |(index, step): &(u64, Step)| match detector.observe(thresholds, step)? {
            Finding::Began(found) => Some((*index, found)),
            Finding::Over => None,
        };
        self.steps.iter().filter_map(began).collect()
    }
}

/// A notice anywhere in a trace flags it.
fn score(traces: &[Labelled], thresholds: &Thresholds) -> String {
    let (mut delays, mut notices, mut false_alarms) = (Vec::new(), 0, 0);
    for trace in traces {
        let found = trace.loops(thresholds);
        match (trace.onset, found.first()) {
            (Some(onset), Some((index, _))) => {
                delays.push(index.cast_signed() - onset);
                notices += found.len();
            }
            (None, Some(_)) => false_alarms += 1,
            (_, None) => {}
        }
    }
    delays.sort_unstable();
    let (caught, median) = (delays.len(), delays.get(delays.len() / 2).unwrap_or(&0));
    let loops = traces.iter().filter(|trace| trace.onset.is_some()).count();
    let healthy = traces.len() - loops;
    format!(
        "recall {:.2} ({caught}/{loops}, {notices} notices)  false alarms {:.2} in 100 \
         ({false_alarms}/{healthy})  median delay {median} steps",
        caught as f64 / loops as f64,
        100.0 * f64::from(false_alarms) / healthy as f64,
    )
}

/// The best of a few passes, as other work on the machine only ever slows one.
fn steps_a_second(traces: &[Labelled]) -> f64 {
    let steps: usize = traces.iter().map(|trace| trace.steps.len()).sum();
    let pass = |_| {
        let start = Instant::now();
        for trace in traces {
            black_box(trace.loops(&Thresholds::default()));
        }
        steps as f64 / start.elapsed().as_secs_f64()
    };
    (0..10).map(pass).fold(0.0, f64::max)
}
