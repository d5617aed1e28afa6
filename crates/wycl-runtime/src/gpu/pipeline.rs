use std::sync::atomic::{AtomicBool, Ordering};

use super::{Context, MAX_CONSTANT_BYTES, Verdict, unique_id};
use crate::backend::Handle;
use crate::compiler::Compiler;
use crate::error::check_limit;
use crate::wgsl::{Interface, Shader};
use crate::{DeviceKind, Error, Result};

/// Compilers recurse into WGSL. Deeper text gets a thread of its own, since the caller's stack may be small.
#[cfg(not(target_family = "wasm"))]
const SHALLOW: u64 = 64;
#[cfg(not(target_family = "wasm"))]
const DEEP_STACK_BYTES: usize = 256 << 20;

/// Mesa's software adapters ignore the conditions of branches that lie deeper than this.
#[cfg(not(target_family = "wasm"))]
const MAX_NESTING: u64 = 78;
/// With so few of a user's, no kernel comes near that.
#[cfg(not(target_family = "wasm"))]
const FEW_BRANCHES: usize = 24;

/// A compiled kernel.
pub struct Pipeline {
    #[cfg(target_family = "wasm")]
    handle: Handle,
    #[cfg(not(target_family = "wasm"))]
    pub(super) link: super::link::Link,
    pub(super) id: u64,
    pub(super) interface: Interface,
    /// A bit for each kind of fault that it may find.
    pub(super) reports: u32,
    pub(super) verdict: Verdict,
    /// Whether it has loops whose trips no planner has counted.
    pub(super) has_open_loops: bool,
    #[cfg(not(target_family = "wasm"))]
    pub(super) has_atomics: bool,
    /// Whether the driver has yet to compile it, on a thread of its own, at its first dispatch.
    pub(super) compiles_late: AtomicBool,
}

impl Pipeline {
    /// Its job must have become work.
    pub(super) fn handle(&self) -> &Handle {
        cfg_select! {
            target_family = "wasm" => &self.handle,
            _ => self.link.handle().expect("a job links its pipelines first"),
        }
    }

    pub(super) fn has_failed(&self) -> bool {
        cfg_select! {
            target_family = "wasm" => self.verdict.has_failed(),
            _ => self.link.has_failed(),
        }
    }
}

impl Context {
    /// Whether the adapter may be one of Mesa's that end all loops of an invocation after 65,535 iterations.
    pub(crate) fn cuts_loops(&self) -> bool {
        self.device.compiler == Compiler::Llvmpipe
            || (cfg!(target_family = "wasm") && self.device.kind() == DeviceKind::Cpu)
    }

    /// The kernel that this device gets for the one in `files`.
    #[cfg(not(target_family = "wasm"))]
    pub(crate) fn variant_of(&self, files: wycl_shaders::Files) -> wycl_shaders::Files {
        use wycl_shaders::runtime::{ASKING_SUB_GROUP_KERNEL, SUB_GROUP_KERNEL};

        let asks = self.needs(crate::workarounds::Workaround::AskedSubGroups);
        if asks && files == SUB_GROUP_KERNEL { ASKING_SUB_GROUP_KERNEL } else { files }
    }

    pub(crate) fn compile(&self, shader: Shader) -> Result<Pipeline> {
        #[cfg(not(target_family = "wasm"))]
        if shader.depth > SHALLOW {
            return std::thread::scope(|scope| {
                let thread = std::thread::Builder::new()
                    .name("wycl-compile".into())
                    .stack_size(DEEP_STACK_BYTES);
                let compile = || {
                    let pipeline = self.compile_here(shader)?;
                    self.link(&pipeline).map(|()| pipeline)
                };
                let thread = thread.spawn_scoped(scope, compile).map_err(|_| Error::OutOfMemory)?;
                thread.join().map_err(|panic| Error::Backend {
                    cause: super::context::panic_message(&*panic),
                })?
            });
        }
        self.compile_here(shader)
    }

