//! An open wgpu device, as a back end.

use std::ops::Range;
#[cfg(not(target_family = "wasm"))]
use std::sync::Arc;
#[cfg(not(target_family = "wasm"))]
use std::time::Duration;

use super::encode::encode;
use super::version;
use super::wgpu::{self, BufferUsages};
use crate::backend::{Backend, Callback, Command, Complaint, Handle, Role};
#[cfg(not(target_family = "wasm"))]
use crate::compiler::{Compiler, IsUsers};
use crate::pending::BoxFuture;
use crate::wgsl::Slot;
use crate::{Error, Result};

pub(super) struct Wgpu {
    pub(super) device: wgpu::Device,
    pub(super) queue: wgpu::Queue,
    #[cfg(not(target_family = "wasm"))]
    pub(super) stand_in: Option<Arc<dyn super::stand_in::StandIn>>,
}

pub(super) struct Pipeline {
    pub(super) compiled: wgpu::ComputePipeline,
    layout: wgpu::BindGroupLayout,
    #[cfg(not(target_family = "wasm"))]
    pub(super) on_host: Option<Arc<super::stand_in::HostKernel>>,
}

/// A valid shader that the driver has yet to see.
#[cfg(not(target_family = "wasm"))]
struct Module {
    module: wgpu::ShaderModule,
    on_host: Option<Arc<super::stand_in::HostKernel>>,
}

pub(super) struct BindGroup {
    pub(super) group: wgpu::BindGroup,
    /// Kept only for a kernel that runs on the host.
    #[cfg(not(target_family = "wasm"))]
    pub(super) entries: Vec<(Handle, Range<u64>)>,
}

pub(super) fn buffer(handle: &Handle) -> &wgpu::Buffer {
    handle.get()
}

pub(super) fn binding(handle: &Handle, range: Range<u64>) -> wgpu::BufferBinding<'_> {
    let size = wgpu::BufferSize::new(range.end - range.start);
    wgpu::BufferBinding { buffer: buffer(handle), offset: range.start, size }
}

impl Backend for Wgpu {
    fn version(&self) -> u32 {
        version::NUMBER
    }

    fn scoped(&self, work: &mut dyn FnMut()) -> BoxFuture<'static, Result<()>> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};

