use futures_util::FutureExt;
use futures_util::future::Shared;

use crate::pending::{MaybeSend, pending};
use crate::{Error, Pending, Result};

/// So many of the latest checks are compared with a new one. A call's dispatches repeat only a few.
const RECENT: usize = 16;

/// The errors that a browser may yet find in some objects or calls. Elsewhere they are known at once, and
/// this is empty.
#[derive(Clone, Default)]
pub(crate) struct Verdict(Vec<Shared<Pending<()>>>);

fn known(check: &Shared<Pending<()>>) -> Option<Result<()>> {
    check.peek().cloned().or_else(|| check.clone().now_or_never())
}

impl Verdict {
    /// The error of `check` if it is known now, and otherwise a verdict that awaits it.
    pub(super) fn of(
        check: impl Future<Output = Result<()>> + MaybeSend + 'static,
    ) -> Result<Self> {
        let mut check = pending(check);
        match (&mut check).now_or_never() {
            Some(outcome) => outcome.map(|()| Self::default()),
            None => Ok(Self(vec![check.shared()])),
        }
    }

    pub(super) fn failed(error: Error) -> Self {
        Self(vec![pending(async { Err(error) }).shared()])
    }

    /// Adds `other`'s checks after this one's, but for those that have passed.
    pub(crate) fn merge(&mut self, other: &Self) {
        for check in other.0.iter().filter(|check| known(check) != Some(Ok(()))) {
            if !self.0.iter().rev().take(RECENT).any(|own| own.ptr_eq(check)) {
                self.0.push(check.clone());
            }
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.0.iter().any(|check| matches!(known(check), Some(Err(_))))
    }

    /// Whether no error can come any more.
    pub(super) fn has_passed(&self) -> bool {
        self.known() == Some(Ok(()))
    }

    /// What [`Verdict::resolve`] gives, if that takes no wait.
    pub(super) fn known(&self) -> Option<Result<()>> {
        self.0.iter().map(known).find(|known| *known != Some(Ok(()))).unwrap_or(Some(Ok(())))
    }

    /// The first error, once all checks before it have ended.
    pub(crate) async fn resolve(self) -> Result<()> {
        for check in self.0 {
            check.await?;
        }
        Ok(())
    }
}
