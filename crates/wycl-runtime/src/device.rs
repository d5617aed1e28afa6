use std::fmt;
use std::sync::Arc;

use crate::backend::{Adapter, Api, Opened};
use crate::compiler::Compiler;
use crate::few::sort_few;
use crate::pending::pending;
use crate::{Capabilities, Error, Pending, Queue, Result};

/// The class of a device, which decides how kernels are tuned for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DeviceKind {
    /// A GPU with its own memory.
    DiscreteGpu,
    /// A GPU that shares the host's memory.
    IntegratedGpu,
    /// A software adapter.
    Cpu,
    /// A virtual GPU, or one that does not say, as in most browsers.
    Other,
}

/// An adapter on which a [`Queue`](crate::Queue) can be opened.
#[derive(Clone, Debug)]
pub struct Device {
    /// Absent for an adopted device.
    pub(crate) adapter: Option<Arc<dyn Adapter>>,
    pub(crate) name: String,
    pub(crate) driver: String,
    pub(crate) backend: &'static str,
    pub(crate) api: Api,
    pub(crate) kind: DeviceKind,
    pub(crate) capabilities: Capabilities,
    /// The most invocations of a workgroup along y and along z.
    pub(crate) max_local_size: [u32; 2],
    /// The most invocations that run in lockstep.
    pub(crate) simd_width: u32,
    /// The fewest invocations of a sub-group, if those have barriers, and otherwise 0.
    pub(crate) least_sub_group: u32,
    pub(crate) compiler: Compiler,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) workarounds: crate::workarounds::Workarounds,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) pretence: crate::pretence::Pretence,
}

impl Device {
    /// Every adapter that can run compute shaders, fastest kind first. Off the web,
    /// `WGPU_BACKEND` narrows the list. It never fails, but may be empty.
    pub fn all() -> Pending<Vec<Self>> {
        pending(async {
            let mut devices = newest_devices().await;
            sort_few(&mut devices, |device| {
                let rank = match device.kind() {
                    DeviceKind::DiscreteGpu => 0,
                    DeviceKind::IntegratedGpu => 1,
                    DeviceKind::Other => 2,
                    DeviceKind::Cpu => 3,
                };
                (rank, device.api == Api::Gl)
            });
            Ok(devices)
        })
    }

    /// The device that `WGPU_ADAPTER_NAME` names, or else the first of [`Device::all`].
    ///
    /// # Errors
    /// As [`Device::by_name`].
    pub fn by_default() -> Pending<Self> {
        Self::by_name(&std::env::var("WGPU_ADAPTER_NAME").unwrap_or_default())
    }

    /// The first device whose name and back end, as `name (backend)`, contain `text` in any case.
    ///
    /// # Errors
    /// [`Error::NoAdapter`], or [`Error::NoMatchingAdapter`] with the names that exist.
    pub fn by_name(text: &str) -> Pending<Self> {
        let lowercase = text.to_ascii_lowercase();
        Self::select(format!("\"{text}\""), move |device| {
            device.to_string().to_ascii_lowercase().contains(&lowercase).then_some(0)
        })
    }

    /// The device with the highest score, as with a SYCL device selector. `None` rejects one.
    ///
    /// # Errors
    /// [`Error::NoAdapter`], or [`Error::NoMatchingAdapter`] if all are rejected.
    pub fn by_score(score: impl Fn(&Self) -> Option<i64> + Send + 'static) -> Pending<Self> {
        Self::select("the scoring function".into(), score)
    }

    fn select(
        wanted: String,
        score: impl Fn(&Self) -> Option<i64> + Send + 'static,
    ) -> Pending<Self> {
        pending(async move {
            let devices = Self::all().await?;
            let scored = devices.iter().rev().filter_map(|device| Some((score(device)?, device)));
            match scored.max_by_key(|(score, _)| *score) {
                Some((_, device)) => Ok(device.clone()),
                None if devices.is_empty() => Err(Error::NoAdapter),
                None => {
                    let available = devices.iter().map(Self::to_string).collect();
                    Err(Error::NoMatchingAdapter { wanted, available })
                }
            }
        })
    }

    /// The adapter's name. Browsers may withhold it.
    pub fn name(&self) -> &str {
        if self.name.is_empty() { "unnamed adapter" } else { &self.name }
    }

    /// `vulkan`, `metal`, `dx12`, `gl` or `webgpu`.
    pub fn backend(&self) -> &str {
        self.backend
    }

    /// The driver's name and version, where the adapter tells them.
    pub fn driver(&self) -> String {
        self.driver.clone()
    }

    /// The device's class.
    pub fn kind(&self) -> DeviceKind {
        self.kind
    }

    /// The adapter's real limits and optional features.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Its kind, or the one that it poses as.
    pub(crate) fn class(&self) -> DeviceKind {
        cfg_select! {
            target_family = "wasm" => self.kind,
            _ => self.pretence.kind.unwrap_or(self.kind),
        }
    }

    /// Opens the adapter with at most the `wanted` capabilities.
    pub(crate) async fn open(&self, wanted: Capabilities) -> Result<Opened> {
        wanted.check_usable()?;
        let unavailable = |cause| Error::DeviceUnavailable { name: self.to_string(), cause };
        let adapter = self.adapter.as_ref();
        let adapter = adapter.ok_or_else(|| unavailable("its adapter is not at hand".into()))?;
        let binds_mapped_memory = cfg_select! {
            target_family = "wasm" => false,
            _ => self.should_bind_mapped_memory(),
        };
        adapter.open(wanted, binds_mapped_memory).await.map_err(unavailable)
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.backend())
    }
}

/// The devices of the newest wgpu that is built.
async fn newest_devices() -> Vec<Device> {
    cfg_select! {
        feature = "wgpu31" => crate::internal::wgpu31::devices().await,
        feature = "wgpu30" => crate::internal::wgpu30::devices().await,
        _ => Vec::new(),
    }
}

/// `device`, but with the shaders and the tuning that `compiler` gets.
pub fn as_if_compiled_by(device: Device, compiler: Compiler) -> Device {
    Device { compiler, ..device }
}

/// A queue on the same wgpu device as the adopted `queue`, which keeps the rules of `api`.
pub fn as_if_on(queue: &Queue, api: Api) -> Queue {
    beside(queue, Device { api, ..queue.device().clone() }, queue.capabilities())
}

/// A queue on the same wgpu device as `queue`, which takes that for `device` and keeps within `limits`.
pub fn beside(queue: &Queue, device: Device, limits: &Capabilities) -> Queue {
    Queue::over(device, queue.context.backend.clone(), limits.clone())
}
