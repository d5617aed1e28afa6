//! Times wycl's public API beside its rivals. `benches/run.sh` runs both in one go.
//!
//! Each result is checked against the host before it is timed.

mod axes;
mod bare;
mod data;
mod exact;
mod host;
mod report;
mod segments;
mod soak;
mod software;
mod timing;
mod users;
mod whole;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Parser, ValueEnum};
use report::Report;
use wycl::{Device, Queue};
use wycl_runtime::internal::{Compiler, as_if_compiled_by};

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Whole buffers, against CUB
    Whole,
    /// Whole buffers of the other element types
    Types,
    /// Thirteen shapes, against PyTorch and Burn
    Axes,
    /// Rows and columns of every length
    Sweep,
    /// Users' operators, fused sources and kernels
    Users,
    /// The exact sum, against CUB's reproducible one
    Exact,
    /// Segments, against CUB
    Segments,
    /// Uploads and streams, against CUDA's copy and the CPU
    Host,
    /// A software adapter, against a bare kernel
    Software,
    /// Not a timing: fails if memory grows over many calls
    Soak,
}

/// Times wycl. Rates are in GB/s.
#[derive(Parser)]
struct Arguments {
    #[arg(required = true)]
    suites: Vec<Suite>,
    /// The rivals' rates from the same run, as lines of `rival<TAB>work<TAB>rate`
    #[arg(long)]
    rivals: Option<PathBuf>,
    /// Time the kernels that DX12 gets with FXC, on whichever back end is in use
    #[arg(long)]
    as_fxc: bool,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let mut device = Device::by_default().wait()?;
    if arguments.as_fxc {
        device = as_if_compiled_by(device, Compiler::Fxc);
    }
    let queue = Queue::on(&device).wait()?;
    println!("{}, {}", queue.device(), queue.device().driver());
    let report = Report::new(arguments.rivals.as_deref())?;
    let mut uniform = None;
    for suite in arguments.suites {
        let mut data = || match &uniform {
            Some(data) => Ok(std::rc::Rc::clone(data)),
            None => data::Uniform::new(&queue)
                .map(|data| std::rc::Rc::clone(uniform.insert(data.into()))),
        };
        match suite {
            Suite::Whole => whole::run(&*data()?, &report),
            Suite::Types => whole::run_types(&*data()?, &report),
            Suite::Axes => axes::run(&*data()?, &report),
            Suite::Sweep => axes::run_sweep(&*data()?, &report),
            Suite::Users => users::run(&*data()?, &report),
            Suite::Exact => exact::run(&*data()?, &report),
            Suite::Segments => segments::run(&*data()?, &report),
            Suite::Host => host::run(&*data()?, &report),
            Suite::Software => software::run(&queue, &report),
            Suite::Soak => soak::run(&queue),
        }?;
    }
    Ok(())
}
