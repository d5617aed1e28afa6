//! Times wycl's public API beside its rivals. `benches/run.sh` runs both in one go.
//!
//! Each result is checked against the host before it is timed.

mod axes;
mod bare;
mod calls;
mod chains;
mod closures;
mod composed;
mod data;
mod exact;
mod first;
mod frames;
mod growth;
mod host;
mod indices;
mod jobs;
mod kernels;
mod keyed;
#[cfg(feature = "lampshade")]
#[path = "../rivals/lampshade.rs"]
mod lampshade;
mod one_pass;
mod report;
mod scans;
mod segments;
mod soak;
mod software;
mod sorts;
mod statistics;
mod sweep;
mod textures;
mod timing;
mod tune;
mod users;
mod whole;
mod windows;

use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use data::BYTES;
use report::Report;
use sweep::cases;
use wycl::{Device, Queue};
use wycl_engine::internal::Tuning;
use wycl_runtime::internal::as_if;

#[derive(Clone, Copy, ValueEnum)]
enum Suite {
    /// Ordinary calls of every size, fills, copies and a solver, against PyTorch and CUB
    Calls,
    /// Whole buffers, against CUB
    Whole,
    /// Whole buffers of the other element types
    Types,
    /// Norms, deviations, correlations and products
    Statistics,
    /// Thirteen shapes, against PyTorch and Burn
    Axes,
    /// Rows and columns of every length
    Lengths,
    /// The types and shapes of language models, video and tables, against PyTorch
    Everyday,
    /// Random calls of every verb, against PyTorch
    Sweep,
    /// Softmax and layer norm of rows, against PyTorch and its compiler
    Rows,
    /// The seconds of each operator's first call. Turn the driver's shader cache off for it
    First,
    /// The first call of each other verb
    FirstVerbs,
    /// How long the caller is held while a frame is prepared in the background
    Background,
    /// Users' operators, fused sources and kernels
    Users,
    /// Rust closures, against the same in WGSL
    Closures,
    /// Kernels in Rust, against the same in WGSL on bare wgpu and in CUDA
    Kernels,
    /// Stored expressions, masks, operators by component and 32-bit indices
    Composed,
    /// Jobs as chains with one ending, beside the same steps by `to_device`
    Chains,
    /// The exact sum, against CUB's reproducible one
    Exact,
    /// Segments, against CUB
    Segments,
    /// Scans, selections and lengths on the device, against CUB and PyTorch
    Scans,
    /// Sorts, against CUB and PyTorch
    Sorts,
    /// Scans, selections, runs of keys and sorts of one long line, at odd lengths, against CUB
    OnePass,
    /// Top-k, against CUB and PyTorch
    Tops,
    /// Medians, against PyTorch
    Medians,
    /// Reductions by key, against CUB and PyTorch
    Keyed,
    /// Takes, scatters, searches, repeats and groups, against PyTorch
    Indices,
    /// The examples' whole jobs, against PyTorch
    Jobs,
    /// Rolling windows, pooling, random sources and sampling, against a copy and PyTorch
    Windows,
    /// Histograms, against CUB
    Histograms,
    /// Uploads and streams, against CUDA's copy and the CPU
    Host,
    /// The host's time to record a frame, against bare wgpu; and wgpu 30 against 31
    Frames,
    /// A frame's luminance and depth, against shaders written by hand
    Textures,
    /// A software adapter, against a bare kernel
    Software,
    /// The time for many plans, checks and outputs, and for ten times as many
    Growth,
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
    /// Treat the adapter as another, as `wycl check --as-if` does
    #[arg(long, value_delimiter = ',')]
    as_if: Vec<String>,
    /// Another value for a number of the tuning, as `NAME=VALUE`. `one-pass`, `sweep` and `rows` take `NAME=VALUE,VALUE…`
    /// too, and time every combination. `benches/src/tune.rs` lists the names
    #[arg(long)]
    tune: Vec<String>,
    /// Time only the rows of those suites, or of `first`, whose names contain this text, or one of these
    #[arg(long)]
    only: Vec<String>,
    /// The seed of the random cases
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The largest random case, and the largest input of the suites that can scale theirs, in MiB
    #[arg(long, default_value_t = BYTES >> 20, value_parser = clap::value_parser!(u64).range(1..=1024))]
    mebibytes: u64,
    /// Print the cases of `everyday`, `sweep` and `rows`, for a rival to read, and time nothing
    #[arg(long)]
    list: bool,
    /// Print lampshade's lines for `--rivals`, and time nothing else
    #[cfg(feature = "lampshade")]
    #[arg(long)]
    lampshade: bool,
}

