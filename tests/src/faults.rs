//! Running out of memory, and what a queue leaves behind. A lost device is in the conformance suite.

use wycl::prelude::*;
use wycl::wgpu31::{self, wgpu};
use wycl::{Error, Result};
use wycl_runtime::internal::wgpu31::handles;
use wycl_runtime::internal::{Api, as_if_on};

use crate::queue_without_gpu;

#[test]
fn a_device_without_compute_is_refused() {
    let required_limits = wgpu::Limits::downlevel_webgl2_defaults();
    let (device, queue) =
        wgpu::Device::noop(&wgpu::DeviceDescriptor { required_limits, ..Default::default() });
    assert!(matches!(wgpu31::adopt(&device, &queue), Err(Error::LimitExceeded { .. })));
}

/// A queue whose log has room for 94 notes of recorded plans, and a plan that makes two.
fn plan_beside_a_small_log() -> Result<(Queue, wycl::Plan)> {
    let queue = queue_without_gpu(wgpu::Limits { max_buffer_size: 4096, ..Default::default() });
    let (x, sums) = (queue.zeros::<f32>(9)?, queue.zeros(2)?);
    Ok((queue, x.reduce(Sum).segments_from_host(&[0, 4, 9]).prepare(sums)?))
}

#[test]
fn a_plan_can_be_recorded_for_ever_without_a_read() -> Result<()> {
    let (queue, plan) = plan_beside_a_small_log()?;
    let ((device, their_queue), before) = (handles(&queue), queue.usage().objects_created);
    for frame in 0..9000 {
        let mut encoder = device.create_command_encoder(&Default::default());
        plan.record(&mut encoder)?;
        if frame % 3 > 0 {
            their_queue.submit([encoder.finish()]);
        }
    }
    assert!(queue.usage().objects_created - before < 20, "frames leave something behind");
    Ok(())
}

#[test]
fn too_many_recorded_plans_are_refused_until_they_are_gone() -> Result<()> {
    let (queue, plan) = plan_beside_a_small_log()?;
    for _ in 0..3 {
        let mut encoder = handles(&queue).0.create_command_encoder(&Default::default());
        (0..47).try_for_each(|_| plan.record(&mut encoder))?;
        assert!(matches!(plan.record(&mut encoder), Err(Error::LimitExceeded { limit: 94, .. })));
    }
    assert!(matches!(queue.run([&plan; 95]), Err(Error::LimitExceeded { limit: 94, .. })));
    Ok(())
}

/// The test runs itself again, as the program that exits.
#[test]
fn a_program_may_exit_with_work_in_flight() -> Result<()> {
    const IS_CHILD: &str = "WYCL_TEST_EXITS";
    if let Ok(round) = std::env::var(IS_CHILD) {
        let queue = Queue::new().wait()?;
        let x = queue.zeros::<f32>(1 << 20)?;
        // A shader that no cache has, so that the driver must compile too.
        let body =
            format!("x + {round}.{:?}", std::time::UNIX_EPOCH.elapsed().unwrap().subsec_micros());
        (0..30).try_for_each(|_| x.map::<f32>(&body).reduce(Sum).to_device().map(drop))?;
        std::process::exit(7);
    }
    for round in 0..8 {
        let mut child = std::process::Command::new(std::env::current_exe().unwrap());
        child.args(["--exact", "faults::a_program_may_exit_with_work_in_flight"]);
        assert_eq!(child.env(IS_CHILD, round.to_string()).output().unwrap().status.code(), Some(7));
    }
    Ok(())
}

#[test]
fn objects_of_another_wgpu_are_refused() -> Result<()> {
    let queue = queue_without_gpu(Default::default());
    let refusal = wycl::wgpu30::buffer(&queue.zeros::<f32>(1)?).err();
    assert_eq!(refusal, Some(Error::WrongVersion { adopted: 31, given: 30 }));
    Ok(())
}

#[test]
fn a_call_that_fails_leaves_its_output_as_it_was() -> Result<()> {
    let opened = Queue::new().wait()?;
    let queue = wgpu31::adopt(handles(&opened).0, handles(&opened).1)?;
    let (x, gone, output) = (queue.upload(&[1u32; 9])?, queue.zeros(1)?, queue.upload(&[7u32])?);
    output.copy_from(&gone)?;
    let plan = gone.reduce(Max).prepare(&output)?;
    wgpu31::buffer(&gone)?.0.destroy();

    output.fill(7)?;
    assert!(matches!(plan.run(), Err(Error::Backend { .. })));
    assert!(matches!(output.copy_from(&gone), Err(Error::Backend { .. })));
    assert_eq!(output.download().wait()?, [7]);

    x.reduce(WrappingSum).segments(&queue.upload(&[0u32, 99])?).write_to(&output)?;
    assert!(plan.run().is_err());
    assert!(matches!(output.download().wait(), Err(Error::InvalidOffsets { .. })));
    Ok(())
}

