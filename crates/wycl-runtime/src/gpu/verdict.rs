use futures_util::FutureExt;
use futures_util::future::Shared;

use crate::pending::{MaybeSend, pending};
use crate::{Error, Pending, Result};

/// More open checks than this are joined into one, so that merging stays cheap.
const MAX_CHECKS: usize = 32;

/// Errors that may still arrive for some work or data: in a browser any error, and elsewhere
/// those that the GPU itself finds. Usually empty.
///
/// A check only listens. It ends once the work that it is about has been waited for.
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
            None => Ok(Self::late(check)),
        }
    }

    pub(super) fn late(check: Pending<()>) -> Self {
        Self(vec![check.shared()])
    }

    pub(super) fn failed(error: Error) -> Self {
        Self::late(pending(async { Err(error) }))
    }

    /// Adds `other`'s checks after this one's, and forgets those that have passed.
    pub(crate) fn merge(&mut self, other: &Self) {
        if other.0.is_empty() {
            return;
        }
        for check in &other.0 {
            if !self.0.iter().any(|own| own.ptr_eq(check)) {
                self.0.push(check.clone());
            }
        }
        let mut failed = false;
        self.0.retain(|check| {
            let known = known(check);
            let matters = !failed && known != Some(Ok(()));
            failed |= matches!(known, Some(Err(_)));
            matters
        });
        if self.0.len() > MAX_CHECKS {
            *self = Self::late(pending(std::mem::take(self).resolve()));
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.0.iter().any(|check| matches!(known(check), Some(Err(_))))
    }

    /// Whether no error can come any more.
    pub(super) fn has_passed(&self) -> bool {
        self.0.iter().all(|check| known(check) == Some(Ok(())))
    }

    /// The first error, once all checks before it have ended.
    pub(crate) async fn resolve(self) -> Result<()> {
        for check in self.0 {
            check.await?;
        }
        Ok(())
    }
}
