//! The luminance and the depth of a 4K frame, against the best of several shaders written by hand.

use anyhow::Result;
use wycl::DeviceKind;
use wycl::prelude::*;
use wycl::wgpu31::wgpu::{BindingResource, TextureFormat, TextureUsages};
use wycl::wgpu31::{self, Layout, wgpu};
use wycl_runtime::internal::wgpu31::handles;

use crate::bare::buffer;
use crate::data::check_near;
use crate::report::Report;
use crate::timing::rate;

const WIDTH: u32 = 3840;
const HEIGHT: u32 = 2160;
const TEXELS: u32 = WIDTH * HEIGHT;
/// The rival's `GROUP_X`, `TILES_X` and `TILES_Y`.
const SHAPES: [[u32; 3]; 8] =
    [[8, 4, 2], [8, 8, 4], [16, 4, 4], [16, 8, 4], [16, 8, 8], [32, 2, 8], [32, 4, 8], [64, 2, 16]];
const LOG_LUMINANCE: &str = "log2(dot(x.rgb, vec3(0.2126, 0.7152, 0.0722)))";

type Recorder = Box<dyn Fn(&mut wgpu::ComputePass<'_>) -> wycl::Result<()>>;

struct Renderer<'a> {
    device: &'a wgpu::Device,
    their_queue: &'a wgpu::Queue,
    queue: Queue,
    module: wgpu::ShaderModule,
}

pub(crate) fn run(opened: &Queue, report: &Report) -> Result<()> {
    let (device, their_queue) = handles(opened);
    let module = device.create_shader_module(wgpu::include_wgsl!("../rivals/textures.wgsl"));
    let gpu = Renderer { device, their_queue, queue: wgpu31::adopt(device, their_queue)?, module };
    // Frames take turns, so that none stays in a cache.
    let (count, rounds) = if opened.device().kind() == DeviceKind::Cpu { (1, 1) } else { (8, 32) };
    let frames: Vec<_> = (0..count).map(|_| gpu.draw()).collect();
    let (mean, [nearest, farthest]) = on_host();

    for (name, is_depth, texel_bytes) in
        [("mean log-luminance of rgba16float", false, 8), ("min and max of depth32float", true, 4)]
    {
        let bytes = u64::from(TEXELS) * texel_bytes * count * rounds;
        let textures = || frames.iter().map(|frame| &frame[usize::from(is_depth)]);
        let time = |ways: Vec<(Recorder, Buffer<f32>)>, scale: f32| {
            let rate = rate(bytes, || gpu.run(&ways, rounds))?;
            for (_, result) in ways {
                let found = result.download().wait()?;
                check_near(found[0] * scale, if is_depth { nearest } else { mean })?;
                if is_depth {
                    check_near(found[1], farthest)?;
                }
            }
            anyhow::Ok(rate)
        };
        let ours = time(
            textures().map(|texture| gpu.planned(texture, is_depth)).collect::<Result<_>>()?,
            1.0,
        )?;
        let mut best = (0.0, SHAPES[0]);
        for shape in SHAPES {
            let ways = textures()
                .map(|texture| gpu.by_hand(texture, is_depth, shape))
                .collect::<Result<_>>()?;
            let rate = time(ways, if is_depth { 1.0 } else { 1.0 / TEXELS as f32 })?;
            best = if rate > best.0 { (rate, shape) } else { best };
        }
        report.line(name, ours, &[("by hand", best.0)], &format!("\tits shape {:?}", best.1));
    }
    Ok(())
}

/// The mean log-luminance, and the range of depths, of what `shade` draws.
fn on_host() -> (f64, [f64; 2]) {
    let (mut sum, mut range) = (0.0, [1.0f64, 0.0f64]);
    for n in 0..TEXELS {
        let seed = (n / WIDTH * 4096 + n % WIDTH).wrapping_mul(2_654_435_761);
        let bits = (seed ^ (seed >> 15)).wrapping_mul(2_246_822_519);
        let [red, green, blue] =
            [2, 12, 22].map(|shift| f64::from((bits >> shift & 1023) + 1) / 64.0);
        sum += (0.2126 * red + 0.7152 * green + 0.0722 * blue).log2();
        let depth = f64::from((bits >> 9) + 1000) / 16_777_216.0;
        range = [range[0].min(depth), range[1].max(depth)];
    }
    (sum / f64::from(TEXELS), range)
}

