//! A program written against release 0.1, which uses all of its API. Every later release must
//! pass it unedited.

// Later compilers and releases may find fault with it, and it cannot answer.
#![allow(warnings, clippy::all)]

use std::fmt::Debug;
use std::process::Command;
use std::time::Duration;

use wycl::prelude::*;
use wycl::wgpu31::{self, Layout, wgpu};
use wycl::{
    Array, ArrayReduction, ArrayStreamReduction, Capabilities, Device, DeviceKind, Encoder, Error,
    Event, Extremum, Float, Handler, Index, IndexOnly, Init, Integer, Launch, MAX_RANK, Offset,
    OperatorSpec, Order, Partial, Pending, Plan, Reduction, Result, Scalar, SkipNan,
    SourceLocation, StreamPending, StreamReduction, Usage, bf16, f16, unravel_index,
};

#[derive(Clone, Copy, Debug, PartialEq, Element)]
#[wycl(crate = wycl)]
struct Span {
    low: f32,
    high: f32,
}

fn shareable<T: Clone + Debug + Send + Sync + 'static>(value: T) -> T {
    value.clone()
}

#[test]
fn devices_and_queues() -> Result<()> {
    let device = shareable(Device::by_default().wait()?);
    assert!(!Device::all().wait()?.is_empty());
    assert_eq!(Device::by_name(&device.to_string()).wait()?.name(), device.name());
    assert!(Device::by_score(|_| Some(0)).wait().is_ok());
    assert!(device.to_string().contains(device.backend()));
    let _: String = device.driver();
    let kinds =
        [DeviceKind::DiscreteGpu, DeviceKind::IntegratedGpu, DeviceKind::Cpu, DeviceKind::Other];
    assert!(kinds.contains(&device.kind()));
    assert_eq!(Queue::on(&device).wait()?.capabilities(), device.capabilities());

    let mut wanted = Capabilities::portable();
    (wanted.max_buffer_bytes, wanted.max_binding_bytes) = (1u64 << 20, 1u64 << 16);
    (wanted.max_storage_buffers, wanted.max_group_size, wanted.max_groups) = (8u32, 64u32, 100u32);
    (wanted.max_local_memory_bytes, wanted.f64, wanted.timestamps) = (8192u32, false, false);
    let queue = shareable(Queue::with_capabilities(&device, &wanted).wait()?);
    assert_eq!((queue.capabilities(), queue.device().name()), (&wanted, device.name()));
    queue.set_profiling(true);
    let event: Event = shareable(queue.zeros::<u8>(3)?.fill(1)?);
    event.wait()?;
    assert_eq!(event.gpu_time().wait()?, None::<Duration>);
    pollster::block_on(event.into_future())?;
    let Usage { pipelines_compiled, objects_created, pooled_bytes, .. } = queue.usage();
    assert!(pipelines_compiled <= objects_created && pooled_bytes < u64::MAX);
    Ok(())
}

#[test]
fn buffers_and_views() -> Result<()> {
    let queue = Queue::new().wait()?;
    let x: Buffer<i32> = shareable(queue.zeros(6)?);
    x.write(&[0, 1, 2, 0, 0, 0])?;
    x.slice(3..)?.copy_from(&x.queue().upload(&[3, 4, 5])?)?;
    assert_eq!((x.len(), x.is_empty()), (6, false));
    let pending: Pending<Vec<i32>> = x.download();
    assert_eq!(pollster::block_on(pending)?, [0, 1, 2, 3, 4, 5]);

    let values = |view: View<i32>| view.download().wait().map(Array::into_vec);
    let matrix = shareable(x.view([2, 3])?);
    assert_eq!(values(matrix.transpose())?, [0, 3, 1, 4, 2, 5]);
    assert_eq!(values(matrix.permute([1, 0])?)?, values(x.view_in([3, 2], Order::ColumnMajor)?)?);
    assert_eq!(values(matrix.reverse(0)?.slice(1, 1..2)?)?, [4, 1]);
    assert_eq!(values(matrix.reshape([6])?.slice_by(-1, .., 4)?)?, [0, 4]);
    assert_eq!(values(x.view_strided(5, [2], [-2])?.broadcast([2, 2])?)?, [5, 3, 5, 3]);
    assert_eq!(values(View::from(&matrix))?, values(View::from(matrix.as_buffer()?))?);
    assert_eq!((matrix.shape(), Order::default()), (&[2, 3][..], Order::RowMajor));
    assert_eq!((unravel_index(4, [2, 3])?, MAX_RANK >= 8), (vec![1, 1], true));

    let array = matrix.download().wait()?;
    assert_eq!(
        (array.shape(), array.get([1, 0]), array.as_slice().len()),
        (&[2, 3][..], Some(&3), 6)
    );
    let array = ndarray::ArrayD::from(array);
    assert_eq!(values(matrix.queue().upload_ndarray(array.t())?)?, [0, 3, 1, 4, 2, 5]);
    assert_eq!(Stream::from_ndarray(&queue, array.view()).reduce(Sum).wait()?, 15i64);

    let mixed = [(true, f16::ONE, bf16::ONE, [1u8, 2, 3], -1i64, Span { low: 1.0, high: 2.0 })];
    assert_eq!(queue.upload(&mixed)?.download().wait()?, mixed);
    Ok(())
}

