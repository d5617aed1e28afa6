//! Life inside someone else's wgpu program, and faults of the device.

use wycl::Error;
use wycl::prelude::*;

use super::handles;
use super::version::wgpu::util::{BufferInitDescriptor, DeviceExt};
use super::version::{self, Layout, wgpu};
use crate::cases::iota;
use crate::harness::{Bench, Checked};

cases!(interleaved_vertices_every_frame, bad_wrappings, a_destroyed_device_ends_every_wait);

async fn interleaved_vertices_every_frame(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.cramped);
    let queue = version::adopt(device, their_queue)?;
    let mut floats = iota(1001 * 5, |n| (n % 977) as f32);
    let usage = wgpu::BufferUsages::STORAGE;
    let vertices = device.create_buffer_init(&BufferInitDescriptor {
        label: None,
        contents: bytemuck::cast_slice(&floats),
        usage,
    });
    let points =
        version::wrap::<[f32; 3]>(&queue, &vertices, Layout::new(1001).offset(8).stride(20))?;
    let highest = queue.zeros(1)?;
    let plan = points.reduce(Custom::binary("max(a, b)").commutative()).prepare(&highest)?;

    for (frame, point) in
        [[2000.0, 3000.0, 4000.0], [5000.0, 6000.0, 7000.0]].into_iter().enumerate()
    {
        points.slice(1000 - frame as u64..1001 - frame as u64)?.write(&[point])?;
        floats[(1000 - frame) * 5 + 2..][..3].copy_from_slice(&point);
        let (mut encoder, before) =
            (device.create_command_encoder(&Default::default()), queue.usage());
        plan.record(&mut encoder)?;
        ensure_eq!(queue.usage(), before);
        their_queue.submit([encoder.finish()]);
        ensure_eq!(highest.download().await?, [point]);
    }
    let whole = version::wrap::<f32>(&queue, &vertices, Layout::new(5005))?;
    ensure!(whole.download().await? == floats, "a write touched other attributes");
    ensure_eq!(whole.reduce(Max).await?, 7000.0);
    let part = whole.slice(3..)?;
    ensure_eq!(version::buffer(&part)?, (&vertices, 12));
    Ok(())
}

async fn bad_wrappings(bench: &Bench) -> Checked {
    let (device, their_queue) = handles(&bench.native);
    let queue = version::adopt(device, their_queue)?;
    let buffer = |usage| {
        device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 64,
            usage,
            mapped_at_creation: false,
        })
    };
    let wrap = |usage, layout| version::wrap::<f32>(&queue, &buffer(usage), layout);
    ensure_error!(version::buffer(&bench.native.zeros::<f32>(1)?), Error::NotAdopted);
    ensure_error!(wrap(wgpu::BufferUsages::VERTEX, Layout::new(1)), Error::InvalidBuffer { cause } if cause.contains("STORAGE"));
    let layouts = [
        Layout::new(17),
        Layout::new(u64::MAX),
        Layout::new(2).stride(64),
        Layout::new(2).stride(0),
        Layout::new(1).offset(2),
    ];
    for layout in layouts {
        ensure_error!(wrap(wgpu::BufferUsages::STORAGE, layout), Error::InvalidBuffer { .. });
    }
    Ok(())
}

async fn a_destroyed_device_ends_every_wait(bench: &Bench) -> Checked {
    for is_adopted in [false, true] {
        let owner = Queue::on(bench.native.device()).await?;
        let (device, their_queue) = handles(&owner);
        let queue = if is_adopted { version::adopt(device, their_queue)? } else { owner.clone() };
        let x = queue.upload(&[1u32; 1024])?;
        let (event, pending) = (x.fill(1)?, x.reduce(Sum).to_host());
        device.destroy();
        // Nothing of this call is cached, and wgpu has not yet told of the loss.
        let fresh = async { queue.upload(&[1.0f32; 77])?.reduce(Max).await };
        ensure_error!(fresh.await, Error::DeviceLost { .. });
        ensure_error!(x.reduce(Sum).await, Error::DeviceLost { .. });
        ensure_error!(x.download().await, Error::DeviceLost { .. });
        ensure_error!(event.await, Error::DeviceLost { .. });
        ensure_error!(pending.await, Error::DeviceLost { .. });
    }
    Ok(())
}