#[test]
fn a_write_that_nobody_waits_for_does_not_keep_the_device() -> Result<()> {
    let (device, their_queue) = wgpu::Device::noop(&Default::default());
    let witness = std::sync::Arc::new(());
    let held = witness.clone();
    device.on_uncaptured_error(std::sync::Arc::new(move |_| drop(held.clone())));
    wgpu31::adopt(&device, &their_queue)?.upload(&[1u32; 100])?;
    drop((device, their_queue));
    assert_eq!(std::sync::Arc::strong_count(&witness), 1);
    Ok(())
}

#[test]
fn on_metal_recording_stops_short_of_losing_the_device() -> Result<()> {
    let queue = as_if_on(&queue_without_gpu(Default::default()), Api::Metal);
    let (device, their_queue) = handles(&queue);
    let plan = queue.zeros::<f32>(9)?.reduce(Sum).prepare(&queue.zeros(1)?)?;
    let record = |times| {
        let mut encoder = device.create_command_encoder(&Default::default());
        (0..times).try_for_each(|_| plan.record(&mut encoder)).map(|()| encoder)
    };
    let waiting = record(1900)?;
    assert!(matches!(record(21), Err(Error::LimitExceeded { requested: 1921, limit: 1920, .. })));
    // Neither a dropped encoder counts, nor a submitted one.
    their_queue.submit([waiting.finish(), record(20)?.finish()]);
    record(1920).map(drop)
}

#[test]
fn on_metal_kept_events_give_up_their_query_sets() -> Result<()> {
    let required_features = wgpu::Features::TIMESTAMP_QUERY;
    let (device, queue) =
        wgpu::Device::noop(&wgpu::DeviceDescriptor { required_features, ..Default::default() });
    let queue = as_if_on(&wgpu31::adopt(&device, &queue)?, Api::Metal);
    let plan = queue.zeros::<f32>(9)?.reduce(Sum).prepare(&queue.zeros(1)?)?;
    queue.set_profiling(true);
    let events = (0..40).map(|_| plan.run()).collect::<Result<Vec<_>>>()?;
    // Reading a query set takes a buffer, and only the last 16 are left to be read.
    let before = queue.usage().objects_created;
    for event in events {
        assert!(event.gpu_time().wait()?.is_some());
    }
    assert_eq!(queue.usage().objects_created - before, 16);
    Ok(())
}

#[test]
fn on_metal_uniforms_take_buffer_slots_too() -> Result<()> {
    let queue = queue_without_gpu(wgpu::Limits {
        max_storage_buffers_per_shader_stage: 29,
        max_buffers_and_acceleration_structures_per_shader_stage: 29,
        ..Default::default()
    });
    let x = queue.zeros::<f32>(1)?;
    let with_accessors = |count| {
        queue.submit(|h| {
            (0..count).for_each(|n| h.read(&format!("x{n}"), &x));
            h.single_task("")
        })
    };
    assert!(matches!(
        with_accessors(28),
        Err(Error::LimitExceeded { requested: 28, limit: 27, .. })
    ));
    with_accessors(27)?.wait()
}

/// Tests that need a process of their own, and a software adapter whose memory is the process's.
#[cfg(feature = "debian")]
mod alone {
    use super::*;

    /// Runs the test called `name` again by itself, and is true only in that run.
    fn is_alone(name: &str) -> bool {
        if std::env::var_os("WYCL_TEST_ALONE").is_some() {
            return true;
        }
        let mut test = std::process::Command::new(std::env::current_exe().unwrap());
        test.args(["--exact", &format!("faults::alone::{name}")]).env("WYCL_TEST_ALONE", "1");
        let report =
            crate::succeed(test.env("WGPU_BACKEND", "vulkan").env("WGPU_ADAPTER_NAME", "llvmpipe"));
        assert!(report.contains("1 passed"), "{report}");
        false
    }

    /// Lets this process take only `bytes` more of address space.
    fn cap_memory(bytes: u64) {
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let size = status.lines().find_map(|line| line.strip_prefix("VmSize:")).unwrap();
        let used = size.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10;
        let arguments =
            [format!("--pid={}", std::process::id()), format!("--as={}:", used + bytes)];
        crate::succeed(std::process::Command::new("prlimit").args(arguments));
    }

