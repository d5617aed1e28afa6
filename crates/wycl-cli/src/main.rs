//! The `wycl` command.

mod arguments;
mod bench;
mod by_key;
mod converted;
mod describe;
mod escape;
mod file;
mod histogram;
mod index;
mod input;
mod mask;
mod order;
mod output;
mod reduce;
mod segments;
mod shards;
mod spellings;
mod streamed;

use std::hash::{BuildHasher, RandomState};
use std::io::{ErrorKind, Write, stderr, stdout};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Result, anyhow, bail, ensure};
use arguments::{Command, Files, Reduce};
use indicatif::{HumanBytes, ProgressBar, ProgressFinish, ProgressStyle};
use input::{Input, check_results, with_array, within_rank};
use output::Output;
use wycl::{Device, Queue};
use wycl_conformance::{Outcome, Selection};
use wycl_npy::ValuesReader;
use wycl_reduce::internal::RawStream;
use wycl_runtime::internal::{ScalarType, as_if};

fn main() -> ExitCode {
    #[cfg(target_os = "linux")]
    quieten_mesa();
    let command = arguments::parse();
    let outcome = run(&command).map_err(|error| with_advice(error, &command));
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
            let _ = writeln!(stderr(), "wycl: {}", escape::message(&format!("{error:#}")));
            ExitCode::FAILURE
        }
    }
}

/// Mesa prints errors if `XDG_RUNTIME_DIR` is not set, as in a container. A program cannot safely set its own
/// environment, so this starts it again. If that fails, it goes on as it is.
#[cfg(target_os = "linux")]
fn quieten_mesa() {
    use std::env::{args_os, current_exe, var_os};
    use std::os::unix::process::CommandExt;

    if let (None, Ok(program)) = (var_os("XDG_RUNTIME_DIR"), current_exe()) {
        drop(
            std::process::Command::new(program)
                .args(args_os().skip(1))
                .env("XDG_RUNTIME_DIR", "/nonexistent")
                .exec(),
        );
    }
}

fn run(command: &Command) -> Result<()> {
    match command {
        Command::Devices => list_devices(),
        Command::Describe(arguments) => describe::run(arguments),
        Command::Reduce(arguments) if !arguments.window.is_empty() => {
            run_on(&arguments.files, true, |input| streamed::windows(arguments, input))
        }
        Command::Reduce(arguments) => {
            let axes = arguments.axes();
            let has_other_file = [&arguments.mask, &arguments.segments, &arguments.by]
                .into_iter()
                .any(Option::is_some);
            run_on(
                &arguments.files,
                axes.is_some() || arguments.keepdims || has_other_file,
                |input| {
                    check_results(input, axes.as_deref())?;
                    if arguments.operator.name == "median" {
                        order::median(arguments, input)
                    } else {
                        reduce::run(arguments, input)
                    }
                },
            )
        }
        Command::Scan(arguments) => run_on(
            &arguments.files,
            arguments.axis().is_some() || arguments.segments.is_some(),
            |input| streamed::scan(arguments, input),
        ),
        Command::Select(arguments) => {
            run_on(&arguments.files, true, |input| streamed::select(arguments, input))
        }
        Command::Nonzero(files) => run_on(files, false, |input| streamed::nonzero(files, input)),
        Command::Sort(arguments) => run_on(
            &arguments.files,
            arguments.axis().is_some() || arguments.segments.is_some(),
            |input| order::sort(arguments, input),
        ),
        Command::Top(arguments) => run_on(&arguments.files, arguments.axis().is_some(), |input| {
            streamed::top(arguments, input)
        }),
        Command::Quantile(arguments) => {
            let has_other_file = arguments.mask.is_some() || arguments.segments.is_some();
            run_on(&arguments.files, arguments.axes().is_some() || has_other_file, |input| {
                check_results(input, arguments.axes().as_deref())?;
                order::quantile(arguments, input)
            })
        }
        Command::Unique(arguments) => {
            run_on(&arguments.files, arguments.axis().is_some() || arguments.inverse, |input| {
                order::unique(arguments, input)
            })
        }
        Command::Take(arguments) => run_on(&arguments.files, arguments.axis().is_some(), |input| {
            index::take(arguments, input)
        }),
        Command::Search(arguments) => {
            run_on(&arguments.files, true, |input| index::search(arguments, input))
        }
        Command::Repeat(arguments) => {
            run_on(&arguments.files, arguments.axis().is_some(), |input| {
                index::repeat(arguments, input)
            })
        }
        Command::Bench(arguments) => bench::run(arguments),
        Command::Histogram(arguments) => histogram::run(arguments),
        Command::Check {
            device,
            full,
            brief,
            only,
            times,
            verbose,
            as_if: words,
            chains,
            seed,
        } => {
            let selection = Selection {
                full: *full,
                brief: *brief,
                only: only.clone(),
                reruns: usize::from(times.get()) - 1,
            };
            if let Some(text) = selection.idle_text() {
                bail!("no case has {text:?} in its name");
            }
            let device = as_if(&select_device(device.name.as_deref())?, words)?;
            match chains {
                Some(seconds) => check_chains(&device, Duration::from_secs(*seconds), *seed),
                None => check(&device, &selection, *verbose),
            }
        }
    }
}

