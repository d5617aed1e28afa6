//! What cases are made of. They return failures, because a panic would end a browser's run.

use std::cell::Cell;

use futures_util::future::LocalBoxFuture;
use wycl::{Capabilities, Device, DeviceKind, Queue};
use wycl_runtime::internal::Runtime;

use crate::Outcome;

thread_local! {
    /// In a rehearsal no check fails, so that each case builds all of its shaders.
    pub(crate) static IS_REHEARSAL: Cell<bool> = const { Cell::new(false) };
}

pub(crate) enum Failure {
    Wrong(String),
    Lacks(&'static str),
}

pub(crate) type Checked<T = ()> = Result<T, Failure>;

impl From<wycl::Error> for Failure {
    fn from(error: wycl::Error) -> Self {
        Self::Wrong(format!("unexpected error: {error}"))
    }
}

pub(crate) struct Case {
    pub(crate) name: String,
    pub(crate) is_slow: bool,
    /// Cases of one subject share their kernels, and may run beside other subjects' cases. One
    /// without a subject runs alone, since it may count what its queue has made.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    pub(crate) subject: Option<String>,
    pub(crate) run: Box<Run>,
}

#[cfg(not(target_family = "wasm"))]
type Run = dyn Fn(&Bench) -> LocalBoxFuture<'_, Checked> + Sync;
#[cfg(target_family = "wasm")]
type Run = dyn Fn(&Bench) -> LocalBoxFuture<'_, Checked>;

impl Case {
    pub(crate) async fn run_on(&self, bench: &Bench) -> Outcome {
        match (self.run)(bench).await {
            Ok(()) => Outcome::Passed,
            Err(Failure::Wrong(cause)) => Outcome::Failed(cause),
            Err(Failure::Lacks(feature)) => Outcome::NotApplicable(feature),
        }
    }
}

/// One adapter, opened several ways.
pub(crate) struct Bench {
    /// With all that it can do.
    pub(crate) native: Queue,
    /// With WebGPU's default limits, and no f64.
    pub(crate) portable: Queue,
    /// With limits so low that small inputs take several bindings, grid rows and passes.
    pub(crate) cramped: Queue,
    /// The same with buffers so small that a stream takes many blocks.
    pub(crate) streaming: Queue,
    /// The same with large buffers.
    pub(crate) roomy: Queue,
    /// Portable and roomy, with a GPU's kernels even on a software adapter, which compiles them slowly.
    as_gpu: [Queue; 2],
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Limits {
    Native,
    Portable,
    Cramped,
}

impl Bench {
    pub(crate) async fn open(device: &Device) -> wycl::Result<Self> {
        let mut low = device.capabilities().clone();
        (low.max_binding_bytes, low.max_buffer_bytes) = (8 << 10, 4 << 20);
        (low.max_group_size, low.max_groups) = (4, 5);
        // Wide accumulators take tens of thousands of dispatches, whose parameters share a buffer.
        let mut low_with_room = low.clone();
        low_with_room.max_buffer_bytes = 64 << 20;
        let mut small = low.clone();
        small.max_buffer_bytes = 8 << 10;
        let open = |limits: &Capabilities| Queue::with_capabilities(device, limits);
        let (portable, roomy) =
            (open(&Capabilities::portable()).await?, open(&low_with_room).await?);
        let mut as_gpu = [portable.clone(), roomy.clone()];
        if portable.tuned_for() == DeviceKind::Cpu {
            as_gpu = [open(&Capabilities::portable()).await?, open(&low_with_room).await?];
            as_gpu.iter().for_each(|queue| queue.tune_for(DeviceKind::DiscreteGpu));
            #[cfg(not(target_family = "wasm"))]
            shorten_sort_tiles(&as_gpu[0]);
        }
        let (native, cramped, streaming) =
            (Queue::on(device).await?, open(&low).await?, open(&small).await?);
        Ok(Self { native, portable, cramped, streaming, roomy, as_gpu })
    }

    pub(crate) fn queue(&self, limits: Limits) -> &Queue {
        match limits {
            Limits::Native => &self.native,
            Limits::Portable => &self.as_gpu[0],
            Limits::Cramped => &self.as_gpu[1],
        }
    }

    /// A new queue. On Windows it shares the first one's device, since under Wine a later device takes freed memory for its
    /// zeros.
    pub(crate) async fn within(&self, limits: &Capabilities) -> wycl::Result<Queue> {
        let device = self.native.device();
        if cfg!(windows) {
            return Ok(wycl_runtime::internal::beside(&self.native, device.clone(), limits));
        }
        Queue::with_capabilities(device, limits).await
    }

    /// A new queue on the first one's device, which treats the adapter as under these `words`.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn as_if(&self, words: &[&str]) -> Checked<Queue> {
        if self.native.device().backend() == "noop" {
            return Err(Failure::Lacks("a driver"));
        }
        let device = wycl_runtime::internal::as_if(self.native.device(), words)?;
        Ok(wycl_runtime::internal::beside(&self.native, device, self.native.capabilities()))
    }

    pub(crate) fn queues(&self) -> [&Queue; 3] {
        [&self.native, &self.portable, &self.cramped]
    }
}

/// lavapipe takes ten seconds to compile a pass whose invocations hold 15 pairs each.
#[cfg(not(target_family = "wasm"))]
fn shorten_sort_tiles(queue: &Queue) {
    let mut tuning = wycl_engine::internal::Tuning::of(queue);
    (tuning.order.sort_tile.share, tuning.order.sort_tile.wide_share) = (5, 3);
    tuning.impose_on(queue);
}

/// A case for each `async fn(&Bench) -> Checked`, named after it and its module.
macro_rules! cases {
    ($($function:ident),* $(; slow: $($slow:ident),*)? $(,)?) => {
        pub(super) fn cases() -> Vec<crate::harness::Case> {
            let module = module_path!().rsplit("::").next().unwrap_or_default();
            let case = |name: &str, is_slow, run| {
                crate::harness::Case { name: format!("{module}: {}", name.replace('_', " ")), is_slow, subject: None, run }
            };
            vec![
                $(case(stringify!($function), false, Box::new(|bench| Box::pin($function(bench)))),)*
                $($(case(stringify!($slow), true, Box::new(|bench| Box::pin($slow(bench)))),)*)?
            ]
        }
    };
}

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        let holds: bool = $condition;
        if !holds && !crate::harness::IS_REHEARSAL.get() {
            let cause = format!("{}:{}: {}", file!(), line!(), format_args!($($message)*));
            return Err(crate::harness::Failure::Wrong(cause.chars().take(600).collect()));
        }
    };
}

macro_rules! ensure_eq {
    ($found:expr, $expected:expr) => {
        match (&$found, &$expected) {
            (found, expected) => {
                ensure!(*found == *expected, "expected {expected:?}, found {found:?}");
            }
        }
    };
}

macro_rules! ensure_error {
    ($result:expr, $pattern:pat $(if $guard:expr)?) => {
        let error = $result.err();
        ensure!(matches!(&error, Some($pattern) $(if $guard)?), "expected {}, found {error:?}", stringify!($pattern));
    };
}

/// Names the first place at which two long results differ.
pub(crate) fn ensure_same<T: PartialEq + std::fmt::Debug>(
    found: &[T],
    expected: &[T],
    context: &str,
) -> Checked {
    let first = found.iter().zip(expected).position(|(found, expected)| found != expected);
    let detail = first.map(|n| (n, &expected[n], &found[n]));
    let lens = (expected.len(), found.len());
    ensure!(
        found == expected,
        "{context}: lengths {lens:?}; the place, the expected and the found: {detail:?}"
    );
    Ok(())
}
