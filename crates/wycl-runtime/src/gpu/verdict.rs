use futures::FutureExt;
use futures::future::Shared;

use crate::pending::{MaybeSend, without_blocking};
use crate::{Pending, Result};

/// More open checks than this are joined into one, so that merging stays cheap.
const MAX_CHECKS: usize = 32;

/// Errors that may still arrive for some work or data: in a browser any error, and elsewhere
/// those that the GPU itself finds. Usually empty.
#[derive(Clone, Default)]
pub struct Verdict(Vec<Check>);

#[derive(Clone)]
struct Check {
    outcome: Shared<Pending<()>>,
    /// Polling starts work that must not start before the data is read.
    deferred: bool,
}

impl Check {
    fn known(&self) -> Option<Result<()>> {
        match self.deferred {
            true => self.outcome.peek().cloned(),
            false => without_blocking(|| self.outcome.clone().now_or_never()),
        }
    }
}

impl Verdict {
    /// The error of `check` if it is known now, and otherwise a verdict that awaits it.
    pub(super) fn of(
        check: impl Future<Output = Result<()>> + MaybeSend + 'static,
    ) -> Result<Self> {
        let mut check = Pending::new(check);
        match without_blocking(|| (&mut check).now_or_never()) {
            Some(outcome) => outcome.map(|()| Self::default()),
            None => Ok(Self::late(check, false)),
        }
    }

    pub(super) fn late(check: Pending<()>, deferred: bool) -> Self {
        Self(vec![Check { outcome: check.shared(), deferred }])
    }

    /// Adds `other`'s checks after this one's, and forgets those that have passed.
    pub(super) fn merge(&mut self, other: &Self) {
        for check in &other.0 {
            if !self.0.iter().any(|own| own.outcome.ptr_eq(&check.outcome)) {
                self.0.push(check.clone());
            }
        }
        let mut failed = false;
        self.0.retain(|check| {
            let known = check.known();
            let matters = !failed && known != Some(Ok(()));
            failed |= matches!(known, Some(Err(_)));
            matters
        });
        if self.0.len() > MAX_CHECKS {
            let deferred = self.0.iter().any(|check| check.deferred);
            *self = Self::late(Pending::new(std::mem::take(self).resolve()), deferred);
        }
    }

    /// Whether no error can come any more.
    pub(super) fn has_passed(&self) -> bool {
        self.0.iter().all(|check| check.known() == Some(Ok(())))
    }

    /// The first error, once all checks before it have ended.
    pub(crate) async fn resolve(self) -> Result<()> {
        for check in self.0 {
            check.outcome.await?;
        }
        Ok(())
    }
}
