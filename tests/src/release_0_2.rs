//! A program that uses what the second release added to the API.

use wycl::prelude::*;
use wycl::wgpu30::{self, Layout, wgpu};
use wycl::{Download, Error, Plan, Result};

#[test]
fn batches_and_downloads() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, mut values) = (queue.zeros::<f32>(3)?, [0.0; 3]);
    let answer: u8 = queue.batch(|| x.fill(2.0).map(|_| 42))?;
    let download: Download<'_> = x.download_into(&mut values);
    download.wait()?;
    assert_eq!((answer, values), (42, [2.0; 3]));

    x.fill(3.0)?;
    pollster::block_on(x.download_into(&mut values))?;
    assert_eq!(values, [3.0; 3]);
    Ok(())
}

#[test]
fn maps_and_plans_that_change() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, y, total) = (queue.zeros::<u32>(2)?, queue.zeros::<u32>(2)?, queue.zeros::<u64>(1)?);
    let scaled: Expression<u32> = y.map::<u32>("x * scale").constant("scale", 1u32);
    let sum = wycl::Source::map::<u32>(&scaled, "x + 1u").reduce(Sum).prepare(&total)?;
    let mut plan: Plan = queue.join([&x.prepare_fill(3)?, &y.prepare_copy_from(&x)?, &sum])?;
    plan.set_constant("scale", 10u32)?;
    plan.run()?;
    assert_eq!(total.download().wait()?, [62]);
    let refusal = plan.set_constant("scale", 1.0f32);
    assert!(
        matches!(refusal, Err(Error::InvalidConstant { name, cause: _, .. }) if name == "scale")
    );
    Ok(())
}

#[test]
fn inside_a_program_on_wgpu_30() -> Result<()> {
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default())).unwrap();
    let (device, their_queue) =
        pollster::block_on(adapter.request_device(&Default::default())).unwrap();
    let queue: Queue = wgpu30::adopt(&device, &their_queue)?;
    let (x, total) = (queue.upload(&[1u32, 20, 300, 4000])?, queue.zeros::<u64>(1)?);
    let (theirs, offset): (&wgpu::Buffer, u64) = wgpu30::buffer(&x)?;
    let odd = wgpu30::wrap::<u32>(&queue, theirs, Layout::new(2).offset(offset + 4).stride(8))?;
    let mut encoder = device.create_command_encoder(&Default::default());
    odd.reduce(Sum).prepare(&total)?.record(&mut encoder)?;
    their_queue.submit([encoder.finish()]);
    assert_eq!(total.download().wait()?, [4020]);

    let image = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: wgpu::Extent3d { width: 6, height: 4, depth_or_array_layers: 1 },
        mip_level_count: 2,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    });
    let level: View<[f32; 4]> = wgpu30::texture_level(&queue, &image, 1u32, 0u32)?;
    let count_dark = level.map::<bool>("x.r < 0.5").reduce(Sum).prepare(&total)?;
    let mut encoder = device.create_command_encoder(&Default::default());
    count_dark.record(&mut encoder.begin_compute_pass(&Default::default()))?;
    their_queue.submit([encoder.finish()]);
    assert_eq!(total.download().wait()?, [6]);
    let refusal = wgpu30::texture::<u32>(&queue, &image);
    assert!(matches!(refusal, Err(Error::InvalidTexture { cause: _, .. })));

    let refusal = wycl::wgpu31::buffer(&x);
    assert!(matches!(refusal, Err(Error::WrongVersion { adopted: 30u32, given: 31u32, .. })));
    wgpu30::notify_device_lost(&queue, "unplugged");
    assert!(matches!(x.fill(0), Err(Error::DeviceLost { .. })));
    Ok(())
}