impl Arguments {
    /// Those of a suite whose rival reads them from `--list`.
    fn cases(&self, suite: Suite) -> Vec<cases::Case> {
        let mut all = match suite {
            Suite::Everyday => cases::everyday(),
            Suite::Sweep => cases::drawn(self.seed, self.mebibytes << 20),
            Suite::Rows => cases::normalising(self.mebibytes << 19),
            _ => vec![],
        };
        all.retain(|case| {
            self.only.is_empty() || self.only.iter().any(|text| case.to_string().contains(text))
        });
        all
    }
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    if arguments.list {
        let listed = arguments.suites.iter().flat_map(|&suite| arguments.cases(suite));
        listed.for_each(|case| println!("{case}"));
        return Ok(());
    }
    #[cfg(feature = "lampshade")]
    if arguments.lampshade {
        return lampshade::run(arguments.mebibytes << 18);
    }
    let device = as_if(&Device::by_default().wait()?, &arguments.as_if)?;
    let queue = Queue::on(&device).wait()?;
    println!("{}, {}", queue.device(), queue.device().driver());
    let report = Report::new(arguments.rivals.as_deref())?;
    let variants = tune::variants(Tuning::of(&queue), &arguments.tune)?;
    let can_sweep = arguments
        .suites
        .iter()
        .all(|suite| matches!(suite, Suite::OnePass | Suite::Sweep | Suite::Rows));
    ensure!(
        variants.len() == 1 || can_sweep,
        "only one-pass, sweep and rows take several values of a number"
    );
    if !arguments.tune.is_empty() {
        variants[0].1.clone().impose_on(&queue);
    }
    let mut uniform = None;
    for &suite in &arguments.suites {
        let mut data = || match &uniform {
            Some(data) => Ok(std::rc::Rc::clone(data)),
            None => data::Uniform::new(&queue)
                .map(|data| std::rc::Rc::clone(uniform.insert(data.into()))),
        };
        match suite {
            Suite::Calls => calls::run(&*data()?, &report),
            Suite::Whole => whole::run(&*data()?, &report),
            Suite::Types => whole::run_types(&*data()?, &report),
            Suite::Statistics => statistics::run(&*data()?, &report),
            Suite::Axes => axes::run(&*data()?, &report),
            Suite::Lengths => axes::run_lengths(&*data()?, &report),
            Suite::Everyday | Suite::Sweep | Suite::Rows => {
                sweep::run(&queue, &arguments.cases(suite), &variants, &report)
            }
            Suite::First => first::run(&queue, &arguments.only),
            Suite::FirstVerbs => first::run_verbs(&queue),
            Suite::Background => first::run_in_background(&queue),
            Suite::Users => users::run(&*data()?, &report),
            Suite::Closures => closures::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Kernels => kernels::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Composed => composed::run(&*data()?, &report),
            Suite::Chains => chains::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Exact => exact::run(&*data()?, &report),
            Suite::Segments => segments::run(&*data()?, &report),
            Suite::Scans => scans::run(&*data()?, &report),
            Suite::Sorts => sorts::run(&*data()?, &report),
            Suite::OnePass => {
                let (only, most_len) = (&arguments.only, arguments.mebibytes << 18);
                one_pass::Rows {
                    queue: &queue,
                    report: &report,
                    variants: &variants,
                    only,
                    most_len,
                }
                .run()
            }
            Suite::Tops => sorts::run_tops(&*data()?, &report),
            Suite::Medians => sorts::run_medians(&*data()?, &report),
            Suite::Keyed => keyed::run(&*data()?, &report),
            Suite::Windows => windows::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Indices => indices::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Jobs => jobs::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Histograms => keyed::run_histograms(&*data()?, &report),
            Suite::Host => host::run(&*data()?, &report),
            Suite::Frames => frames::run(&queue, arguments.mebibytes << 20, &report),
            Suite::Textures => textures::run(&queue, &report),
            Suite::Software => software::run(&queue, &report)
                .and_then(|()| sorts::pairs(&queue, 20, "sort of 2^20 pairs", &report)),
            Suite::Growth => growth::run(&queue),
            Suite::Soak => soak::run(&queue),
        }?;
    }
    report.finish()
}
