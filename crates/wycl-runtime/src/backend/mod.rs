//! All that wycl asks of a graphics API. Only the files in `wgpu/` and `browser/` implement it.

#[cfg(all(feature = "browser", target_family = "wasm"))]
pub(crate) mod browser;

use std::any::Any;
use std::fmt;
use std::ops::Range;
use std::sync::Arc;
#[cfg(not(target_family = "wasm"))]
use std::time::Duration;

#[cfg(not(target_family = "wasm"))]
use crate::compiler::{Compiler, IsUsers};
use crate::element::ScalarType;
use crate::pending::{BoxFuture, MaybeSend, MaybeSync};
use crate::wgsl::Slot;
use crate::{Capabilities, Result};

/// An object of a back end's: a buffer, texture, pipeline, bind group, timer or submission.
#[derive(Clone)]
pub(crate) struct Handle(Arc<dyn Object>);

pub(crate) trait Object: Any + MaybeSend + MaybeSync {}
impl<T: Any + MaybeSend + MaybeSync> Object for T {}

impl Handle {
    pub(crate) fn new(object: impl Object) -> Self {
        Self(Arc::new(object))
    }

    pub(crate) fn get<T: Object>(&self) -> &T {
        self.get_if().expect("a queue is given only its own back end's objects")
    }

    pub(crate) fn get_if<T: Object>(&self) -> Option<&T> {
        (&*self.0 as &dyn Any).downcast_ref()
    }
}

/// A call that the back end makes later, or drops if it cannot.
pub(crate) trait Callback: FnOnce() + MaybeSend {}
impl<T: FnOnce() + MaybeSend> Callback for T {}

/// The APIs that wycl must treat in their own way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Api {
    Vulkan,
    Metal,
    Dx12,
    Gl,
    Other,
}

/// A kernel can write to a download of at most this size, if the back end can bind mapped memory.
#[cfg(not(target_family = "wasm"))]
pub(crate) const MAX_ANSWER_BYTES: u64 = 256;

/// What a buffer is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// Anything on the device.
    Data,
    /// The same, but for the arguments of indirect calls.
    #[cfg(not(target_family = "wasm"))]
    DirectData,
    /// Data that the host writes first. It is mapped from the start.
    #[cfg(not(target_family = "wasm"))]
    Unified,
    /// The host writes it. It is mapped from the start.
    #[cfg_attr(target_family = "wasm", allow(dead_code))]
    Upload,
    /// The host reads it.
    Download,
    Timestamps,
}

/// How a shader declares a 2-D texture.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TextureType {
    /// `F32`, `U32` or `I32`.
    pub(crate) scalar: ScalarType,
    pub(crate) is_array: bool,
}

#[derive(Clone)]
pub(crate) enum Command {
    /// `offsets` are those of the parameters and the constants, in the bind group's uniform buffer.
    Dispatch {
        pipeline: Handle,
        bind_group: Handle,
        offsets: [u32; 2],
        grid: [u32; 2],
    },
    Copy {
        from: Handle,
        bytes: Range<u64>,
        to: Handle,
        at: u64,
    },
    /// Writes a timer's two timestamps.
    ReadTimer {
        timer: Handle,
        to: Handle,
    },
}

/// A shader compiler's first error, and its byte offset.
pub(crate) type Complaint = Option<(String, Option<usize>)>;

/// An adapter that can be opened.
pub(crate) trait Adapter: Object {
    /// Opens it with at most the `wanted` capabilities, and says which it got.
    fn open(
        &self,
        wanted: Capabilities,
        binds_mapped_memory: bool,
    ) -> BoxFuture<'static, Result<Opened, String>>;
}

impl fmt::Debug for dyn Adapter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Adapter")
    }
}

pub(crate) type Opened = (Arc<dyn Backend>, Capabilities);

/// An open device and its queue. Calls report their errors to [`Backend::scoped`].
pub(crate) trait Backend: Object {
    /// The major version of wgpu, or 0 where there is none.
    fn version(&self) -> u32;
    /// Runs `work`, and gives the first error of the calls in it. Only a browser makes one wait.
    fn scoped(&self, work: &mut dyn FnMut()) -> BoxFuture<'static, Result<()>>;
    /// Takes the device's one callback for its loss.
    fn on_loss(&self, notify: Box<dyn Fn(String) + Send>);