#[test]
fn built_in_operators() -> Result<()> {
    fn types<T: Scalar>(_: T::Sum, _: T::Mean, _: T::Real, _: T::Bits) -> &'static str {
        T::NAME
    }
    fn words<T: Integer>(x: &Buffer<T>) -> Result<(T, T, T, T)> {
        x.reduce((WrappingSum, BitAnd, BitOr, BitXor)).wait()
    }
    fn exact<T: Float>(x: &Buffer<T>) -> Result<(T::Real, T::Real)> {
        x.reduce((ExactSum, ExactMean)).wait()
    }
    assert_eq!(types::<i8>(0i64, 0f64, 0f32, 0u32), "i8");

    let queue = Queue::new().wait()?;
    let bytes = queue.upload(&[201u8, 103])?;
    assert_eq!(words(&bytes)?, (48, 65, 239, 174));
    assert_eq!(
        bytes.reduce((Sum, Product, Mean, Any, All)).wait()?,
        (304u64, 20703u64, 152f64, true, true)
    );
    assert_eq!(exact(&queue.upload(&[1e30f64, 3.0, -1e30])?)?, (3.0, 1.0));

    let x = queue.upload(&[3.0f32, f32::NAN, -4.0])?;
    let spreads = (Variance.ddof(1), StandardDeviation, Norm1, Norm2, LogSumExp).skip_nan();
    let (variance, deviation, norm1, norm2, logsumexp) = x.reduce(spreads).wait()?;
    for (found, expected) in
        [variance, deviation, norm1, norm2, logsumexp].iter().zip([24.5, 3.5, 7.0, 5.0, 3.000_911])
    {
        assert!((found - expected).abs() < 1e-4);
    }
    let lowest: Init<SkipNan<Min>, f32> = Min.skip_nan().init(-9.0);
    let place: SkipNan<IndexOnly<ArgMin>> = ArgMin.last().index_only().skip_nan();
    let start = ArgMax.init(Extremum::new(8.0, Some(7))).skip_nan();
    let (low, high, place, best): (f32, f32, Index, Extremum<f32>) =
        x.reduce((lowest, Max, place, start)).wait()?;
    assert_eq!(
        (low, high.is_nan(), place.get(), best.value(), best.index()),
        (-9.0, true, Some(2), 8.0, Some(7))
    );
    Ok(())
}

#[test]
fn groupings_and_places() -> Result<()> {
    fn sums<I: Offset>(x: &Buffer<u32>, offsets: &[I]) -> Result<Array<u64>> {
        let on_device = x.reduce(Sum).segments(&x.queue().upload(offsets)?).to_host().wait()?;
        assert_eq!(x.reduce(Sum).segments_from_host(offsets).wait()?, on_device);
        Ok(on_device)
    }
    let queue = Queue::new().wait()?;
    let (x, places) = (queue.upload(&[1u32, 2, 3, 4])?, queue.zeros::<u64>(6)?);
    assert_eq!(sums(&x, &[0i64, 1, 4])?.as_slice(), [1, 9]);

    let whole: Reduction<u32, u64> = Reduce::reduce(&x, Sum);
    assert_eq!(
        (whole.clone().to_host().wait()?, whole.clone().to_device()?.download().wait()?),
        (10, vec![10])
    );
    let rows: ArrayReduction<u32, u64> = x.view([2, 2])?.reduce(Sum).axes([-1]);
    assert_eq!(rows.clone().keepdims().to_device()?.shape(), [2, 1]);
    whole.clone().write_to(&places.slice(..1)?)?;
    rows.clone().write_to(places.slice(1..3)?)?;
    let plans: [Plan; 2] =
        [whole.prepare(&places.slice(3..4)?)?, rows.prepare(&places.slice(4..)?)?];
    queue.run(&plans)?;
    shareable(plans[0].clone()).run()?;
    let _: u64 = plans[1].scratch_bytes();
    assert_eq!(places.download().wait()?, [10, 3, 7, 10, 3, 7]);
    Ok(())
}

