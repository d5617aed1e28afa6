//! Finds a frame's exposure from the histogram of its texture, inside the program's own encoder. The darkest and the
//! brightest tenth of the pixels are left out, so that a lamp in view does not darken the room.

use wycl::prelude::*;
use wycl::wgpu31::wgpu::util::DeviceExt;
use wycl::wgpu31::{self, wgpu};
use wycl::{Bins, WeightedMean};

const SIDE: u32 = 256;
const BINS: u64 = 256;

#[wycl::device]
fn log_luminance([red, green, blue, _]: [f32; 4]) -> f32 {
    (0.2126 * red + 0.7152 * green + 0.0722 * blue).max(1e-9).log2().clamp(-8.0, 8.0)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, their_queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let queue = wgpu31::adopt(&device, &their_queue)?;

    // A room at about a quarter of white, with a lamp in one pixel of twenty.
    let texels: Vec<_> =
        (0..SIDE * SIDE).map(|n| [if n % 20 == 0 { 200.0f32 } else { 0.255 }; 4]).collect();
    let descriptor = wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: SIDE, height: SIDE, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba32Float,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
        texture_binding_view_dimension: None,
    };
    let frame = device.create_texture_with_data(
        &their_queue,
        &descriptor,
        Default::default(),
        bytemuck::cast_slice(&texels),
    );

    let (counts, running, stops) =
        (queue.zeros::<u32>(BINS)?, queue.zeros::<u32>(BINS)?, queue.zeros::<f32>(1)?);
    let luminance =
        wgpu31::texture(&queue, &frame)?.map(gpu!(|texel: [f32; 4]| log_luminance(texel)));
    // A bin's middle, and how many of its pixels lie between the two tenths.
    let pixels = (SIDE * SIDE) as f32;
    let middle = counts.zip(&running).map(gpu!(|(own, up_to): (u32, u32), bin: u64| {
        let trimmed = |count: u32| (count as f32).max(0.1 * pixels).min(0.9 * pixels);
        ((bin as f32 + 0.5) / 16.0 - 8.0, trimmed(up_to) - trimmed(up_to - own))
    }));
    let exposure = queue.join(&[
        luminance.histogram(Bins::even(BINS, -8.0..=8.0)).counts().prepare(&counts)?,
        counts.scan(WrappingSum).prepare(&running)?,
        middle.reduce(WeightedMean).prepare(&stops)?,
    ])?;

    // A tone-mapping pass in the same encoder would read `stops`.
    let mut encoder = device.create_command_encoder(&Default::default());
    exposure.record(&mut encoder)?;
    their_queue.submit([encoder.finish()]);

    let stops = stops.download().wait()?[0];
    assert!((stops - 0.255f32.log2()).abs() < 1.0 / 32.0);
    println!("the room lies {stops:.2} stops from white");
    Ok(())
}
