//! Writes HLSL for `directx/compile.c`, which runs under Wine.

use std::path::Path;
use std::sync::Arc;

use anyhow::{Result, ensure};
use naga::back::hlsl::ShaderModel;
use wycl::Accessible;
use wycl::{Order, Queue};
use wycl_conformance::Selection;
use wycl_engine::internal::{Call, Grouping, Operands};
use wycl_reduce::internal::Reducing;
use wycl_runtime::internal::{Compiler, RawBuffer};

use crate::collect::{Collector, absent_gpu, on_every_core, shaders};
use crate::translate::Shader;

/// A name, a shape, and its reduced axes or none for segments.
type Reduction = (&'static str, &'static [u64], Option<&'static [i32]>);

/// Between them they reach every kernel, and most take a merging pass.
const REDUCTIONS: [Reduction; 8] = [
    ("tiny rows", &[4096, 4], Some(&[1])),
    ("short rows", &[4096, 64], Some(&[1])),
    ("whole", &[1 << 20], Some(&[0])),
    ("long rows", &[8, 1 << 17], Some(&[1])),
    ("columns", &[1 << 14, 64], Some(&[0])),
    ("unaligned columns", &[65_539, 33], Some(&[0])),
    ("two axes", &[40, 800, 24], Some(&[0, 2])),
    ("segments", &[1 << 20], None),
];

fn write(folder: &Path, name: &str, sources: &[String], model: ShaderModel) -> Result<()> {
    std::fs::create_dir_all(folder)?;
    let texts = on_every_core(sources, |source| Shader::parse(source)?.hlsl(model));
    for (n, text) in texts.into_iter().enumerate() {
        std::fs::write(folder.join(format!("{name}.{n}.hlsl")), text?)?;
    }
    Ok(())
}

pub(crate) fn write_all(folder: &Path, selection: &Selection) -> Result<()> {
    write(folder, "shader", &shaders(Compiler::Other, selection)?, ShaderModel::V6_0)
}

/// The files of one reduction have the same name, up to its first full stop.
pub(crate) fn write_reductions(folder: &Path, names: &[String]) -> Result<()> {
    let collector = Arc::new(Collector::default());
    let device = absent_gpu(Compiler::Fxc, wgpu::Features::empty(), collector.clone())?;
    let mut operators = wycl_conformance::operators()?;
    operators.retain(|(name, _)| names.contains(name));
    ensure!(operators.len() == names.len(), "the suite lacks one of these operators: {names:?}");
    for (name, operator) in operators {
        for (pattern, shape, axes) in REDUCTIONS {
            // A new queue has compiled nothing yet.
            let queue = Queue::on(&device).wait()?;
            let buffer = RawBuffer::zeros(&queue, operator.value.clone(), shape.iter().product())?;
            let grouping = match axes {
                Some(axes) => Grouping::Axes(axes.to_vec()),
                None => Grouping::Segments(queue.upload(&[0, shape[0]])?.array().into()),
            };
            let operands = Operands::of(buffer.view(shape, Order::RowMajor)?).by(grouping);
            Call::new(operands, Reducing::by(operator.clone()))
                .to_device()
                .map_err(wycl::Error::from)?;
            write(folder, &format!("{name}, {pattern}"), &collector.take(), ShaderModel::V5_1)?;
        }
    }
    Ok(())
}