        let [validation, internal, memory] =
            [Validation, Internal, OutOfMemory].map(|filter| self.device.push_error_scope(filter));
        work();
        let reports = [memory.pop(), internal.pop(), validation.pop()];
        Box::pin(async move {
            for report in reports {
                match report.await {
                    Some(wgpu::Error::OutOfMemory { .. }) => return Err(Error::OutOfMemory),
                    Some(error) => return Err(Error::Backend { cause: error.to_string() }),
                    None => {}
                }
            }
            Ok(())
        })
    }

    fn on_loss(&self, notify: Box<dyn Fn(String) + Send>) {
        self.device.set_device_lost_callback(move |reason, message| {
            notify(format!("{reason:?} {message}").trim().to_ascii_lowercase());
        });
    }

    #[cfg(not(target_family = "wasm"))]
    fn can_bind_mapped_memory(&self) -> bool {
        self.device.features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS)
    }

    fn create_buffer(&self, size: u64, role: Role) -> Handle {
        let (source, target) = (BufferUsages::COPY_SRC, BufferUsages::COPY_DST);
        let drawing = BufferUsages::VERTEX | BufferUsages::INDEX;
        let data = BufferUsages::STORAGE | BufferUsages::UNIFORM | source | target | drawing;
        let usage = match role {
            Role::Data => data | BufferUsages::INDIRECT,
            #[cfg(not(target_family = "wasm"))]
            Role::DirectData => data,
            #[cfg(not(target_family = "wasm"))]
            Role::Unified => data | BufferUsages::INDIRECT | BufferUsages::MAP_WRITE,
            #[cfg(not(target_family = "wasm"))]
            Role::Download
                if size <= crate::backend::MAX_ANSWER_BYTES && self.can_bind_mapped_memory() =>
            {
                BufferUsages::MAP_READ | BufferUsages::STORAGE | target
            }
            Role::Upload => BufferUsages::MAP_WRITE | source,
            Role::Download => BufferUsages::MAP_READ | target,
            Role::Timestamps => BufferUsages::QUERY_RESOLVE | source,
        };
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor =
            wgpu::BufferDescriptor { label: Some("wycl"), size, usage, mapped_at_creation };
        Handle::new(self.device.create_buffer(&descriptor))
    }

    #[cfg(target_family = "wasm")]
    fn destroy_buffer(&self, handle: &Handle) {
        buffer(handle).destroy();
    }

    fn write_buffer(&self, handle: &Handle, at: u64, bytes: &[u8]) {
        self.queue.write_buffer(buffer(handle), at, bytes);
    }

    fn map(&self, handle: &Handle, role: Role, len: u64, done: Box<dyn Callback>) {
        let mode = if role == Role::Upload { wgpu::MapMode::Write } else { wgpu::MapMode::Read };
        buffer(handle).map_async(mode, ..len, move |mapped| mapped.map_or((), |()| done()));
    }

    #[cfg(not(target_family = "wasm"))]
    fn read_mapped(&self, handle: &Handle, len: u64, read: &mut dyn FnMut(&[u8])) -> Option<()> {
        buffer(handle).get_mapped_range(..len).ok().map(|bytes| read(&bytes))
    }

    #[cfg(target_family = "wasm")]
    fn read_mapped(&self, handle: &Handle, len: u64, read: &mut dyn FnMut(&[u8])) -> Option<()> {
        // wgpu copies a range into the program's memory, and aborts if that has no room. So it gets
        // small pieces, each of which has just been found to fit.
        const PIECE_BYTES: u64 = 64 << 10;
        let mut bytes = crate::element::with_room(len).ok()?;
        for start in (0..len).step_by(PIECE_BYTES as usize) {
            let piece = start..len.min(start + PIECE_BYTES);
            drop(std::hint::black_box(crate::element::with_room::<u8>(PIECE_BYTES).ok()?));
            bytes.extend_from_slice(&buffer(handle).get_mapped_range(piece).ok()?);
        }
        read(&bytes);
        Some(())
    }

    #[cfg(not(target_family = "wasm"))]
    fn write_mapped(
        &self,
        handle: &Handle,
        at: u64,
        [front, back]: [&[u8]; 2],
    ) -> Result<(), String> {
        let range = at..at + (front.len() + back.len()) as u64;
        let mut view =
            buffer(handle).get_mapped_range_mut(range).map_err(|error| error.to_string())?;
        view.slice(..front.len()).copy_from_slice(front);
        view.slice(front.len()..).copy_from_slice(back);
        Ok(())
    }

    fn unmap(&self, handle: &Handle) {
        buffer(handle).unmap();
    }

    fn enable_f64(&self) -> &'static str {
        version::ENABLE_F64
    }

    #[cfg(not(target_family = "wasm"))]
    fn mend(
        &self,
        compiler: Compiler,
        source: &str,
        is_users: IsUsers<'_>,
    ) -> Result<Option<String>> {
        super::mend::mend(compiler, source, is_users)
    }

    #[cfg(not(target_family = "wasm"))]
    fn nesting(&self, source: &str) -> u64 {
        super::nesting::nesting(source)
    }

    #[cfg(not(target_family = "wasm"))]
    fn diagnose(&self, source: &str, is_users: IsUsers<'_>) -> Complaint {
        super::diagnose::diagnose(source, is_users)
    }

    fn create_pipeline(
        &self,
        source: &str,
        mended: Option<&str>,
        #[cfg_attr(not(target_family = "wasm"), allow(unused_variables))] buffers: &[Slot],
    ) -> (Result<Handle, String>, BoxFuture<'static, Complaint>) {
        let parse = |source: &str| {
            let source = wgpu::ShaderSource::Wgsl(source.into());
            self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
        };
        let module = parse(source);
        let report = module.get_compilation_info();
        let complaint = Box::pin(async move {
            let mut messages = report.await.messages.into_iter();
            let error = messages.find(|m| m.message_type == wgpu::CompilationMessageType::Error)?;
            Some((error.message, error.location.map(|location| location.offset as usize)))
        });
        let module = mended.map_or(module, parse);
        let made = cfg_select! {
            target_family = "wasm" => Ok(Handle::new(self.pipeline_of(&module, buffers))),
            _ => self
                .compile_for_host(&module, mended.unwrap_or(source))
                .map(|on_host| Handle::new(Module { module, on_host: on_host.map(Arc::new) })),
        };
        (made, complaint)
    }

    #[cfg(not(target_family = "wasm"))]
    fn link(&self, module: &Handle, buffers: &[Slot]) -> Handle {
        let Module { module, on_host } = module.get();
        Handle::new(Pipeline { on_host: on_host.clone(), ..self.pipeline_of(module, buffers) })
    }

    fn create_bind_group(&self, pipeline: &Handle, entries: &[(&Handle, Range<u64>)]) -> Handle {
        let pipeline: &Pipeline = pipeline.get();
        let bound = entries.iter().zip(0..).map(|((handle, range), number)| wgpu::BindGroupEntry {
            binding: number,
            resource: match handle.get_if() {
                Some(texture) => wgpu::BindingResource::TextureView(texture),
                None => wgpu::BindingResource::Buffer(binding(handle, range.clone())),
            },
        });
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.layout,
            entries: &bound.collect::<Vec<_>>(),
        });
        #[cfg(not(target_family = "wasm"))]
        let entries = entries.iter().filter(|_| pipeline.on_host.is_some());
        Handle::new(BindGroup {
            group,
            #[cfg(not(target_family = "wasm"))]
            entries: entries.map(|&(handle, ref range)| (handle.clone(), range.clone())).collect(),
        })
    }

    fn create_timer(&self) -> Handle {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Handle::new(self.device.create_query_set(&descriptor))
    }

    fn nanoseconds_per_tick(&self) -> f32 {
        self.queue.get_timestamp_period()
    }

    fn submit(&self, commands: &[Command], timer: Option<&Handle>) -> Option<Handle> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encode(&commands.iter().collect::<Vec<_>>(), &mut encoder, timer.map(Handle::get));
        version::submit(&self.queue, encoder.finish()).map(Handle::new)
    }

    fn takes_work(&self) -> bool {
        cfg!(target_family = "wasm") || version::takes_work(&self.device, &self.queue)
    }

    #[cfg(not(target_family = "wasm"))]
    fn wait(&self, submission: Option<&Handle>, timeout: Duration) -> Result<bool, String> {
        let has_ended = version::wait(&self.device, submission.map(Handle::get), timeout);
        has_ended.map_err(|error| error.to_string())
    }

    #[cfg(target_family = "wasm")]
    fn on_work_done(&self, done: Box<dyn Callback>) {
        use std::cell::RefCell;

        // wgpu wants a callback that is `Send`, so the real one waits here, on the only thread.
        thread_local!(static WAITING: RefCell<Vec<Option<Box<dyn Callback>>>> = const { RefCell::new(Vec::new()) });
        let place = WAITING.with_borrow_mut(|waiting| {
            let place = waiting.iter().position(Option::is_none).unwrap_or(waiting.len());
            waiting.resize_with(waiting.len().max(place + 1), || None);
            waiting[place] = Some(done);
            place
        });
        self.queue.on_submitted_work_done(move || {
            if let Some(done) = WAITING.with_borrow_mut(|waiting| waiting[place].take()) {
                done();
            }
        });
    }
}

impl Wgpu {
    fn pipeline_of(&self, module: &wgpu::ShaderModule, buffers: &[Slot]) -> Pipeline {
        use wgpu::BufferBindingType::{Storage, Uniform};

        let buffer = |ty| wgpu::BindingType::Buffer {
            ty,
            has_dynamic_offset: ty == Uniform,
            min_binding_size: None,
        };
        let slots = buffers.iter().map(|slot| match slot.texture {
            Some(texture) => super::texture::binding_type(texture),
            None => buffer(Storage { read_only: !slot.is_writable }),
        });
        let visibility = wgpu::ShaderStages::COMPUTE;
        let entry =
            |(ty, binding)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
        let entries =
            &[buffer(Uniform); 2].into_iter().chain(slots).zip(0..).map(entry).collect::<Vec<_>>();
        let layout = self
            .device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let pipeline_layout = self.device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let compiled = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("wycl"),
            layout: Some(&pipeline_layout),
            module,
            entry_point: Some("wycl_main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                // wycl's kernels write workgroup memory before they read it, as SYCL's must.
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        Pipeline {
            compiled,
            layout,
            #[cfg(not(target_family = "wasm"))]
            on_host: None,
        }
    }
}