    fn compile_here(&self, mut shader: Shader) -> Result<Pipeline> {
        if shader.uses_f64 && !self.capabilities.f64 {
            return Err(Error::F64Unsupported);
        }
        if let Some(error) = shader.stray_sub_group_call.take()
            && !(self.is_adopted() && self.capabilities.sub_groups)
        {
            return Err(error);
        }
        if shader.uses_sub_groups && !self.capabilities.sub_groups {
            return Err(Error::SubGroupsUnsupported);
        }
        let buffers = shader.interface.buffers.iter().filter(|slot| slot.texture.is_none());
        let (buffers, limit) = (buffers.count() as u64, self.capabilities.max_storage_buffers);
        // A queue that wycl opened has a buffer to spare for checks, if its adapter does.
        let has_spare = buffers < self.device.capabilities.max_storage_buffers.into();
        // A browser does not say which software adapter it has.
        if shader.has_open_loops
            && self.cuts_loops()
            && (has_spare || !cfg!(target_family = "wasm"))
        {
            shader.end_with_loop_probe();
        }
        shader.append_epilogue();
        let reports = shader.declare_faults(self.device.compiler);
        check_limit("accessors and other buffers in a kernel", buffers, limit.into())?;
        if reports != 0 && !has_spare {
            let what = "accessors and other buffers in a kernel, with one for its checks";
            check_limit(what, buffers + 1, limit.into())?;
        }
        check_limit(
            "bytes of constants",
            4 * u64::from(shader.constant_words),
            MAX_CONSTANT_BYTES,
        )?;
        self.pipelines_compiled.fetch_add(1, Ordering::Relaxed);
        self.count_object();

        #[cfg(not(target_family = "wasm"))]
        let has_atomics = shader.has_atomics();
        let source = shader.finish(self.device.compiler, self.backend.enable_f64());
        #[cfg(not(target_family = "wasm"))]
        if self.device.compiler == Compiler::Llvmpipe && shader.branches > FEW_BRANCHES {
            let what = "branches within each other on this software adapter, where each `else if` and early `return` nests";
            check_limit(what, self.backend.nesting(&source), MAX_NESTING)?;
        }
        let mended = self.mend(&shader, &source)?;
        #[cfg(not(target_family = "wasm"))]
        let mended = self.device.pretence.spoil(mended.as_ref().unwrap_or(&source)).or(mended);
        let Shader { source_map, interface, has_open_loops, .. } = shader;
        #[cfg(not(target_family = "wasm"))]
        if std::env::var_os("WYCL_PRINT_WGSL").is_some() {
            eprintln!("// A shader of wycl's.\n{}", mended.as_ref().unwrap_or(&source));
        }
        let mut complaint = None;
        let built = self.guarded(|backend| {
            let (pipeline, report) =
                backend.create_pipeline(&source, mended.as_deref(), &interface.buffers);
            complaint = Some(report);
            pipeline.map_err(|cause| Error::Backend { cause })
        });

        // The compiler's own report comes first: the back end's error quotes the generated source.
        #[cfg(not(target_family = "wasm"))]
        let backend = std::sync::Arc::clone(&self.backend);
        let mut verdict = Verdict::of(async move {
            let Some(complaint) = complaint else { return Ok(()) };
            complaint.await.map_or(Ok(()), |(message, offset)| {
                #[cfg(not(target_family = "wasm"))]
                let (message, offset) = backend
                    .diagnose(&source, &|offset| source_map.is_users(offset))
                    .unwrap_or((message, offset));
                Err(source_map.explain(&source, &message, offset))
            })
        })?;
        let built = built.and_then(|(handle, linked)| Ok((handle?, linked)));
        let (handle, linked) = built.map_err(|error| self.device.compiler.explain(error))?;
        verdict.merge(&linked);
        let compiles_late = (self.device.compiler == Compiler::Llvmpipe).into();
        Ok(Pipeline {
            #[cfg(target_family = "wasm")]
            handle,
            #[cfg(not(target_family = "wasm"))]
            link: super::link::Link::of(handle),
            id: unique_id(),
            interface,
            reports,
            verdict,
            has_open_loops,
            #[cfg(not(target_family = "wasm"))]
            has_atomics,
            compiles_late,
        })
    }

    /// The `source` of `shader` without what the device's compiler gets wrong, if there is any such thing.
    #[cfg(not(target_family = "wasm"))]
    fn mend(&self, shader: &Shader, source: &str) -> Result<Option<String>> {
        let (compiler, is_users) = (self.device.compiler, |at| shader.source_map.is_users(at));
        let Some(guarded) =
            crate::wgsl::guard(compiler, self.device.workarounds(), source, &is_users)
        else {
            return self.backend.mend(compiler, source, &is_users);
        };
        let mended = self
            .backend
            .mend(compiler, &guarded.text, &|at| is_users(guarded.original_offset(at)))?;
        Ok(mended.or(Some(guarded.text)))
    }

    #[cfg(target_family = "wasm")]
    fn mend(&self, shader: &Shader, source: &str) -> Result<Option<String>> {
        let is_users = |at| shader.source_map.is_users(at);
        Ok(crate::wgsl::guard(self.device.compiler, self.device.workarounds(), source, &is_users)
            .map(|guarded| guarded.text))
    }
}
