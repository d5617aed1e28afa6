//! SYCL's command group: accessors and constants around one kernel of the user's.

mod accessor;
mod assemble;
mod environment;
mod extension;
mod handler;
mod launch;
mod races;

pub use environment::Environment;
pub use extension::{Extension, Hooks, Site};
pub use handler::{Atomic, Handler, extend};
pub use launch::Launch;
