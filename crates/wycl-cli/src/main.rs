//! The `wycl` command.

mod arguments;
mod histogram;
mod input;
mod keyed;
mod mask;
mod order;
mod output;
mod reduce;
mod scan;
mod segments;
mod select;
mod top;

use std::io::{ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use arguments::{Command, Files};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use input::{Input, with_array};
use output::Output;
use wycl::{Device, Queue};
use wycl_conformance::{Outcome, Selection};
use wycl_npy::ValuesReader;

fn main() -> ExitCode {
    let outcome = match arguments::parse() {
        Command::Devices => list_devices(),
        Command::Reduce(arguments) if arguments.operator == "median" => {
            run_on(&arguments.files, |input| order::median(&arguments, input))
        }
        Command::Reduce(arguments) => {
            run_on(&arguments.files, |input| reduce::run(&arguments, input))
        }
        Command::Scan(arguments) => run_on(&arguments.files, |input| scan::run(&arguments, input)),
        Command::Select(arguments) => {
            run_on(&arguments.files, |input| select::run(&arguments, input))
        }
        Command::Nonzero(files) => run_on(&files, |input| select::nonzero(&files, input)),
        Command::Sort(arguments) => {
            run_on(&arguments.files, |input| order::sort(&arguments, input))
        }
        Command::Top(arguments) => run_on(&arguments.files, |input| top::run(&arguments, input)),
        Command::Quantile(arguments) => {
            run_on(&arguments.files, |input| order::quantile(&arguments, input))
        }
        Command::Unique(arguments) => {
            run_on(&arguments.files, |input| order::unique(&arguments, input))
        }
        Command::Histogram(arguments) => histogram::run(&arguments),
        Command::Check { device, full, only } => {
            check(device.name.as_deref(), &Selection { full, only })
        }
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        // The reader has all that it wants.
        Err(error)
            if error
                .downcast_ref::<std::io::Error>()
                .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            let _ = writeln!(stderr(), "wycl: {error:#}");
            ExitCode::FAILURE
        }
    }
}

/// Gives `verb` the array that `files` names, and writes its result.
fn run_on(files: &Files, verb: impl FnOnce(&mut Input<'_>) -> Result<ValuesReader>) -> Result<()> {
    let output = Output::open(files.output.as_deref())?;
    output.write(with_array(&files.file, files.name.as_deref(), verb)?)
}

/// A queue on the device that `files` names, and what shows how many elements of `input` are done.
fn start(files: &Files, input: &Input<'_>) -> Result<(Queue, impl FnMut(u64) + use<>)> {
    let queue = Queue::on(&select_device(files.device.name.as_deref())?).wait()?;
    let size = u64::from(input.scalar.size());
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(input.count() * size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    Ok((queue, move |elements| bar.set_position(elements * size)))
}

/// Selects the device, and names it on standard error.
fn select_device(name: Option<&str>) -> Result<Device> {
    let device = name.map_or_else(Device::by_default, Device::by_name).wait()?;
    let _ = writeln!(stderr(), "device: {device}");
    Ok(device)
}

fn list_devices() -> Result<()> {
    let devices = Device::all().wait()?;
    ensure!(!devices.is_empty(), wycl::Error::NoAdapter);
    for device in devices {
        let can = device.capabilities();
        let yes_or_no = |has| if has { "yes" } else { "no" };
        writeln!(
            stdout(),
            "{device}\n  kind {:?}, driver {}\n  buffer {}, binding {}, workgroup {} invocations and {}\n  f64 {}, timestamps {}, sub-groups {}",
            device.kind(),
            device.driver(),
            HumanBytes(can.max_buffer_bytes),
            HumanBytes(can.max_binding_bytes),
            can.max_group_size,
            HumanBytes(can.max_local_memory_bytes.into()),
            yes_or_no(can.f64),
            yes_or_no(can.timestamps),
            yes_or_no(can.sub_groups),
        )?;
    }
    Ok(())
}

fn check(device: Option<&str>, selection: &Selection) -> Result<()> {
    if let Some(text) = selection.idle_text() {
        bail!("no case has {text:?} in its name");
    }
    let (device, bar) = (select_device(device)?, ProgressBar::no_length());
    let report = |name: &str, outcome: &Outcome, total: usize| {
        bar.set_length(total as u64);
        bar.inc(1);
        if let Some(remark) = outcome.remark(name) {
            let _ = bar.suspend(|| writeln!(stdout(), "{remark}"));
        }
    };
    let tally = wycl_conformance::run_on_threads(&device, selection, report)?;
    bar.finish_and_clear();
    let printed = writeln!(stdout(), "{tally}");
    ensure!(tally.failed == 0, "{device} failed {} cases", tally.failed);
    Ok(printed?)
}