#[test]
fn own_operators_and_sources() -> Result<()> {
    struct Width;
    impl WithInit for Width {}
    impl WithSkipNan for Width {}
    impl Operator<f32> for Width {
        type Output = f32;
        fn describe(&self) -> Result<OperatorSpec> {
            Custom::<f32, Span, f32>::new("width")
                .constant("scale", 2.0f32)
                .functions("fn point(x: Value) -> Acc { return Span(x, x); }")
                .lift("point(value)")
                .lift_four("combine(combine(lift(values[0], index), point(values[1])), combine(point(values[2]), point(values[3 + step * 0])))")
                .combine("Span(min(a.low, b.low), max(a.high, b.high))")
                .identity("Acc(1e30, -1e30)")
                .seed("point(init)")
                .finish("let width: Output = acc.high - acc.low; return scale * width;")
                .commutative()
                .needs_elements()
                .describe()
        }
    }
    let queue = Queue::new().wait()?;
    let x = queue.upload(&[3.0f32, 1.0, 9.0])?;
    assert_eq!(
        x.reduce((Width.init(0.0), &Width.skip_nan(), Custom::binary("b"))).wait()?,
        (18.0, 16.0, 9.0)
    );
    let count =
        Custom::<f32, i32>::new("count").lift("1").combine("a + b").identity("0").commutative();
    assert_eq!(x.reduce(count.bins(1, "wycl_bin_add(0u, 1);", "wycl_bin_total(0u)")).wait()?, 3);

    let source =
        Expression::<f32>::new(&queue, "twice(x) + table_load(index.lo % table_len()) * weight")
            .input("x", &x)
            .read("table", &x)
            .constant("weight", 10.0f32)
            .functions("fn twice(x: f32) -> Value { return 2.0 * x; }")
            .broadcast([2, 3]);
    assert_eq!(source.reduce(Sum).wait()?, 312.0);
    Ok(())
}

#[test]
fn command_groups() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (x, y, total) =
        (queue.upload(&[1u32, 2, 3, 4])?, queue.zeros::<u32>(4)?, queue.zeros::<u32>(1)?);
    queue.submit(|h: &mut Handler| -> Launch {
        h.read("x", &x);
        h.write("y", &y);
        h.local::<u32>("tile", 2);
        h.reduce_over_group::<u32>("over", WrappingSum);
        h.joint_reduce::<u32>("joint", "tile", Max);
        HandlerExt::group_broadcast::<u32>(h, "from_one");
        h.parallel_for_nd_range(
            [4],
            [2],
            "
            tile[local_id.x] = x[id.x];
            workgroupBarrier();
            let sums = over(tile_load(local_linear_id)) + over_init(0u, local_range.x);
            let peaks = joint(0u, tile_len()) + joint_init(0u, 0u, group_range.x);
            y_store(id.x, 100u * sums + 10u * peaks + from_one(x_load(id.x), 1u) + group_id.x);",
        )
    })?;
    assert_eq!(y.download().wait()?, [542, 542, 965, 965]);
    let plan = queue.prepare(|h| {
        h.read_write("x", &x);
        h.constant("a", 3u32);
        h.functions("fn next(n: u32) -> u32 { return n + 1u; }");
        h.reduction::<u32, _>("total", &total, WrappingSum);
        h.parallel_for(
            [2, 2],
            "let n = 2u * id.y + id.x; x[n] = next(a * x[n]); total_combine(x[n]);",
        )
    })?;
    plan.run()?;
    assert_eq!(total.download().wait()?, [34]);
    Ok(())
}