    #[cfg(not(target_family = "wasm"))]
    fn can_bind_mapped_memory(&self) -> bool;
    fn create_buffer(&self, size: u64, role: Role) -> Handle;
    #[cfg(target_family = "wasm")]
    fn destroy_buffer(&self, buffer: &Handle);
    /// It takes effect before the whole of the next submission.
    fn write_buffer(&self, buffer: &Handle, at: u64, bytes: &[u8]);
    /// Maps the first `len` bytes once earlier work has ended, and then calls `done`.
    fn map(&self, buffer: &Handle, role: Role, len: u64, done: Box<dyn Callback>);
    /// In a browser the bytes are copied, so it fails if the program has no room for them.
    fn read_mapped(&self, buffer: &Handle, len: u64, read: &mut dyn FnMut(&[u8])) -> Option<()>;
    /// Writes `parts` one after another.
    #[cfg(not(target_family = "wasm"))]
    fn write_mapped(&self, buffer: &Handle, at: u64, parts: [&[u8]; 2]) -> Result<(), String>;
    fn unmap(&self, buffer: &Handle);

    /// What a shader that uses `f64` must start with.
    fn enable_f64(&self) -> &'static str;
    /// A shader with the meaning of `source`, and without what `compiler` gets wrong, if there is
    /// any such thing in it. It is an error if that cannot be taken out.
    #[cfg(not(target_family = "wasm"))]
    fn mend(
        &self,
        compiler: Compiler,
        source: &str,
        is_users: IsUsers<'_>,
    ) -> Result<Option<String>>;
    /// How deeply the branches of `source` nest once a compiler has inlined its calls, at most.
    #[cfg(not(target_family = "wasm"))]
    fn nesting(&self, source: &str) -> u64;
    /// A plainer complaint about an invalid `source` than the compiler's own, if there is one.
    #[cfg(not(target_family = "wasm"))]
    fn diagnose(&self, source: &str, is_users: IsUsers<'_>) -> Complaint;
    /// Compiles `mended` if there is one. The complaint is about `source`. Off the web it gives only a module, for
    /// [`Backend::link`].
    fn create_pipeline(
        &self,
        source: &str,
        mended: Option<&str>,
        buffers: &[Slot],
    ) -> (Result<Handle, String>, BoxFuture<'static, Complaint>);
    /// Has the driver make a pipeline of `module`, which is most of the time of compiling.
    #[cfg(not(target_family = "wasm"))]
    fn link(&self, module: &Handle, buffers: &[Slot]) -> Handle;
    /// The first two `entries` are the uniforms, which each dispatch moves by its offsets. A
    /// texture's range means nothing.
    fn create_bind_group(&self, pipeline: &Handle, entries: &[(&Handle, Range<u64>)]) -> Handle;
    fn create_timer(&self) -> Handle;
    fn nanoseconds_per_tick(&self) -> f32;

    /// `timer` gets the start and the end of the dispatches. A browser gives no submission, and
    /// neither does a device that is known to be lost.
    fn submit(&self, commands: &[Command], timer: Option<&Handle>) -> Option<Handle>;
    /// Finds out whether the device is lost, which may take a wait.
    fn takes_work(&self) -> bool;
    /// Whether `submission`, or else the latest, ends within `timeout`. It also runs callbacks.
    /// A back end may stretch a timeout that is not zero.
    #[cfg(not(target_family = "wasm"))]
    fn wait(&self, submission: Option<&Handle>, timeout: Duration) -> Result<bool, String>;
    /// Calls `done` when all that is submitted has ended.
    #[cfg(target_family = "wasm")]
    fn on_work_done(&self, done: Box<dyn Callback>);
    /// Calls `done` when the calls that follow a submission should wait for each other no longer.
    #[cfg(target_family = "wasm")]
    fn on_lull(&self, done: Box<dyn Callback>) {
        self.on_work_done(done);
    }
}
