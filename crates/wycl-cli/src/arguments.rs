use std::path::PathBuf;

use anyhow::Context;
use clap::error::ErrorKind;
use clap::{ArgAction, ArgGroup, Args, CommandFactory, Parser, ValueEnum};
use wycl_keyed::internal::Edge;

use crate::spellings::{self, Axes, Operator};

const EXAMPLES: &str = "\
Examples:
  wycl describe model.safetensors
  wycl reduce argmax data.npy
  wycl reduce mean image.npy --axis 0,1 -o channel_means.npy
  wycl reduce std samples.npz --name heights --ddof 1 --skip-nan
  wycl reduce max depths.npy --where valid.npy --initial 0
  wycl reduce sum values.npy --segments offsets.npy
  wycl reduce mean prices.npy --by shops.npy
  wycl histogram heights.npy --bins 20
  wycl scan sum prices.npy --axis 0 -o totals.npy
  wycl select points.npy --where inside.npy --axis 0
  wycl nonzero hits.npy
  wycl sort scores.npy --axis 1 --descending --indices
  wycl top 10 scores.npy
  wycl quantile 0.5,0.99 latencies.npy --skip-nan
  wycl unique faces.npy --axis 0 --inverse
  wycl take embeddings.npy --indices tokens.npy --axis 0
  wycl search edges.npy heights.npy --right
  wycl repeat values.npy --counts run_lengths.npy

Any array may be given as FILE:NAME, as in --segments matrix.npz:indptr.

Exit status: 0, 1 for a failure, 2 for wrong usage.";

/// Reduces, scans, sorts and selects from arrays in .npy, .npz and .safetensors files, on a GPU.
#[derive(Parser)]
#[command(name = "wycl", version, after_help = EXAMPLES)]
pub(crate) enum Command {
    /// List the adapters and what each can do
    Devices,
    /// Give the type, shape, range, mean, deviation and counts of NaN and infinities of each array in a file
    Describe(Describe),
    /// Reduce an array of any size
    #[command(after_help = EXAMPLES)]
    Reduce(Reduce),
    /// Give the running reduction of an array, as np.cumsum does for sum
    #[command(after_help = EXAMPLES)]
    Scan(Scan),
    /// Keep the elements for which a mask is true, as x[mask] or np.compress
    #[command(after_help = EXAMPLES)]
    Select(Select),
    /// Give the row-major indices of the elements that are not zero, as np.flatnonzero
    Nonzero(Files),
    /// Sort an array, stably and with NaN as its largest value
    #[command(after_help = EXAMPLES)]
    Sort(Sort),
    /// Give the K largest elements of an array of any size, best first
    #[command(after_help = EXAMPLES)]
    Top(Top),
    /// Give exact quantiles, as np.quantile
    #[command(after_help = EXAMPLES)]
    Quantile(Quantile),
    /// Give the different values in ascending order, as np.unique
    #[command(after_help = EXAMPLES)]
    Unique(Unique),
    /// Give the elements that some indices name, as np.take or np.take_along_axis
    #[command(after_help = EXAMPLES)]
    Take(Take),
    /// Give the place of each needle among sorted values, as np.searchsorted
    #[command(after_help = EXAMPLES)]
    Search(Search),
    /// Give each element as often as its count says, as np.repeat
    #[command(after_help = EXAMPLES)]
    Repeat(Repeat),
    /// Count the values in bins, as np.histogram; on a terminal, draw them as bars
    #[command(after_help = EXAMPLES)]
    Histogram(Histogram),
    /// Time each verb on an adapter, beside that adapter's own copy
    Bench(Bench),
    /// Check wycl's results on an adapter
    Check {
        #[command(flatten)]
        device: DeviceChoice,
        /// Add the slow cases: every type and operator in every kernel
        #[arg(long)]
        full: bool,
        /// Run only the cases that depend on the back end
        #[arg(long, conflicts_with = "full")]
        brief: bool,
        /// Run only the cases whose names contain TEXT; repeat it to add others
        #[arg(long, value_name = "TEXT")]
        only: Vec<String>,
        /// Run each case so many times, which may bring out a race
        #[arg(long, value_name = "N", default_value = "1")]
        times: std::num::NonZeroU8,
        /// Print each case as it ends, after the seconds since the start
        #[arg(long)]
        verbose: bool,
        /// Treat the adapter as another: with these tunings, workarounds and faults
        #[arg(long, value_name = "WORDS", value_delimiter = ',', hide = true)]
        as_if: Vec<String>,
        /// Run no cases, but random chains of calls for so long, against a model on the host
        #[arg(long, value_name = "SECONDS", conflicts_with_all = ["full", "brief", "only", "times", "verbose"])]
        chains: Option<u64>,
        /// The seed of the first chain; by default a random one
        #[arg(long, value_name = "N", requires = "chains")]
        seed: Option<u64>,
    },
}