/// The library's advice names its own methods, so this gives the command's in their place.
fn with_advice(error: anyhow::Error, command: &Command) -> anyhow::Error {
    match (error.downcast_ref(), command) {
        (Some(wycl::Error::F64Unsupported), _) => anyhow!(
            "this adapter has no f64 arithmetic. exact-sum, exact-mean, min, max, argmin, argmax and median take \
             float64 everywhere; for the others, pick another adapter with --device, or save the data as float32"
        ),
        (Some(wycl::Error::EmptyReduction { .. }), Command::Reduce(Reduce { operator, .. })) => {
            let advice =
                if operator.name.starts_with("arg") { "" } else { "; give it one with --initial" };
            anyhow!("{} of no elements has no result{advice}", operator.name)
        }
        (Some(stray @ wycl::Error::InvalidIndex { .. }), Command::Take(take)) if !take.from_end => {
            anyhow!("{stray}; a negative one counts from the end only with --from-end")
        }
        (Some(stray @ wycl::Error::InvalidKey { .. }), _) => {
            anyhow!("{stray}; {}", by_key::RENUMBER)
        }
        _ => error,
    }
}

/// Tells the user of something that may surprise them.
fn note(text: std::fmt::Arguments<'_>) {
    let _ = writeln!(stderr(), "note: {}", escape::message(&text.to_string()));
}

/// Gives `verb` the array that `files` names, and writes its result.
fn run_on(
    files: &Files,
    needs_shape: bool,
    verb: impl FnOnce(&mut Input<'_>) -> Result<ValuesReader>,
) -> Result<()> {
    let output = Output::open(files.output.as_deref())?;
    output.write(with_array(&files.file, files.name.as_deref(), |input| {
        let mut results = within_rank(input, needs_shape, verb)?;
        results.scalar = saved_type(input.scalar, results.scalar);
        Ok(results)
    })?)
}

/// A queue on the device that `files` names, and what shows how many elements of `input` are done.
fn start<'a>(files: &Files, input: &'a mut Input<'_>) -> Result<RawStream<'a>> {
    let queue = Queue::on(&select_device(files.device.name.as_deref())?).wait()?;
    let size = u64::from(input.scalar.size());
    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(input.count() * size)
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    let progress = Box::new(move |elements| bar.set_position(elements * size));
    Ok(RawStream { progress, ..input::stream(&queue, input) })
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

/// The type in which a `result` of such `data` is given. NumPy's counts of bools are signed.
fn saved_type(data: ScalarType, result: ScalarType) -> ScalarType {
    if (data, result) == (ScalarType::Bool, ScalarType::U64) { ScalarType::I64 } else { result }
}

fn check(device: &Device, selection: &Selection, is_verbose: bool) -> Result<()> {
    let bar = ProgressBar::no_length();
    let report = |name: &str, outcome: &Outcome, total: usize| {
        bar.set_length(total as u64);
        bar.inc(1);
        let timed = is_verbose.then(|| format!("{:7.1} s  {name}", bar.elapsed().as_secs_f64()));
        if let Some(remark) = outcome.remark(name).or(timed) {
            let _ = bar.suspend(|| writeln!(stdout(), "{remark}"));
        }
    };
    let tally = wycl_conformance::run_on_threads(device, selection, report)?;
    bar.finish_and_clear();
    let printed = writeln!(stdout(), "{tally}");
    ensure!(tally.failed == 0, "{device} failed {} cases", tally.failed);
    Ok(printed?)
}

fn check_chains(device: &Device, duration: Duration, seed: Option<u64>) -> Result<()> {
    let seed = seed.unwrap_or_else(|| RandomState::new().hash_one(()) % 1_000_000_000);
    let _ = writeln!(stderr(), "first seed: {seed}");
    let (coverage, mismatch) = wycl_conformance::run_chains(device, seed, duration)?;
    let failure = mismatch.as_ref().map_or(String::new(), |report| format!("FAILED {report}\n"));
    let printed = writeln!(stdout(), "{failure}{coverage}");
    ensure!(mismatch.is_none(), "{device} failed a chain");
    Ok(printed?)
}