#[test]
fn the_wgsl_library() -> Result<()> {
    let queue = Queue::new().wait()?;
    let (holds, x) = (queue.zeros::<bool>(1)?, queue.upload(&[1.5f64])?);
    let found = queue.upload(&[(3u8, 4u8)])?.reduce(Custom::binary("a")).to_device()?;
    let best = queue.upload(&[2u32, 7])?.reduce((ArgMax, ArgMax.index_only())).to_device()?;
    queue.submit(|h| {
        h.write("holds", &holds);
        h.read("found", &found);
        h.read("best", &best);
        h.single_task("
            let u = wycl_u64_sub(wycl_u64_mul(wycl_u64_add(wycl_u64_from_u32(2u), wycl_u64(1u, 0u)), wycl_u64(0u, 1u)), wycl_u64());
            let i = wycl_i64_sub(wycl_i64_mul(wycl_i64_add(wycl_i64_from_i32(-3), wycl_i64(1u, 0)), wycl_i64(2u, 0)), wycl_i64());
            let nan = wycl_f64(0u, 0x7ff80000u);
            let both = best_load(0u);
            holds_store(0u, u.lo == 0u && u.hi == 3u && wycl_u64_to_f32(u) == 12884901888.0
                && i.hi == -1 && wycl_i64_to_f32(i) == -4.0 && wycl_i64_less(i, wycl_i64())
                && wycl_u64_less(u, wycl_u64_from_i64(i)) && wycl_u64_equal(u, u)
                && wycl_i64_equal(wycl_i64_from_u64(wycl_u64_from_i64(i)), i)
                && wycl_f64_is_nan(nan) && wycl_f32_is_nan(wycl_f32_from_bits(0x7fc00000u + nan.lo))
                && found_load(0u)._1 == 4u && both._0.value == 7u && both._0.index.lo == both._1.bits.lo);")
    })?;
    assert_eq!(holds.download().wait()?, [true]);

    let doubled =
        Expression::<f64>::new(&queue, "wycl_f64_from_native(2.0 * wycl_f64_to_native(x))");
    let expected = if queue.capabilities().f64 { Ok(3.0) } else { Err(Error::F64Unsupported) };
    assert_eq!(doubled.input("x", &x).reduce(Max).wait(), expected);
    Ok(())
}

#[test]
fn streams_and_partials() -> Result<()> {
    let (queue, values, mut done) = (Queue::new().wait()?, [1u8, 2, 3, 4], 0);
    let whole: StreamReduction<'_, u8, u64> =
        Stream::from_slice(&queue, &values).on_progress(|count| done = count).reduce(Sum);
    assert_eq!((whole.wait()?, done), (10, 4));
    let rows = Stream::<u8>::from_reader(&queue, &values[..]).with_shape([2, 2]);
    let rows: ArrayStreamReduction<'_, u8, u64> = rows.reduce(Sum).axes([1]).keepdims();
    assert_eq!(rows.wait()?.as_slice(), [3, 7]);
    let columns =
        Stream::from_chunks(&queue, values.chunks(3)).with_shape_in([2, 2], Order::ColumnMajor);
    assert_eq!(pollster::block_on(columns.reduce(Sum).axes([1]).into_future())?.as_slice(), [4, 6]);

    let first: StreamPending<'_, Partial<u8>> =
        Stream::from_slice(&queue, &values).reduce(Sum).partial(0);
    let second = shareable(queue.upload(&values)?.reduce(Sum).partial(4).wait()?);
    let parts = [Partial::from_bytes(&first.wait()?.to_bytes())?, second];
    let merged = Partial::merge(&queue, Sum, &parts).wait()?;
    assert_eq!((merged.ranges(), merged.finish(&queue, Sum.init(1)).wait()?), (&[0..8][..], 21));
    Ok(())
}

#[test]
fn inside_a_wgpu_program() -> Result<(), Box<dyn std::error::Error>> {
    fn record(plan: &Plan, encoder: &mut impl Encoder) -> Result<()> {
        plan.record(encoder)
    }
    let instance =
        wgpu::Instance::new(wgpu::InstanceDescriptor::new_without_display_handle_from_env());
    let adapter = pollster::block_on(instance.request_adapter(&Default::default()))?;
    let (device, their_queue) = pollster::block_on(adapter.request_device(&Default::default()))?;
    let queue = wgpu31::adopt(&device, &their_queue)?;
    let (all, total) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?, queue.zeros(1)?);
    let (theirs, offset): (&wgpu::Buffer, u64) = wgpu31::buffer(&all)?;
    let odd = wgpu31::wrap::<f32>(&queue, theirs, Layout::new(2).offset(offset + 4).stride(8))?;
    let mut encoder = device.create_command_encoder(&Default::default());
    record(&odd.reduce(Sum).prepare(&total)?, &mut encoder)?;
    their_queue.submit([encoder.finish()]);
    assert_eq!(total.download().wait()?, [6.0]);
    wgpu31::notify_device_lost(&queue, "unplugged");
    assert_eq!(total.download().wait(), Err(Error::DeviceLost { cause: "unplugged".into() }));
    Ok(())
}

