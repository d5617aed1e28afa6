use std::sync::atomic::Ordering;

use super::{Context, Verdict};
use crate::error::check_limit;
use crate::wgsl::{Interface, Shader, Slot};
use crate::{Error, Result};

/// A compiled kernel.
pub struct Pipeline {
    pub(super) compiled: wgpu::ComputePipeline,
    pub(super) layout: wgpu::BindGroupLayout,
    pub(super) interface: Interface,
    pub(super) verdict: Verdict,
    #[cfg(not(target_family = "wasm"))]
    pub(super) on_host: Option<crate::stand_in::HostKernel>,
}

impl Context {
    pub(crate) fn compile(&self, mut shader: Shader) -> Result<Pipeline> {
        if shader.uses_f64 && !self.capabilities.f64 {
            return Err(Error::F64Unsupported);
        }
        let (buffers, limit) =
            (shader.interface.buffers.len() as u64, self.capabilities.max_storage_buffers);
        check_limit("accessors and other buffers in a kernel", buffers, limit.into())?;
        self.pipelines_compiled.fetch_add(1, Ordering::Relaxed);
        self.count_object();

        let source = shader.finish(self.device.compiler);
        let Shader { source_map, interface, .. } = shader;
        let mended = self.device.compiler.mend(&source, &|offset| source_map.is_users(offset));
        #[cfg(not(target_family = "wasm"))]
        if std::env::var_os("WYCL_PRINT_WGSL").is_some() {
            eprintln!("// A shader of wycl's.\n{}", mended.as_ref().unwrap_or(&source));
        }
        let mut report = None;
        let built = self.guarded(|| {
            let parse = |source: &str| {
                let source = wgpu::ShaderSource::Wgsl(source.into());
                self.gpu.create_shader_module(wgpu::ShaderModuleDescriptor { label: None, source })
            };
            // Mistakes are reported in the text that the source map knows.
            let module = parse(&source);
            report = Some(module.get_compilation_info());
            self.link(&mended.as_deref().map_or(module, parse), &interface.buffers)
        });
        let built = built.map_err(|error| self.device.compiler.explain(error));
        #[cfg(not(target_family = "wasm"))]
        let on_host = match (&self.device.stand_in, &built) {
            (Some(stand_in), Ok(_)) => stand_in
                .compile(&self.gpu, &self.queue, mended.as_ref().unwrap_or(&source))
                .map_err(|cause| self.device.compiler.explain(Error::Backend { cause }))?,
            _ => None,
        };

        // The compiler's own report comes first: wgpu's error quotes the generated source.
        let mut verdict = Verdict::of(async move {
            let Some(report) = report else { return Ok(()) };
            let mut messages = report.await.messages.into_iter();
            let error = messages.find(|m| m.message_type == wgpu::CompilationMessageType::Error);
            error.map_or(Ok(()), |error| {
                let offset = error.location.map(|location| location.offset as usize);
                Err(source_map.explain(&source, &error.message, offset))
            })
        })?;
        let ((compiled, layout), linked) = built?;
        verdict.merge(&linked);
        Ok(Pipeline {
            compiled,
            layout,
            interface,
            verdict,
            #[cfg(not(target_family = "wasm"))]
            on_host,
        })
    }

    fn link(
        &self,
        module: &wgpu::ShaderModule,
        buffers: &[Slot],
    ) -> (wgpu::ComputePipeline, wgpu::BindGroupLayout) {
        let storage = buffers
            .iter()
            .map(|slot| wgpu::BufferBindingType::Storage { read_only: !slot.is_writable });
        let entry = |(ty, binding)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let kinds = [wgpu::BufferBindingType::Uniform; 2].into_iter().chain(storage);
        let entries = &kinds.zip(0..).map(entry).collect::<Vec<_>>();
        let layout = self
            .gpu
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries });
        let pipeline_layout = self.gpu.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&layout)],
            ..Default::default()
        });
        let compiled = self.gpu.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some("wycl"),
            layout: Some(&pipeline_layout),
            module,
            entry_point: Some("wycl_main"),
            compilation_options: wgpu::PipelineCompilationOptions {
                constants: &[],
                // wycl's kernels write workgroup memory before they read it, as SYCL's must.
                zero_initialize_workgroup_memory: false,
            },
            cache: None,
        });
        (compiled, layout)
    }
}