    fn exhaust(queue: &Queue) -> Vec<Buffer<u8>> {
        let mut hoard = Vec::new();
        loop {
            match queue.zeros(300 << 20) {
                Ok(buffer) => hoard.push(buffer),
                Err(error) => break assert_eq!(error, Error::OutOfMemory),
            }
            assert!(hoard.len() < 20, "the cap has no effect");
        }
        hoard
    }

    #[test]
    fn the_queue_outlives_its_memory() -> Result<()> {
        if !is_alone("the_queue_outlives_its_memory") {
            return Ok(());
        }
        let owner = Queue::new().wait()?;
        let queues = [wgpu31::adopt(handles(&owner).0, handles(&owner).1)?, owner];
        let values: Vec<u32> = (0..5000).collect();
        let inputs = [queues[0].upload(&values)?, queues[1].upload(&values)?];
        inputs.iter().try_for_each(|x| x.reduce(Sum).wait().map(drop))?;
        cap_memory(1500 << 20);

        for (queue, x) in queues.iter().zip(inputs) {
            let earlier = x.reduce(Sum).to_host();
            let hoard = exhaust(queue);
            assert!(hoard.len() >= 2, "dropped buffers were not freed");
            assert_eq!(hoard[0].download().wait(), Err(Error::OutOfMemory));
            let too_wide = View::from(&x).broadcast([20_000, 5000])?.reduce(Sum).axes([]);
            assert_eq!(too_wide.to_device().err(), Some(Error::OutOfMemory));
            assert_eq!((earlier.wait()?, x.reduce(Sum).wait()?), (12_497_500, 12_497_500));
        }
        for _ in 0..20 {
            queues[0].zeros::<u8>(300 << 20)?;
        }
        Ok(())
    }

    #[test]
    fn an_upload_without_staging_memory_spares_the_device() -> Result<()> {
        if !is_alone("an_upload_without_staging_memory_spares_the_device") {
            return Ok(());
        }
        let queue = Queue::new().wait()?;
        let (x, values) = (queue.zeros::<u32>(4 << 20)?, vec![3; 4 << 20]);
        x.fill(2)?;
        assert_eq!(x.reduce(Sum).wait()?, 8 << 20);
        cap_memory(8 << 20);
        // Takes what is left of the blocks that wgpu holds already.
        let hoard: Vec<_> =
            std::iter::from_fn(|| queue.zeros::<u32>(1 << 20).ok()).take(500).collect();
        assert_eq!(x.write(&values).err(), Some(Error::OutOfMemory));
        assert_eq!(x.reduce(Sum).wait()?, 8 << 20);

        drop(hoard);
        cap_memory(1 << 30);
        x.write(&values)?;
        assert_eq!(x.reduce(Sum).wait()?, 12 << 20);
        Ok(())
    }

    #[test]
    fn the_last_queue_takes_its_thread_along() -> Result<()> {
        if !is_alone("the_last_queue_takes_its_thread_along") {
            return Ok(());
        }
        let pollers = || {
            let threads = std::fs::read_dir("/proc/self/task").unwrap();
            let names =
                threads.flat_map(|thread| std::fs::read_to_string(thread?.path().join("comm")));
            names.filter(|name| name.trim() == "wycl-poll").count()
        };
        let x = Queue::new().wait()?.upload(&[1u32, 2])?;
        // A kernel's first run has ended when its call returns, on this adapter.
        let long = || Ok::<_, Error>(x.view([2])?.broadcast([1 << 22, 2])?.reduce(Sum));
        assert_eq!((long()?.wait()?, pollers()), (3 << 22, 0));
        assert_eq!((pollster::block_on(long()?.to_host())?, pollers()), (3 << 22, 1));
        drop(x);
        // A joined thread stays listed for a moment.
        let is_gone = |_| {
            std::thread::sleep(std::time::Duration::from_millis(10));
            pollers() == 0
        };
        assert!((0..1000).any(is_gone));
        Ok(())
    }
}

#[test]
fn a_stream_takes_no_memory_on_the_word_of_its_shape() {
    let queue = queue_without_gpu(Default::default());
    let sums = Stream::from_slice(&queue, &[1.0f32; 4])
        .with_shape([1 << 50, 4])
        .reduce(Sum)
        .axes([1])
        .wait();
    assert!(matches!(sums, Err(Error::Read { elements_read: 4, .. })), "{sums:?}");
}

#[test]
fn a_huge_text_of_wgsl_is_refused() -> Result<()> {
    let x = queue_without_gpu(Default::default()).zeros::<f32>(4)?;
    let sum = x.reduce(Custom::binary("a + b").functions(&" ".repeat(5 << 20))).to_device();
    assert!(matches!(sum, Err(Error::LimitExceeded { limit: 0x40_0000, .. })), "{sum:?}");
    Ok(())
}
