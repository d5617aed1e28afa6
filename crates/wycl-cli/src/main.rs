//! The `wycl` command.

mod arguments;
mod input;
mod mask;
mod output;
mod reduce;
mod segments;

use std::io::{ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use arguments::Command;
use indicatif::{HumanBytes, ProgressBar};
use wycl::Device;
use wycl_conformance::{Outcome, Selection};

fn main() -> ExitCode {
    let outcome = match arguments::parse() {
        Command::Devices => list_devices(),
        Command::Reduce(arguments) => reduce::run(&arguments),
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
