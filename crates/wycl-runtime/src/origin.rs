//! Which Rust call an error came from.
//!
//! Programs build and match the variants of [`Error`] field by field, so those have no room for it. Each thread
//! instead remembers where its latest errors came from, and an error's message looks that up.

use std::cell::RefCell;
use std::fmt;
use std::panic::Location;

use crate::Error;

const REMEMBERED: usize = 32;

thread_local!(static LATEST: RefCell<Vec<(Error, Origin)>> = const { RefCell::new(Vec::new()) });

/// A method of wycl's, and where a program calls it.
#[derive(Clone, Copy, PartialEq)]
pub struct Origin {
    method: &'static str,
    at: &'static Location<'static>,
    /// Whether the error may be that of a later step instead.
    pub(crate) is_unsure: bool,
}

impl Origin {
    /// The present call of `method`.
    #[track_caller]
    pub fn of(method: &'static str) -> Option<Self> {
        Some(Self { method, at: Location::caller(), is_unsure: false })
    }
}

/// An error that has yet to be given to the program.
#[derive(Clone, Debug, PartialEq)]
pub struct Mistake(pub Error, pub Option<Origin>);

impl From<Error> for Mistake {
    fn from(error: Error) -> Self {
        Self(error, None)
    }
}

impl From<Mistake> for Error {
    fn from(Mistake(error, origin): Mistake) -> Self {
        // A thread that is ending has no such memory.
        let _ = LATEST.try_with(|latest| {
            let mut latest = latest.borrow_mut();
            latest.retain(|(known, _)| *known != error);
            latest.truncate(REMEMBERED - 1);
            latest.splice(..0, origin.map(|origin| (error.clone(), origin)));
        });
        error
    }
}

/// Does `work`, and puts its error down to `origin`, unless that has a nearer one.
pub fn blaming<T>(
    origin: Option<Origin>,
    work: impl FnOnce() -> Result<T, Mistake>,
) -> Result<T, Mistake> {
    work().map_err(|Mistake(error, nearer)| Mistake(error, nearer.or(origin)))
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let or_later = if self.is_unsure { ", or a later step" } else { "" };
        write!(f, "`{}` at {}:{}{or_later}", self.method, self.at.file(), self.at.line())
    }
}

/// Where this thread's `error` came from, if it remembers.
pub(crate) fn recall(error: &Error) -> Option<Origin> {
    let find = |latest: &RefCell<Vec<(Error, Origin)>>| {
        latest.borrow().iter().find(|(known, _)| known == error).map(|(_, origin)| *origin)
    };
    LATEST.try_with(find).ok().flatten()
}

/// The end of the message of `error`.
pub(crate) fn told(error: &Error) -> String {
    recall(error).map(|origin| format!("\n  from {origin:?}")).unwrap_or_default()
}
