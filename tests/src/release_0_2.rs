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
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // Dropping an instance with GL would close the display that other tests use through wgpu 31.
    descriptor.backends.remove(wgpu::Backends::GL);
    let instance = wgpu::Instance::new(descriptor);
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

#[test]
fn sources_that_compose() -> Result<()> {
    use wycl::{
        Array, AsU32, Components, Correlation, CountNonZero, Covariance, OperatorSpec, Place,
        Scalar, Source, WeightedMean, WithU32,
    };

    fn store<T: Element>(source: impl Source<T>, place: impl Place<T>) -> Result<wycl::Event> {
        source.map::<T>("x").write_to(place)
    }
    struct Last;
    impl<T: Components> Operator<T> for Last {
        type Output = T::Each<T::Scalar>;

        fn describe(&self) -> Result<OperatorSpec> {
            T::describe_each(&Custom::<T::Scalar>::binary("b"))
        }

        fn check_init(&self, _: &Self::Output) -> Result<()> {
            Err(Error::OutOfMemory)
        }
    }

    impl WithInit for Last {}

    let queue = Queue::new().wait()?;
    assert_eq!(queue.upload(&[1u8])?.reduce(Last.init(0)).wait(), Err(Error::OutOfMemory));
    let (numbers, x) = (Expression::<f32>::iota(&queue, [6]), queue.zeros::<f32>(6)?);
    store(&numbers, &x)?;
    let pairs: Buffer<[f32; 2]> = x.as_arrays::<2>()?;
    assert_eq!(pairs.reduce((Last, Sum)).wait()?, ([4.0, 5.0], [6.0, 9.0]));
    let places = pairs.as_flattened()?.view([2, 3])?.map::<u32>("at.x").coordinates("at");
    let stored: Array<u32> = places.to_device()?.download().wait()?;
    assert_eq!([places.wait()?, places.to_host().wait()?], [stored.clone(), stored]);
    numbers.prepare(&x)?.run()?;
    assert_eq!(pollster::block_on(numbers.clone().into_future())?.as_slice()[5], 5.0);

    let count: AsU32<CountNonZero> = WithU32::as_u32(CountNonZero);
    assert_eq!(x.reduce(count).mask(x.map("x < 3.0")).wait()?, 2u32);
    assert_eq!(
        x.reduce(ArgMax.index_only().as_u32()).axes([0]).mask(x.map("x < 3.0")).wait()?.as_slice(),
        [2u32]
    );
    let all = (Covariance, Covariance::default().ddof(0), Correlation, WeightedMean);
    let found: (<f32 as Scalar>::RealWith<u8>, f32, f32, f32) =
        x.zip(&numbers).reduce(all).wait()?;
    assert!((found.0 - 3.5).abs() < 1e-5 && found.1 < found.0 && found.2 > 0.999 && found.3 > 3.6);
    let refusal = x.zip(&pairs).wait();
    assert!(matches!(refusal, Err(Error::InvalidShape { input: _, expected: _, found: _, .. })));

    let squares = Expression::<f64>::iota(&queue, [4]).map::<f64>("x * x").native_f64();
    let total = squares.reduce(Custom::binary("a + b").native_f64()).wait();
    assert_eq!(total, if queue.capabilities().f64 { Ok(14.0) } else { Err(Error::F64Unsupported) });
    Ok(())
}

#[test]
fn the_rest_of_sycl() -> Result<()> {
    fn counter<T: wycl::Atomic>(h: &mut wycl::Handler, buffer: &Buffer<T>) {
        h.atomic("counter", buffer);
        h.local_atomic::<T>("own", 1);
    }

    let queue = Queue::new().wait()?;
    let (count, x, y) = (queue.zeros::<u32>(1)?, queue.upload(&[1u32; 4])?, queue.zeros::<u32>(4)?);
    let (ones, out, range) =
        (x.view([2, 2])?, queue.zeros::<u32>(4)?.view([4])?, queue.upload(&[4u32])?);
    let plan = queue.prepare(|h| {
        counter(h, &count);
        h.read("x", &x);
        h.write("y", &y);
        h.read_view("ones", &ones);
        h.read_write_view("out", &out);
        h.native_f64();
        h.inclusive_scan_over_group::<u32>("through", WrappingSum);
        h.exclusive_scan_over_group::<u32>("before", WrappingSum);
        h.joint_inclusive_scan::<u32>("scan", "x", "y", WrappingSum);
        h.joint_exclusive_scan::<u32>("offsets", "y", "y", WrappingSum);
        h.any_of_group("some");
        h.all_of_group("every");
        h.none_of_group("none");
        h.joint_any_of("has_one", "x", "x == 1u");
        h.joint_all_of("are_ones", "x", "x == 1u");
        h.joint_none_of("has_no_two", "x", "x == 2u");
        let body = "scan(0u, 4u, 0u);
            offsets(0u, 4u, 0u);
            let votes = some(true) & every(true) & none(false) & has_one(0u, 4u) & are_ones(0u, 4u) & has_no_two(0u, 4u);
            counter_fetch_add(0u, u32(votes));
            out_store(id.x, 10u * through(ones_load(0u, 1u)) + before(ones_shape(0u)));";
        h.parallel_for_nd_range([4], [4], body).range_from(&range)
    })?;
    plan.run()?;
    assert_eq!((count.download().wait()?, y.download().wait()?), (vec![4], vec![0, 1, 3, 6]));
    assert_eq!(out.download().wait()?.as_slice(), [10, 22, 34, 46]);
    range.fill(5)?;
    assert!(matches!(plan.run()?.wait(), Err(Error::LengthPastCapacity)));

    y.fill(0)?;
    let outcome = queue.submit(|h| {
        h.write("y", &y);
        h.sub_groups();
        h.reduce_over_sub_group::<u32>("total", WrappingSum);
        h.inclusive_scan_over_sub_group::<u32>("through", WrappingSum);
        h.exclusive_scan_over_sub_group::<u32>("before", WrappingSum);
        h.select_from_sub_group::<u32>("take");
        let body = "y[id.x] = total(1u) + through(1u) + before(1u) + take(sub_group_local_id, 3u)
            + sub_group_id + sub_group_range + sub_group_local_range;";
        h.parallel_for_nd_range([4], [4], body)
    });
    if queue.capabilities().sub_groups {
        assert_eq!(outcome.and_then(|_| y.download().wait())?, [13, 15, 17, 19]);
    } else {
        assert!(matches!(outcome, Err(Error::SubGroupsUnsupported)));
    }
    Ok(())
}
