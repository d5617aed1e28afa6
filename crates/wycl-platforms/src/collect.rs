//! Finds the shaders that the suite builds, by running it on a GPU that is not there.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use anyhow::{Result, ensure};
use wycl::Device;
use wycl_conformance::{Outcome, Selection};
use wycl_runtime::internal::wgpu31::{HostKernel, StandIn, stand_in_device};
use wycl_runtime::internal::{Compiler, as_if_compiled_by, block_on};

/// A GPU with WebGPU's default limits and, like Metal and DX12, without f64.
pub(crate) fn absent_gpu(
    compiler: Compiler,
    features: wgpu::Features,
    stand_in: Arc<dyn StandIn>,
) -> Result<Device> {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.backends = wgpu::Backends::NOOP;
    descriptor.backend_options.noop = wgpu::NoopBackendOptions {
        limits: Some(wgpu::Limits::defaults()),
        features: Some(features),
        ..wgpu::NoopBackendOptions::enabled()
    };
    let adapter = block_on(wgpu::Instance::new(descriptor).request_adapter(&Default::default()))?;
    Ok(as_if_compiled_by(stand_in_device(adapter, stand_in)?, compiler))
}

/// Keeps each shader's WGSL, and gives zeros in place of its results.
#[derive(Default)]
pub(crate) struct Collector(Mutex<BTreeSet<String>>);

impl Collector {
    pub(crate) fn take(&self) -> Vec<String> {
        std::mem::take(&mut *self.0.lock().expect("no panic")).into_iter().collect()
    }
}

impl StandIn for Collector {
    fn compile(
        &self,
        _: &wgpu::Device,
        _: &wgpu::Queue,
        source: &str,
    ) -> Result<Option<HostKernel>, String> {
        self.0.lock().expect("no panic").insert(source.to_owned());
        Ok(Some(Box::new(|encoder, _, buffers| clear(encoder, buffers))))
    }
}

/// Outputs reuse memory. Without this, a case would go on from whatever another had left there.
fn clear(encoder: &mut wgpu::CommandEncoder, buffers: &[wgpu::BufferBinding<'_>]) {
    let usage = wgpu::BufferUsages::STORAGE | wgpu::BufferUsages::COPY_DST;
    for bound in buffers.iter().filter(|bound| bound.buffer.usage().contains(usage)) {
        encoder.clear_buffer(bound.buffer, bound.offset, bound.size.map(u64::from));
    }
}

pub(crate) fn print_remark(name: &str, outcome: &Outcome, _total: usize) {
    if let (Outcome::Failed(_), Some(remark)) = (outcome, outcome.remark(name)) {
        println!("{remark}");
    }
}

/// The WGSL of every shader that the `selected` cases give to `compiler`. Unless they are the brief ones, some
/// slow cases add each operator on each type, and each width of element in each kernel.
pub(crate) fn shaders(compiler: Compiler, selected: &Selection) -> Result<Vec<String>> {
    let collector = Arc::new(Collector::default());
    let device = absent_gpu(compiler, wgpu::Features::SUBGROUP, collector.clone())?;
    let only = [
        "whole, native",
        "native limits: u8 argmax",
        "native limits: f16 variance",
        "native limits: u64 last",
        "runs, portable limits: i8",
        "of narrow and wide",
        "sorts: carry",
        "keyed: of rows",
    ];
    let slow =
        Selection { full: true, only: only.map(String::from).into(), ..Selection::default() };
    ensure!(slow.idle_text().is_none(), "the suite lacks some of these cases: {only:?}");
    for selection in [selected].into_iter().chain((!selected.brief).then_some(&slow)) {
        let tally = wycl_conformance::rehearse(&device, selection, print_remark)?;
        ensure!(tally.failed == 0, "some cases ended before they had built all of their shaders");
    }
    let shaders = collector.take();
    ensure!(!shaders.is_empty(), "the cases built no shader");
    Ok(shaders)
}

/// `work` on each item, on every core.
pub(crate) fn on_every_core<T: Sync, R: Send>(
    items: &[T],
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    let (work, shares) = (&work, items.chunks(items.len().div_ceil(cores).max(1)));
    std::thread::scope(|scope| {
        let start = |share| {
            // naga follows the suite's deep branches by recursion.
            let thread = std::thread::Builder::new().stack_size(256 << 20);
            let work = move || <[T]>::iter(share).map(work).collect::<Vec<_>>();
            thread.spawn_scoped(scope, work).expect("a thread starts")
        };
        let threads: Vec<_> = shares.map(start).collect();
        threads.into_iter().flat_map(|thread| thread.join().expect("no panic")).collect()
    })
}
