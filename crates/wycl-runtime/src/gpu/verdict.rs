use std::sync::atomic::{AtomicU64, Ordering};

use futures::FutureExt;
use futures::future::Shared;

use crate::pending::pending;
use crate::pending::{MaybeSend, without_blocking};
use crate::{Error, Pending, Result};

/// More open checks than this are joined into one, so that merging stays cheap.
const MAX_CHECKS: usize = 32;

/// Errors that may still arrive for some work or data: in a browser any error, and elsewhere
/// those that the GPU itself finds. Usually empty.
#[derive(Clone, Default)]
pub struct Verdict(Vec<Check>);

#[derive(Clone)]
struct Check {
    outcome: Shared<Pending<()>>,
    /// The status word that polling reads, which must wait until the data is read, and a serial number.
    deferred: Option<(wgpu::Buffer, u64)>,
}

impl Check {
    fn known(&self) -> Option<Result<()>> {
        match self.deferred {
            Some(_) => self.outcome.peek().cloned(),
            None => without_blocking(|| self.outcome.clone().now_or_never()),
        }
    }

    /// Whether this is `other`, or will read the same word as `other` has yet to.
    fn covers(&self, other: &Self) -> bool {
        let pair = self.deferred.as_ref().zip(other.deferred.as_ref());
        let is_later = pair.is_some_and(|(own, other)| own.0 == other.0 && own.1 > other.1);
        self.outcome.ptr_eq(&other.outcome) || (is_later && other.outcome.peek().is_none())
    }
}

impl Verdict {
    /// The error of `check` if it is known now, and otherwise a verdict that awaits it.
    pub(super) fn of(
        check: impl Future<Output = Result<()>> + MaybeSend + 'static,
    ) -> Result<Self> {
        let mut check = pending(check);
        match without_blocking(|| (&mut check).now_or_never()) {
            Some(outcome) => outcome.map(|()| Self::default()),
            None => Ok(Self::late(check)),
        }
    }

    pub(super) fn late(check: Pending<()>) -> Self {
        Self(vec![Check { outcome: check.shared(), deferred: None }])
    }

    pub(super) fn failed(error: Error) -> Self {
        Self::late(pending(async { Err(error) }))
    }

    /// A `check` of the word in `status`, which starts only when the verdict is resolved.
    pub(super) fn deferred(check: Pending<()>, status: &wgpu::Buffer) -> Self {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let deferred = Some((status.clone(), SERIAL.fetch_add(1, Ordering::Relaxed)));
        Self(vec![Check { outcome: check.shared(), deferred }])
    }

    /// Adds `other`'s checks after this one's, and forgets those that have passed.
    pub(super) fn merge(&mut self, other: &Self) {
        for check in &other.0 {
            if !self.0.iter().any(|own| own.covers(check)) {
                self.0.retain(|own| !check.covers(own));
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
        if self.0.iter().filter(|check| check.deferred.is_none()).count() > MAX_CHECKS {
            let open = Self(self.0.extract_if(.., |check| check.deferred.is_none()).collect());
            self.0.splice(..0, Self::late(pending(open.resolve())).0);
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        self.0.iter().any(|check| matches!(check.known(), Some(Err(_))))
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
