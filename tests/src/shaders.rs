//! Every operator and every kernel variant, validated and translated with no GPU.

use std::sync::mpsc::channel;

use naga::back::{hlsl, msl, spv};
use wycl::prelude::*;
use wycl::{DeviceKind, Order};
use wycl_reduce::internal::Spec;
use wycl_reduce::internal::{Grouping, Offsets, Request};
use wycl_runtime::internal::{RawBuffer, Runtime};

use crate::queue_without_gpu;

/// Between them: each way to fold, each width of chunk, and light and heavy accumulators.
const IN_EVERY_KERNEL: [&str; 6] = [
    "f32 sum",
    "u8 argmax",
    "f16 variance",
    "f32 exact sum",
    "u32 hash in order",
    "u64 last in order",
];

fn reach_every_kernel(queue: &Queue, operator: &Spec) -> wycl::Result<()> {
    let buffer = RawBuffer::zeros(queue, operator.value.clone(), 1 << 15)?;
    let shapes: [(&[u64], &[i32]); 9] = [
        (&[8192, 4], &[1]),
        (&[2048, 3], &[1]),
        (&[2048, 2], &[1]),
        (&[2048, 1], &[1]),
        (&[100, 9], &[1]),
        (&[100, 2], &[0]),
        (&[3, 8, 5], &[0, 2]),
        (&[3, 2, 5], &[0, 2]),
        (&[9000], &[0]),
    ];
    for (shape, axes) in shapes {
        let mut view =
            buffer.slice(..shape.iter().product::<u64>())?.view(shape, Order::RowMajor)?;
        view.layout.strides[0] *= if shape.len() == 1 { 2 } else { 1 };
        let mut request = Request::new(view, operator.clone());
        request.grouping = Grouping::Axes(axes.to_vec());
        request.to_device()?;
    }
    let mut request = Request::new(buffer.flat(), operator.clone());
    request.grouping = Grouping::Segments(Offsets::upload(queue, &[0, 5])?);
    request.to_device().map(drop).or_else(|error| {
        if matches!(error, wycl::Error::InvalidOperator { .. }) { Ok(()) } else { Err(error) }
    })
}

fn reach_users_kernels(queue: &Queue) -> wycl::Result<()> {
    let (x, bytes, total) =
        (queue.zeros::<f32>(64)?, queue.zeros::<[u8; 3]>(64)?, queue.zeros::<f32>(1)?);
    bytes.fill([1; 3])?;
    Expression::<f32>::new(queue, "x * f32(y.z + index.lo)")
        .input("x", &x)
        .input("y", &bytes)
        .reduce(Sum)
        .write_to(&total)?;
    for is_nd_range in [false, true] {
        queue.submit(|h| {
            h.read("x", &x);
            h.write("bytes", &bytes);
            h.reduction::<f32, _>("total", &total, Sum);
            if !is_nd_range {
                return h.parallel_for([8, 8], "total_combine(x[id.x]); bytes_store(id.x, id);");
            }
            h.local::<f32>("tile", 8);
            h.joint_reduce::<f32>("joint", "tile", Max);
            h.reduce_over_group::<f32>("over", Sum);
            h.group_broadcast::<f32>("share");
            h.parallel_for_nd_range([64], [8], "tile[local_id.x] = share(x[id.x], 0u); total_combine(over_init(joint(0u, 8u), 1.0));")
        })?;
    }
    Ok(())
}

fn all_sources() -> wycl::Result<Vec<String>> {
    let (sender, sources) = channel();
    for kind in [DeviceKind::DiscreteGpu, DeviceKind::Cpu] {
        let (queue, sender) = (
            queue_without_gpu(wgpu::Features::SHADER_F64 | wgpu::Features::SHADER_INT64),
            sender.clone(),
        );
        queue.tune_for(kind);
        queue.inspect_shaders(Box::new(move |source| sender.send(source.to_owned()).unwrap()));
        for (name, operator) in wycl_conformance::operators()? {
            if IN_EVERY_KERNEL.contains(&name.as_str()) {
                reach_every_kernel(&queue, &operator)?;
            }
            if kind != DeviceKind::Cpu {
                Request::new(RawBuffer::zeros(&queue, operator.value.clone(), 9)?.flat(), operator)
                    .to_device()?;
            }
        }
        reach_users_kernels(&queue)?;
    }
    Ok(sources.try_iter().collect())
}

#[test]
fn every_variant_translates_to_spirv_msl_and_hlsl() {
    let sources = all_sources().unwrap();
    assert!(sources.len() > 600, "{}", sources.len());
    for source in sources {
        let module = naga::front::wgsl::parse_str(&source).unwrap();
        let mut validator = naga::valid::Validator::new(
            naga::valid::ValidationFlags::all(),
            naga::valid::Capabilities::all(),
        );
        let info = validator.validate(&module).unwrap();
        // As wgpu does, this drops what the entry point does not use.
        let entry = Some((naga::ShaderStage::Compute, "wycl_main"));
        let (module, info) = naga::back::pipeline_constants::process_overrides(
            &module,
            &info,
            entry,
            &Default::default(),
        )
        .unwrap();
        assert!(!spv::write_vec(&module, &info, &Default::default(), None).unwrap().is_empty());
        // wgpu offers f64 on Vulkan alone.
        if source.starts_with("enable wgpu_f64") {
            continue;
        }
        let options = msl::Options { lang_version: (2, 4), ..Default::default() };
        assert!(
            msl::write_string(&module, &info, &options, &Default::default())
                .unwrap()
                .0
                .contains("kernel void")
        );
        let mut text = String::new();
        hlsl::Writer::new(&mut text, &Default::default(), &Default::default())
            .write(&module, &info, None)
            .unwrap();
        #[cfg(feature = "debian")]
        compile_hlsl(&text);
    }
}

#[cfg(feature = "debian")]
fn compile_hlsl(text: &str) {
    let folder = tempfile::tempdir().unwrap();
    // glslang cannot parse naga's zeroing of a local array, `T name[N] = (T[N])0;`, which is valid HLSL.
    let parseable = |line: &str| match line.split_once(" = (").filter(|_| line.ends_with("])0;")) {
        Some((declaration, _)) => format!("{declaration};\n"),
        None => format!("{line}\n"),
    };
    std::fs::write(
        folder.path().join("kernel.hlsl"),
        text.lines().map(parseable).collect::<String>(),
    )
    .unwrap();
    let arguments = "-D -V -Od --target-env vulkan1.1 -S comp -e wycl_main kernel.hlsl";
    crate::succeed(
        std::process::Command::new("glslangValidator")
            .args(arguments.split(' '))
            .current_dir(&folder),
    );
}
