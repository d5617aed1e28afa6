//! `wycl bench`: each verb under each tuning, as a share of the device's own copy.

mod report;
mod verbs;

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use report::Report;
use verbs::{COPY, Data, Host, VERBS, Verb};
use wycl::{Device, DeviceKind, Queue};
use wycl_runtime::internal::{TUNINGS, as_if};

use crate::arguments::Bench;

/// One verb under one tuning.
struct Timing {
    first_call: Duration,
    call: Duration,
    /// Those of its inputs and its output, once each.
    bytes: u64,
}

impl Timing {
    fn bytes_a_second(&self) -> f64 {
        self.bytes as f64 / self.call.as_secs_f64()
    }
}

pub(crate) fn run(arguments: &Bench) -> Result<()> {
    let Bench { only, .. } = arguments;
    if let Some(text) = only.iter().find(|text| !VERBS.iter().any(|verb| verb.name.contains(*text)))
    {
        bail!(
            "no verb has {text:?} in its name; they are {}",
            VERBS.map(|verb| verb.name).join(", ")
        );
    }
    let is_wanted =
        |verb: &&Verb| only.is_empty() || only.iter().any(|text| verb.name.contains(text));
    let verbs: Vec<_> = VERBS.iter().filter(|verb| verb.name == COPY || is_wanted(verb)).collect();

    let device = crate::select_device(arguments.device.name.as_deref())?;
    let (own, tunings) = (own_tuning(&device), tunings(&device, &arguments.tuning));
    let usual_log2_len = if device.kind() == DeviceKind::Cpu { 20 } else { 24 };
    let host = Host::of(1 << arguments.log2_len.unwrap_or(usual_log2_len));
    let steps = (verbs.len() * tunings.len()) as u32;
    let time_of_each = Duration::from_secs(arguments.seconds.into()) / steps;

    let style = ProgressStyle::with_template("{wide_bar} {pos} of {len}: {msg:30}")?;
    let bar =
        ProgressBar::new(steps.into()).with_style(style).with_finish(ProgressFinish::AndClear);
    let mut columns = Vec::new();
    for tuning in tunings {
        // Each has a queue of its own, so that its first calls compile, and a lost device ends only its own column.
        let queue = Queue::on(&as_if(&device, &[tuning])?).wait();
        let data = queue.and_then(|queue| Data::of(&queue, &host));
        let time = |verb: &&Verb| {
            bar.set_message(format!("{}, {tuning}", verb.name));
            let data = data.as_ref().map_err(|error| error.clone().into());
            let timing = data.and_then(|data| time(verb, data, &host, time_of_each));
            bar.inc(1);
            timing
        };
        columns.push((tuning, verbs.iter().map(time).collect::<Vec<_>>()));
    }
    drop(bar);

    let has_failed = columns
        .iter()
        .any(|(tuning, timings)| *tuning == own && timings.iter().any(Result::is_err));
    let report = Report { device: &device, own, len: host.len(), verbs: &verbs, columns };
    if arguments.json { report.write_json() } else { report.write_table() }?;
    ensure!(!has_failed, "{device} failed a verb under its own tuning");
    Ok(())
}

fn own_tuning(device: &Device) -> &'static str {
    TUNINGS.iter().find(|(_, kind)| *kind == device.kind()).map_or("integrated", |(name, _)| name)
}

/// Those that are `named`, with the device's own first. Without names, a software adapter is spared the look-back, which it
/// compiles for minutes.
fn tunings(device: &Device, named: &[String]) -> Vec<&'static str> {
    let left_out = if device.kind() == DeviceKind::Cpu { "discrete" } else { "software" };
    let is_wanted = |name: &&str| match named {
        [] => *name != left_out,
        _ => named.iter().any(|own| own == name),
    };
    let mut tunings: Vec<_> = TUNINGS.iter().map(|(name, _)| *name).filter(is_wanted).collect();
    tunings.sort_by_key(|name| *name != own_tuning(device));
    tunings
}

/// Checks `verb` against the host, and then takes the median of rounds of calls for about the time `allowed`.
fn time(verb: &Verb, data: &Data, host: &Host, allowed: Duration) -> Result<Timing> {
    /// Beside a round of this length, the wait at its end costs little.
    const ROUND: Duration = Duration::from_millis(20);

    let trial = (verb.trial)(data, host)?;
    let round = |calls: u32| {
        let start = Instant::now();
        (1..calls).try_for_each(|_| (trial.call)().map(drop))?;
        (trial.call)()?.wait().map(|()| start.elapsed() / calls)
    };
    let first_call = round(1)?;
    ensure!((trial.is_right)()?, "the result is wrong");

    let (start, mut times) = (Instant::now(), vec![round(1)?]);
    while let Some(last) = times.last().filter(|_| start.elapsed() < allowed) {
        times.push(round(ROUND.div_duration_f64(*last).clamp(1.0, 4096.0) as u32)?);
    }
    ensure!((trial.is_right)()?, "the result of a later call is wrong");
    times.sort_unstable();
    let bytes = 4 * verb.inputs * host.len() + trial.output_bytes;
    Ok(Timing { first_call, call: times[times.len() / 2], bytes })
}
