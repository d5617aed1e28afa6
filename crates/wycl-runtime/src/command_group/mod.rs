//! SYCL's command group: accessors and constants around one kernel of the user's.

mod accessor;
mod assemble;
mod environment;
mod extension;
mod handler;
mod kernel;
mod launch;
mod parts;
mod races;

pub use accessor::Access;
pub use environment::Environment;
pub use extension::{Extension, Hooks, Site};
pub use handler::{Atomic, Handler, extend};
pub use kernel::{Code, END, Handle, Holding, Kernel, Lowerable, VOTE};
pub use launch::Launch;
pub use parts::{Part, Reach};