impl Renderer<'_> {
    fn planned(&self, texture: &wgpu::Texture, is_depth: bool) -> Result<(Recorder, Buffer<f32>)> {
        let (queue, result) = (&self.queue, self.queue.zeros::<f32>(2)?);
        let plan = if is_depth {
            let range =
                wgpu31::wrap::<(f32, f32)>(queue, wgpu31::buffer(&result)?.0, Layout::new(1))?;
            wgpu31::texture::<f32>(queue, texture)?.reduce((Min, Max)).prepare(range)?
        } else {
            let logs = wgpu31::texture::<[f32; 4]>(queue, texture)?.map::<f32>(LOG_LUMINANCE);
            logs.reduce(Mean).prepare(result.slice(..1)?)?
        };
        Ok((Box::new(move |pass| plan.record(pass)), result))
    }

    fn by_hand(
        &self,
        texture: &wgpu::Texture,
        is_depth: bool,
        [group_x, tiles_x, tiles_y]: [u32; 3],
    ) -> Result<(Recorder, Buffer<f32>)> {
        let device = self.device;
        let grid = [WIDTH.div_ceil(group_x * tiles_x), HEIGHT.div_ceil(256 / group_x * tiles_y)];
        let partials =
            buffer(device, 8 * u64::from(1 + grid[0] * grid[1]), wgpu::BufferUsages::STORAGE);
        let view = texture.create_view(&Default::default());
        let constants = &[
            ("GROUP_X", group_x),
            ("TILES_X", tiles_x),
            ("TILES_Y", tiles_y),
            ("IS_DEPTH", is_depth.into()),
        ]
        .map(|(name, value)| (name, f64::from(value)));
        let resources = [BindingResource::TextureView(&view), partials.as_entire_binding()];
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let dispatches = [("fold", &entries[..], grid), ("join", &entries[1..], [1, 1])].map(
            |(name, entries, grid)| {
                let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                    label: None,
                    layout: None,
                    module: &self.module,
                    entry_point: Some(name),
                    compilation_options: wgpu::PipelineCompilationOptions {
                        constants,
                        zero_initialize_workgroup_memory: false,
                    },
                    cache: None,
                });
                let layout = &pipeline.get_bind_group_layout(0);
                let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                    label: None,
                    layout,
                    entries,
                });
                (pipeline, group, grid)
            },
        );
        let record = move |pass: &mut wgpu::ComputePass<'_>| {
            for (pipeline, group, [x, y]) in &dispatches {
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, group, &[]);
                pass.dispatch_workgroups(*x, *y, 1);
            }
            Ok(())
        };
        Ok((Box::new(record), wgpu31::wrap(&self.queue, &partials, Layout::new(2))?))
    }

    fn run(&self, ways: &[(Recorder, Buffer<f32>)], rounds: u64) -> Result<()> {
        let mut encoder = self.device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        (0..rounds).flat_map(|_| ways).try_for_each(|(record, _)| record(&mut pass))?;
        drop(pass);
        self.their_queue.submit([encoder.finish()]);
        Ok(self.device.poll(wgpu::PollType::wait_indefinitely()).map(drop)?)
    }

    /// A frame's colour and depth.
    fn draw(&self) -> [wgpu::Texture; 2] {
        let (device, module) = (self.device, &self.module);
        let formats = [TextureFormat::Rgba16Float, TextureFormat::Depth32Float];
        let frame = formats.map(|format| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: None,
                size: wgpu::Extent3d { width: WIDTH, height: HEIGHT, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT,
                view_formats: &[],
                texture_binding_view_dimension: None,
            })
        });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: None,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(formats[0].into())],
            }),
            depth_stencil: Some(wgpu::DepthStencilState {
                format: formats[1],
                depth_write_enabled: Some(true),
                depth_compare: Some(wgpu::CompareFunction::Always),
                stencil: Default::default(),
                bias: Default::default(),
            }),
            primitive: Default::default(),
            multisample: Default::default(),
            multiview_mask: None,
            cache: None,
        });
        let [colour, depth] =
            frame.each_ref().map(|texture| texture.create_view(&Default::default()));
        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &colour,
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            depth_stencil_attachment: Some(wgpu::RenderPassDepthStencilAttachment {
                view: &depth,
                depth_ops: Some(Default::default()),
                stencil_ops: None,
            }),
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.draw(0..3, 0..1);
        drop(pass);
        self.their_queue.submit([encoder.finish()]);
        frame
    }
}