#[test]
fn errors() -> Result<()> {
    let x = Queue::new().wait()?.upload(&[1u32])?;
    let Err(Error::Shader { message, location: Some(at) }) =
        x.reduce(Custom::binary("a +\n typo")).wait()
    else {
        panic!("a typo is an error");
    };
    let SourceLocation { label, line, column, source_line, .. } = *at;
    assert_eq!((&*label, line, column, &*source_line), ("combine", 2, 2, " typo"));

    let text = || message.clone();
    for error in [
        Error::NoAdapter,
        Error::NoMatchingAdapter { wanted: text(), available: vec![text()] },
        Error::DeviceUnavailable { name: text(), cause: text() },
        Error::OutOfMemory,
        Error::WrongDevice,
        Error::NotAdopted,
        Error::LimitExceeded { what: "rank", requested: 9u64, limit: 8u64 },
        Error::OutOfRange { start: 0u64, end: 2u64, len: 1u64 },
        Error::InvalidView { shape: vec![1u64], cause: text() },
        Error::InvalidAxis { axis: 1i32, rank: 1usize },
        Error::RepeatedAxis { axis: 0usize },
        Error::OverlappingOutput { shape: vec![2u64], strides: vec![0i64] },
        Error::EmptyReduction { operator: text() },
        Error::InvalidOperator { operator: text(), cause: text() },
        Error::InvalidName { name: text(), cause: text() },
        Error::Aliased { first: text(), second: text() },
        Error::InvalidRange { cause: text() },
        Error::InvalidBuffer { cause: text() },
        Error::InvalidOffsets { position: 0u64, cause: text() },
        Error::InvalidPartial { cause: text() },
        Error::Read { elements_read: 0u64, kind: std::io::ErrorKind::Other, cause: text() },
        Error::RankFailed { rank: 0u32, cause: text() },
        Error::Backend { cause: text() },
    ] {
        assert!(!(&shareable(error) as &dyn std::error::Error).to_string().is_empty());
    }
    Ok(())
}

#[test]
fn the_command() {
    let wycl = |arguments: &str| {
        let mut command = Command::new(crate::built("wycl"));
        let output = command.current_dir("fixtures").args(arguments.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let printed = |text: &str| (0, format!("{text}\n"));
    assert_eq!(
        wycl("reduce max several.npz --name table --axis 0,-1 --keepdims --device ("),
        printed("[[9.0]]")
    );
    assert_eq!(wycl("reduce argmax with_nan.npy --skip-nan --last --segments offsets.npy").0, 0);
    assert!(wycl("reduce var clean.npy --ddof 1 --output -").1.contains("NUMPY"));
    for operator in "sum prod mean min max any all argmax argmin var std norm1 norm2 logsumexp exact-sum exact-mean".split(' ') {
        assert_eq!(wycl(&format!("reduce {operator} missing.npy -o -")).0, 1);
    }
    assert_eq!((wycl("devices").0, wycl("reduce").0), (0, 2));
    assert_eq!(wycl("check --full --only subnormals --device (").0, 0);
}

/// Compiled, and not run: a process can start MPI only once.
#[cfg(feature = "debian")]
fn ranks<S: wycl_mpi::Shard<f32> + ?Sized>(
    world: &wycl_mpi::mpi::topology::SimpleCommunicator,
    shard: &S,
) -> Result<(f32, Option<f32>)> {
    let queue = wycl_mpi::open_queue(world)?;
    ranks(world, &queue.upload(&[1.0])?).and(ranks(world, &[1.0][..]))?;
    Ok((
        wycl_mpi::all_reduce(world, &queue, shard, Sum)?,
        wycl_mpi::reduce(world, 0u32, &queue, shard, Sum)?,
    ))
}
