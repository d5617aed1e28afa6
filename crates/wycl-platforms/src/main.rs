//! Gives wycl's shaders to the compilers of other platforms. `cargo xtask platforms` installs those
//! compilers and calls this.

mod collect;
mod hlsl;
mod metal;
mod translate;

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use wycl_conformance::Selection;

/// `--full` and `--only` select cases as they do for `wycl check`.
#[derive(Parser)]
enum Command {
    /// Check the types of each shader's MSL, as C++
    MetalTypes {
        #[arg(long)]
        full: bool,
    },
    /// Run the cases on each shader's MSL, compiled for the host with fast math
    MetalRun {
        #[arg(long)]
        full: bool,
        #[arg(long)]
        only: Vec<String>,
    },
    /// Write each shader as the HLSL that DXC gets
    Hlsl {
        folder: PathBuf,
        #[arg(long)]
        full: bool,
    },
    /// Write the HLSL that FXC gets for each reduction by the named operators, such as "f32 sum"
    Reductions { folder: PathBuf, operators: Vec<String> },
}

fn main() -> Result<()> {
    match Command::parse() {
        Command::MetalTypes { full } => metal::check_types(full),
        Command::MetalRun { full, only } => metal::run(&Selection { full, only }),
        Command::Hlsl { folder, full } => hlsl::write_all(&folder, full),
        Command::Reductions { folder, operators } => hlsl::write_reductions(&folder, &operators),
    }
}
