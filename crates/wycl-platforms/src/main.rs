//! Gives wycl's shaders to the compilers of other platforms. `cargo xtask platforms` installs those
//! compilers and calls this.

mod collect;
mod hlsl;
mod metal;
mod translate;

use std::path::PathBuf;

use anyhow::Result;
use clap::{Args, Parser};
use wycl_conformance::Selection;

#[derive(Parser)]
enum Command {
    /// Check the types of each shader's MSL, as C++
    MetalTypes(Cases),
    /// Run the cases on each shader's MSL, compiled for the host with fast math
    MetalRun(Cases),
    /// Write each shader as the HLSL that DXC gets
    Hlsl {
        folder: PathBuf,
        #[command(flatten)]
        cases: Cases,
    },
    /// Write the HLSL that FXC gets for each reduction by the named operators, such as "f32 sum"
    Reductions { folder: PathBuf, operators: Vec<String> },
}

/// These select cases as they do for `wycl check`.
#[derive(Args)]
struct Cases {
    #[arg(long)]
    full: bool,
    #[arg(long)]
    brief: bool,
    #[arg(long)]
    only: Vec<String>,
}

fn main() -> Result<()> {
    let selected = |Cases { full, brief, only }| Selection { full, brief, only, reruns: 0 };
    match Command::parse() {
        Command::MetalTypes(cases) => metal::check_types(&selected(cases)),
        Command::MetalRun(cases) => metal::run(&selected(cases)),
        Command::Hlsl { folder, cases } => hlsl::write_all(&folder, &selected(cases)),
        Command::Reductions { folder, operators } => hlsl::write_reductions(&folder, &operators),
    }
}
