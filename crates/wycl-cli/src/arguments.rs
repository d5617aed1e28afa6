use std::path::PathBuf;

use clap::error::ErrorKind;
use clap::{Args, CommandFactory, Parser};

const EXAMPLES: &str = "\
Examples:
  wycl reduce argmax data.npy
  wycl reduce mean image.npy --axis 0,1 -o channel_means.npy
  wycl reduce std samples.npz --name heights --ddof 1 --skip-nan
  wycl reduce max depths.npy --where valid.npy --initial 0
  wycl reduce sum values.npy --segments offsets.npy

Exit status: 0, 1 for a failure, 2 for wrong usage.";

/// Reduces NumPy arrays on a GPU.
#[derive(Parser)]
#[command(name = "wycl", version, after_help = EXAMPLES)]
pub(crate) enum Command {
    /// List the adapters and what each can do
    Devices,
    /// Reduce an array in a .npy or .npz file, of any size
    #[command(after_help = EXAMPLES)]
    Reduce(Reduce),
    /// Check wycl's results on an adapter
    Check {
        #[command(flatten)]
        device: DeviceChoice,
        /// Add the slow cases: every type and operator in every kernel
        #[arg(long)]
        full: bool,
        /// Run only the cases whose names contain TEXT; repeat it to add others
        #[arg(long, value_name = "TEXT")]
        only: Vec<String>,
    },
}

#[derive(Args)]
pub(crate) struct DeviceChoice {
    /// Use the first adapter whose name contains TEXT
    #[arg(id = "device", long, value_name = "TEXT")]
    pub(crate) name: Option<String>,
}

#[derive(Args)]
pub(crate) struct Reduce {
    #[arg(value_name = "OP", value_parser = wycl_dyn::NAMES)]
    pub(crate) operator: String,
    /// A .npy or .npz file, under any name
    pub(crate) file: PathBuf,
    /// The array to take from a .npz file that has several
    #[arg(long)]
    pub(crate) name: Option<String>,
    /// Reduce only these axes; negative ones count from the end
    #[arg(long, value_name = "A[,B…]", value_delimiter = ',', allow_hyphen_values = true)]
    pub(crate) axis: Option<Vec<i32>>,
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
    #[command(flatten)]
    pub(crate) device: DeviceChoice,
    /// Write the result as a .npy file, and not as text; - is standard output
    #[arg(short, long, value_name = "OUT.npy")]
    pub(crate) output: Option<PathBuf>,
}

/// Exits with status 2 on wrong usage.
pub(crate) fn parse() -> Command {
    let command = Command::parse();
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
        let misplaced = options
            .iter()
            .find(|(given, _, takers)| *given && !takers.contains(&operator.as_str()));
        if let Some((_, option, [others @ .., last])) = misplaced {
            let message = format!("{option} applies only to {} and {last}", others.join(", "));
            Command::command().error(ErrorKind::ArgumentConflict, message).exit();
        }
    }
    command
}
