//! A program that uses what the second release added to the API.

use wycl::prelude::*;
use wycl::wgpu30::{self, Layout, wgpu};
use wycl::{Download, Error, Result};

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

    let refusal = wycl::wgpu31::buffer(&x);
    assert!(matches!(refusal, Err(Error::WrongVersion { adopted: 30u32, given: 31u32, .. })));
    wgpu30::notify_device_lost(&queue, "unplugged");
    assert!(matches!(x.fill(0), Err(Error::DeviceLost { .. })));
    Ok(())
}
