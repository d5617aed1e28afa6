//! Particles that move and die. Each frame they are compacted, bounded and drawn indirectly, and their
//! number never leaves the device.

use wycl::prelude::*;
use wycl::wgpu31::wgpu::util::DeviceExt;
use wycl::wgpu31::{self, Layout, wgpu};

/// Each has a pixel of its own in a square picture.
const SIDE: u32 = 64;
const FRAMES: u32 = 5;

#[derive(Clone, Copy, Element)]
#[repr(C)]
struct Particle {
    position: [f32; 2],
    life: f32,
}

const DRAW: &str = "
    @vertex fn place(@location(0) position: vec2<f32>) -> @builtin(position) vec4<f32> {
        return vec4((position + 0.5) / 32.0 - 1.0, 0.0, 1.0);
    }
    @fragment fn shade() -> @location(0) vec4<f32> { return vec4(1.0); }";

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, their_queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let queue = wgpu31::adopt(&device, &their_queue)?;

    // The program's own buffers: its particles, and the arguments of a draw, which start with a count.
    let born =
        (0..SIDE * SIDE / 2).map(|n| [n % SIDE, n / SIDE, 1 + n % 9].map(|value| value as f32));
    let born: Vec<_> = born.collect();
    let shared = |contents: &[u8], usage| {
        let usage = usage | wgpu::BufferUsages::STORAGE;
        device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
            label: None,
            contents,
            usage,
        })
    };
    let vertices = shared(bytemuck::cast_slice(&born), wgpu::BufferUsages::VERTEX);
    let arguments =
        shared(bytemuck::cast_slice(&[born.len() as u32, 1, 0, 0]), wgpu::BufferUsages::INDIRECT);
    let particles = wgpu31::wrap::<Particle>(&queue, &vertices, Layout::new(born.len() as u64))?;
    let count = wgpu31::wrap::<u32>(&queue, &arguments, Layout::new(1))?;

    let (live, bounds) = (particles.first(&count)?, queue.zeros(1)?);
    let frame = queue.join(&[
        queue.prepare(|h| {
            h.read_write("p", &particles);
            let body =
                "var q = p_load(id.x); q.position.y += 1.0; q.life -= 1.0; p_store(id.x, q);";
            h.parallel_for([particles.len()], body).range_from(&count)
        })?,
        live.select(gpu!(|p: Particle| p.life > 0.0)).prepare(&live)?,
        live.map(gpu!(|p: Particle| p.position)).reduce((Min, Max)).prepare(&bounds)?,
    ])?;

    let (pipeline, picture) = renderer(&device);
    let target = picture.create_view(&Default::default());
    for _ in 0..FRAMES {
        let mut encoder = device.create_command_encoder(&Default::default());
        frame.record(&mut encoder)?;
        let attachment = wgpu::RenderPassColorAttachment {
            view: &target,
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        };
        let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(attachment)],
            ..Default::default()
        });
        pass.set_pipeline(&pipeline);
        pass.set_vertex_buffer(0, vertices.slice(..));
        pass.draw_indirect(&arguments, 0);
        drop(pass);
        their_queue.submit([encoder.finish()]);
    }

    // Only this check reads anything back.
    let lit = wgpu31::texture::<f32>(&queue, &picture)?.reduce(Sum).wait()?;
    let bounds = bounds.download().wait()?[0];
    println!("{lit} particles were drawn, within {bounds:?}");
    assert_eq!(lit as usize, born.iter().filter(|[.., life]| *life > FRAMES as f32).count());
    assert_eq!(bounds, ([0.0, 5.0], [63.0, 36.0]));
    Ok(())
}

fn renderer(device: &wgpu::Device) -> (wgpu::RenderPipeline, wgpu::Texture) {
    let format = wgpu::TextureFormat::R8Unorm;
    let module = &device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: None,
        source: wgpu::ShaderSource::Wgsl(DRAW.into()),
    });
    let layout = wgpu::VertexBufferLayout {
        array_stride: size_of::<Particle>() as u64,
        step_mode: wgpu::VertexStepMode::Vertex,
        attributes: &wgpu::vertex_attr_array![0 => Float32x2],
    };
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: None,
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[Some(layout)],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        primitive: wgpu::PrimitiveState {
            topology: wgpu::PrimitiveTopology::PointList,
            ..Default::default()
        },
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    });
    let picture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    (pipeline, picture)
}