#[derive(Args)]
pub(crate) struct DeviceChoice {
    /// Use the first adapter whose name contains TEXT
    #[arg(id = "device", long, value_name = "TEXT")]
    pub(crate) name: Option<String>,
}

#[derive(Args)]
pub(crate) struct Bench {
    #[command(flatten)]
    pub(crate) device: DeviceChoice,
    /// Write JSON, and not a table
    #[arg(long)]
    pub(crate) json: bool,
    /// Time for about so long in all, besides compiling and checking
    #[arg(long, value_name = "N", default_value_t = 45, value_parser = clap::value_parser!(u32).range(..=3600))]
    pub(crate) seconds: u32,
    /// Take 2^N elements; by default 24, or 20 on a software adapter
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(12..=28))]
    pub(crate) log2_len: Option<u32>,
    /// Time only the verbs whose names contain TEXT; repeat it to add others
    #[arg(long, value_name = "TEXT")]
    pub(crate) only: Vec<String>,
    /// Try only this tuning; repeat it to add others
    #[arg(long, value_name = "NAME", value_parser = wycl_runtime::internal::TUNINGS.map(|(name, _)| name))]
    pub(crate) tuning: Vec<String>,
}

/// Where an array comes from, and where the result goes.
#[derive(Args)]
pub(crate) struct Files {
    /// A .npy, .npz or .safetensors file or an index of shards, under any name; - is standard input
    pub(crate) file: PathBuf,
    /// The array to take from a file that has several
    #[arg(long)]
    pub(crate) name: Option<String>,
    #[command(flatten)]
    pub(crate) device: DeviceChoice,
    /// Write the result as a .npy file, and not as text; - is standard output
    #[arg(short, long, value_name = "OUT.npy")]
    pub(crate) output: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Describe {
    /// A .npy, .npz or .safetensors file or an index of shards, under any name; - is standard input
    pub(crate) file: PathBuf,
    /// Describe only this array
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// Write JSON, and not a table
    #[arg(long)]
    pub(crate) json: bool,
    #[command(flatten)]
    pub(crate) device: DeviceChoice,
}

#[derive(Args)]
pub(crate) struct Scan {
    #[arg(value_name = "OP", value_parser = spellings::operator(true))]
    pub(crate) operator: Operator,
    #[command(flatten)]
    pub(crate) files: Files,
    /// Scan along this axis, and do not flatten the array; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
    /// Leave each element out of its own result
    #[arg(long)]
    pub(crate) exclusive: bool,
    /// Make each result that of the elements from its own to the last
    #[arg(long)]
    pub(crate) reverse: bool,
    /// Leave out NaN, from counts too
    #[arg(long)]
    pub(crate) skip_nan: bool,
    /// Start afresh at each offset, in a one-dimensional array
    #[arg(long, value_name = "OFFSETS.npy", conflicts_with = "axis")]
    pub(crate) segments: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Select {
    #[command(flatten)]
    pub(crate) files: Files,
    /// An array of bools with the data's shape or its first axes, or with one for each place along --axis
    #[arg(long = "where", value_name = "MASK.npy")]
    pub(crate) mask: PathBuf,
    /// Keep whole slices along this axis; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
}

#[derive(Args)]
pub(crate) struct Sort {
    #[command(flatten)]
    pub(crate) files: Files,
    /// Sort along this axis, and do not flatten the array; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
    /// Put the largest value first
    #[arg(long)]
    pub(crate) descending: bool,
    /// Give the indices, as np.argsort, and not the values
    #[arg(long)]
    pub(crate) indices: bool,
    /// Sort each range from one offset up to the next, in a one-dimensional array
    #[arg(long, value_name = "OFFSETS.npy", conflicts_with = "axis")]
    pub(crate) segments: Option<PathBuf>,
}

#[derive(Args)]
pub(crate) struct Top {
    /// How many elements to give
    pub(crate) k: u64,
    #[command(flatten)]
    pub(crate) files: Files,
    /// Take K from each line along this axis; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
    /// Leave out NaN, which is otherwise the largest
    #[arg(long)]
    pub(crate) skip_nan: bool,
    /// Take the smallest elements
    #[arg(long)]
    pub(crate) smallest: bool,
    /// Give the indices, and not the values
    #[arg(long)]
    pub(crate) indices: bool,
}

#[derive(Args)]
pub(crate) struct Quantile {
    /// Numbers from 0 to 1. Several give the result a first axis
    #[arg(value_name = "Q[,Q…]", value_delimiter = ',', num_args = 1, action = ArgAction::Set, required = true, allow_negative_numbers = true)]
    pub(crate) qs: Vec<f64>,
    #[command(flatten)]
    pub(crate) files: Files,
    /// Take only these axes together; negative ones count from the end
    #[arg(long, value_name = "A[,B…]", value_parser = spellings::axes, allow_hyphen_values = true)]
    axis: Vec<Axes>,
    /// What to give for a rank between two elements
    #[arg(long, value_name = "M", default_value = "linear")]
    pub(crate) method: Method,
    /// Leave out NaN
    #[arg(long)]
    pub(crate) skip_nan: bool,
    /// Leave out the elements for which this array of bools, broadcast to the data, is false
    #[arg(long = "where", value_name = "MASK.npy")]
    pub(crate) mask: Option<PathBuf>,
    /// Take each range from one offset up to the next by itself, in a one-dimensional array
    #[arg(long, value_name = "OFFSETS.npy", conflicts_with = "axis")]
    pub(crate) segments: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(crate) enum Method {
    Linear,
    Lower,
    Higher,
    Nearest,
    Midpoint,
}

#[derive(Args)]
#[command(group = ArgGroup::new("spacing").required(true))]
pub(crate) struct Histogram {
    #[command(flatten)]
    pub(crate) files: Files,
    /// So many bins of equal width
    #[arg(long, value_name = "N", group = "spacing")]
    pub(crate) bins: Option<u64>,
    /// Their first and last edge. Without it, a first pass finds the least and the greatest value
    #[arg(long, value_name = "LO,HI", value_parser = parse_range, allow_hyphen_values = true, conflicts_with = "edges")]
    pub(crate) range: Option<[Edge; 2]>,
    /// An array of rising edges, with a bin between each two
    #[arg(long, value_name = "EDGES.npy", group = "spacing")]
    pub(crate) edges: Option<PathBuf>,
    /// An array of the data's shape, whose sums are given in place of the counts
    #[arg(long, value_name = "WEIGHTS.npy")]
    pub(crate) weights: Option<PathBuf>,
    /// Give the bins' edges, and not their counts
    #[arg(long, conflicts_with = "weights")]
    pub(crate) give_edges: bool,
}

fn parse_range(text: &str) -> anyhow::Result<[Edge; 2]> {
    let (low, high) =
        text.split_once(',').context("it takes two numbers, with a comma between them")?;
    let parse = |end: &str| match end.parse::<i128>() {
        Ok(integer) => Ok(Edge::from(integer)),
        Err(_) => end.parse::<f64>().map(Edge::from),
    };
    Ok([parse(low.trim())?, parse(high.trim())?])
}

#[derive(Args)]
pub(crate) struct Unique {
    #[command(flatten)]
    pub(crate) files: Files,
    /// Find the different slices along this axis, and do not flatten the array; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
    /// Give how often each value occurs, and not the values
    #[arg(long, group = "gives")]
    pub(crate) counts: bool,
    /// Give the index at which each value first occurs, and not the values
    #[arg(long, group = "gives")]
    pub(crate) first: bool,
    /// Give, for each element, the index of its value among the different ones
    #[arg(long, group = "gives")]
    pub(crate) inverse: bool,
}

#[derive(Args)]
pub(crate) struct Take {
    #[command(flatten)]
    pub(crate) files: Files,
    /// An array of integers
    #[arg(long, value_name = "INDICES.npy")]
    pub(crate) indices: PathBuf,
    /// Take whole slices along this axis, and do not flatten the array; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
    /// Give each line along --axis its own indices, as np.take_along_axis
    #[arg(long)]
    pub(crate) along: bool,
    /// Let a negative index count from the end, where it would otherwise be an error
    #[arg(long)]
    pub(crate) from_end: bool,
}

#[derive(Args)]
#[command(mut_arg("file", |file| file.value_name("SORTED").index(1)))]
pub(crate) struct Search {
    #[command(flatten)]
    pub(crate) files: Files,
    /// The values to find. If the sorted array has several axes, each of its rows has a row of these
    #[arg(index = 2)]
    pub(crate) needles: PathBuf,
    /// Put a needle after the values that equal it, and not before them
    #[arg(long)]
    pub(crate) right: bool,
    /// Fail if the values are not in ascending order
    #[arg(long)]
    pub(crate) check_sorted: bool,
}

#[derive(Args)]
pub(crate) struct Repeat {
    #[command(flatten)]
    pub(crate) files: Files,
    /// An array of integers, with one for each element or slice, or one for all
    #[arg(long, value_name = "COUNTS.npy")]
    pub(crate) counts: PathBuf,
    /// Repeat whole slices along this axis, and do not flatten the array; a negative one counts from the end
    #[arg(long, value_name = "A", value_parser = spellings::axis, allow_hyphen_values = true)]
    axis: Option<Axes>,
}

#[derive(Args)]
pub(crate) struct Reduce {
    #[arg(value_name = "OP", value_parser = spellings::operator(false))]
    pub(crate) operator: Operator,
    #[command(flatten)]
    pub(crate) files: Files,
    /// Reduce only these axes; negative ones count from the end
    #[arg(long, value_name = "A[,B…]", value_parser = spellings::axes, allow_hyphen_values = true)]
    axis: Vec<Axes>,
    /// Keep each reduced axis, with length 1
    #[arg(long)]
    pub(crate) keepdims: bool,
    /// Leave out NaN, from counts too
    #[arg(long)]
    pub(crate) skip_nan: bool,
    /// Leave out the elements for which this array of bools, broadcast to the data, is false
    #[arg(long = "where", value_name = "MASK.npy")]
    pub(crate) mask: Option<PathBuf>,
    /// For sum, exact-sum, prod, min, max, any and all: start each result from V
    #[arg(long, value_name = "V", allow_hyphen_values = true)]
    pub(crate) initial: Option<String>,
    /// For argmax and argmin: give a tie to the highest index
    #[arg(long)]
    pub(crate) last: bool,
    /// For var and std: divide by the count less N
    #[arg(long, value_name = "N")]
    pub(crate) ddof: Option<u32>,
    /// Reduce each range from one offset up to the next, in a one-dimensional array
    #[arg(long, value_name = "OFFSETS.npy", conflicts_with_all = ["axis", "keepdims"])]
    pub(crate) segments: Option<PathBuf>,
    /// Give a result for each group. This array has the number of a group for each place along the first axes
    #[arg(long, value_name = "KEYS.npy", conflicts_with_all = ["axis", "keepdims", "segments"])]
    pub(crate) by: Option<PathBuf>,
    /// The number of groups, which is otherwise the largest key plus one
    #[arg(long, value_name = "N", requires = "by")]
    pub(crate) groups: Option<u64>,
    /// Reduce each window of these lengths, one for each of --axis. Without --axis, the array is flattened
    #[arg(long, value_name = "W[,W…]", value_delimiter = ',', conflicts_with_all = ["keepdims", "segments", "by"])]
    pub(crate) window: Vec<u64>,
    /// Move the window by so many places, and not by 1
    #[arg(long, value_name = "S[,S…]", value_delimiter = ',', requires = "window")]
    pub(crate) step: Vec<u64>,
}

macro_rules! axis_options {
    ($($one:ident),*; $($many:ident),*) => {
        $(impl $one {
            pub(crate) fn axis(&self) -> Option<i32> {
                spellings::joined(&self.axis).map(|axes| axes[0])
            }
        })*
        $(impl $many {
            pub(crate) fn axes(&self) -> Option<Vec<i32>> {
                spellings::joined(&self.axis)
            }
        })*
    };
}

axis_options!(Scan, Select, Sort, Top, Unique, Take, Repeat; Quantile, Reduce);

/// Exits with status 2 on wrong usage.
pub(crate) fn parse() -> Command {
    let mut command = Command::parse();
    if let Command::Reduce(Reduce { operator, skip_nan, .. })
    | Command::Scan(Scan { operator, skip_nan, .. }) = &mut command
    {
        *skip_nan |= operator.skips_nan;
    }
    if let Command::Reduce(Reduce { operator, last, ddof, initial, .. }) = &command {
        let options: [(_, _, &[_]); 3] = [
            (*last, "--last", &["argmax", "argmin"]),
            (ddof.is_some(), "--ddof", &["var", "std"]),
            (
                initial.is_some(),
                "--initial",
                &["sum", "exact-sum", "prod", "min", "max", "any", "all"],
            ),
        ];
        let misplaced =
            options.iter().find(|(given, _, takers)| *given && !takers.contains(&operator.name));
        if let Some((_, option, [others @ .., last])) = misplaced {
            let message = format!("{option} applies only to {} and {last}", others.join(", "));
            Command::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
    }
    command
}
