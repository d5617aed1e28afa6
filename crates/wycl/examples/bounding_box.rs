//! The bounding box of interleaved vertices, every frame, inside a plain wgpu program.

use wycl::prelude::*;
use wycl::wgpu31::wgpu::util::DeviceExt;
use wycl::wgpu31::{self, Layout, wgpu};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // The program's own device, and its vertices: position, normal and texture coordinates.
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, their_queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let vertex = |n: i16| [n.into(), (n % 7).into(), (-n).into(), 0.0, 1.0, 0.0, 0.5, 0.5];
    let vertices = device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&(0..1000).map(vertex).collect::<Vec<[f32; 8]>>()),
        usage: wgpu::BufferUsages::VERTEX | wgpu::BufferUsages::STORAGE,
    });

    let queue = wgpu31::adopt(&device, &their_queue)?;
    let points = wgpu31::wrap::<[f32; 3]>(&queue, &vertices, Layout::new(1000).stride(32))?;
    let bounds = queue.zeros(1)?;
    let plan = points.reduce((Min, Max)).prepare(&bounds)?;

    for _frame in 0..3 {
        let mut encoder = device.create_command_encoder(&Default::default());
        plan.record(&mut encoder)?;
        their_queue.submit([encoder.finish()]);
    }

    let bounds = bounds.download().wait()?[0];
    println!("{bounds:?}");
    assert_eq!(bounds, ([0.0, 0.0, -999.0], [999.0, 6.0, 0.0]));
    Ok(())
}
