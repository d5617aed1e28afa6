//! Plain wgpu programs, with every object made in advance.

use anyhow::Result;
use wycl::wgpu31::wgpu::{self, BufferUsages as Usages};
use wycl::{Buffer, Queue};
use wycl_runtime::internal::Internal;
use wycl_runtime::internal::wgpu31::{buffer_of, handles};

pub(crate) struct Bare {
    device: wgpu::Device,
    queue: wgpu::Queue,
    /// Each with its grid.
    dispatches: Vec<(wgpu::ComputePipeline, wgpu::BindGroup, [u32; 2])>,
    result: wgpu::Buffer,
    staging: wgpu::Buffer,
    spins: bool,
}

impl Bare {
    pub(crate) fn new(beside: &Queue) -> Self {
        let (device, queue) = handles(beside);
        let of_a_word = |usage| buffer(device, 4, usage);
        // Where wycl's kernels may write to mapped memory, so do these.
        let (result, staging) =
            if device.features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS) {
                let both = of_a_word(Usages::STORAGE | Usages::MAP_READ);
                (both.clone(), both)
            } else {
                (
                    of_a_word(Usages::STORAGE | Usages::COPY_SRC),
                    of_a_word(Usages::MAP_READ | Usages::COPY_DST),
                )
            };
        let spins = beside.device().kind() != wycl::DeviceKind::Cpu;
        Self {
            device: device.clone(),
            queue: queue.clone(),
            dispatches: vec![],
            result,
            staging,
            spins,
        }
    }

    pub(crate) fn sum(x: &Buffer<f32>, group_size: u32, groups: u32) -> Self {
        let (mut bare, mut input) = (Self::new(x.queue()), memory(x));
        if groups > 1 {
            let partials = buffer(&bare.device, 4 * u64::from(groups), wgpu::BufferUsages::STORAGE);
            bare.add("sum", group_size, [input, partials.clone()], [groups, 1]);
            input = partials;
        }
        bare.add("sum", group_size, [input, bare.result.clone()], [1, 1]);
        bare
    }

    pub(crate) fn saxpy(x: &Buffer<f32>, y: &Buffer<f32>) -> Self {
        let (mut bare, grid) =
            (Self::new(x.queue()), [1 << 15, x.len().div_ceil(256 << 15) as u32]);
        bare.add("saxpy", 256, [x, y].map(memory), grid);
        bare
    }

    fn add(
        &mut self,
        entry_point: &str,
        group_size: u32,
        buffers: [wgpu::Buffer; 2],
        grid: [u32; 2],
    ) {
        let module = wgpu::include_wgsl!("../rivals/bare.wgsl");
        self.add_from(module, entry_point, &[("GROUP_SIZE", group_size.into())], &buffers, grid);
    }

    /// Adds a dispatch of `rivals/kernels.wgsl`, whose first binding is `size`.
    pub(crate) fn then(
        mut self,
        entry_point: &str,
        size: u64,
        buffers: &[wgpu::Buffer],
        grid: [u64; 2],
    ) -> Self {
        let uniform =
            buffer(&self.device, 16, wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST);
        self.queue.write_buffer(&uniform, 0, &(size as u32).to_le_bytes());
        let (module, buffers) =
            (wgpu::include_wgsl!("../rivals/kernels.wgsl"), [&[uniform], buffers].concat());
        self.add_from(module, entry_point, &[], &buffers, grid.map(|groups| groups as u32));
        self
    }

    fn add_from(
        &mut self,
        module: wgpu::ShaderModuleDescriptor<'_>,
        entry_point: &str,
        constants: &[(&str, f64)],
        buffers: &[wgpu::Buffer],
        grid: [u32; 2],
    ) {
        let pipeline = self.device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: None,
            module: &self.device.create_shader_module(module),
            entry_point: Some(entry_point),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants,
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        let entries = &Vec::from_iter(buffers.iter().zip(0..).map(|(buffer, binding)| {
            wgpu::BindGroupEntry { binding, resource: buffer.as_entire_binding() }
        }));
        let layout = &pipeline.get_bind_group_layout(0);
        let bind_group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries,
        });
        self.dispatches.push((pipeline, bind_group, grid));
    }

    fn encode(&self, repeats: usize) -> wgpu::CommandEncoder {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        (0..repeats).for_each(|_| self.record(&mut pass));
        drop(pass);
        encoder
    }

    pub(crate) fn record(&self, pass: &mut wgpu::ComputePass<'_>) {
        for (pipeline, bind_group, [x, y]) in &self.dispatches {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bind_group, &[]);
            pass.dispatch_workgroups(*x, *y, 1);
        }
    }

    pub(crate) fn run(&self, repeats: usize) -> Result<()> {
        self.queue.submit([self.encode(repeats).finish()]);
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }

    /// Runs once, and blocks for the result. A GPU is polled without a pause, as wycl does at first.
    pub(crate) fn round_trip(&self) -> Result<f32> {
        let mut encoder = self.encode(1);
        if self.result != self.staging {
            encoder.copy_buffer_to_buffer(&self.result, 0, &self.staging, 0, 4);
        }
        self.queue.submit([encoder.finish()]);
        self.staging.map_async(wgpu::MapMode::Read, .., drop);
        let poll =
            if self.spins { wgpu::PollType::Poll } else { wgpu::PollType::wait_indefinitely() };
        while !self.device.poll(poll.clone())?.is_queue_empty() {}
        let result = bytemuck::pod_read_unaligned(&self.staging.get_mapped_range(..)?);
        self.staging.unmap();
        Ok(result)
    }
}

pub(crate) fn memory<T>(buffer: &Buffer<T>) -> wgpu::Buffer {
    buffer_of(&buffer.raw().storage).clone()
}

pub(crate) fn buffer(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
    device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: false,
    })
}
