//! A program that has wgpu 30 already. `check.sh` builds it outside the checkout.

use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wycl::prelude::*;
use wycl::wgpu30::{self, Layout};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
struct Span {
    low: f32,
    high: f32,
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, their_queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let values = device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: [3.0f32, -1.0, 4.0, 9.0, 5.0].map(f32::to_le_bytes).as_flattened(),
        usage: wgpu::BufferUsages::STORAGE,
    });

    let queue = wgpu30::adopt(&device, &their_queue)?;
    let (x, result) = (wgpu30::wrap::<f32>(&queue, &values, Layout::new(5))?, queue.zeros(1)?);
    let span = Custom::<f32, Span>::new("span")
        .lift("Span(value, value)")
        .combine("Span(min(a.low, b.low), max(a.high, b.high))");
    let mut encoder = device.create_command_encoder(&Default::default());
    x.reduce(span).prepare(&result)?.record(&mut encoder)?;
    their_queue.submit([encoder.finish()]);
    assert_eq!(result.download().wait()?, [Span { low: -1.0, high: 9.0 }]);

    assert_eq!(Queue::new().wait()?.upload(&[1u32, 2])?.reduce(Sum).wait()?, 3);
    Ok(())
}
