use std::fmt;

use crate::compiler::Compiler;
use crate::pending::pending;
use crate::{Capabilities, Error, Pending, Result};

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
    pub(crate) adapter: Option<wgpu::Adapter>,
    pub(crate) info: wgpu::AdapterInfo,
    pub(crate) capabilities: Capabilities,
    pub(crate) compiler: Compiler,
    #[cfg(not(target_family = "wasm"))]
    pub(crate) stand_in: Option<std::sync::Arc<dyn crate::stand_in::StandIn>>,
}

impl Device {
    /// Every adapter that can run compute shaders, fastest kind first. Off the web,
    /// `WGPU_BACKEND` narrows the list. It never fails, but may be empty.
    pub fn all() -> Pending<Vec<Self>> {
        pending(async {
            let mut devices: Vec<_> = adapters().await.into_iter().filter_map(Self::of).collect();
            devices.sort_by_key(|device| {
                let rank = match device.kind() {
                    DeviceKind::DiscreteGpu => 0,
                    DeviceKind::IntegratedGpu => 1,
                    DeviceKind::Other => 2,
                    DeviceKind::Cpu => 3,
                };
                (rank, device.info.backend == wgpu::Backend::Gl)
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

    pub(crate) fn of(adapter: wgpu::Adapter) -> Option<Self> {
        let flags = adapter.get_downlevel_capabilities().flags;
        let device = Self::described(adapter.get_info(), &adapter.limits(), adapter.features());
        let device = Self { adapter: Some(adapter), ..device };
        flags.contains(wgpu::DownlevelFlags::COMPUTE_SHADERS).then_some(device)
    }

    /// A device whose adapter is not at hand.
    pub(crate) fn described(
        info: wgpu::AdapterInfo,
        limits: &wgpu::Limits,
        features: wgpu::Features,
    ) -> Self {
        Self {
            adapter: None,
            capabilities: Capabilities::of(limits, features),
            compiler: Compiler::of(info.backend, features),
            info,
            #[cfg(not(target_family = "wasm"))]
            stand_in: None,
        }
    }

    /// The adapter's name. Browsers may withhold it.
    pub fn name(&self) -> &str {
        if self.info.name.is_empty() { "unnamed adapter" } else { &self.info.name }
    }

    /// `vulkan`, `metal`, `dx12`, `gl` or `webgpu`.
    pub fn backend(&self) -> &str {
        self.info.backend.to_str()
    }

    /// The driver's name and version, where the adapter tells them.
    pub fn driver(&self) -> String {
        format!("{} {}", self.info.driver, self.info.driver_info).trim().to_owned()
    }

    /// The device's class.
    pub fn kind(&self) -> DeviceKind {
        match self.info.device_type {
            wgpu::DeviceType::DiscreteGpu => DeviceKind::DiscreteGpu,
            wgpu::DeviceType::IntegratedGpu => DeviceKind::IntegratedGpu,
            wgpu::DeviceType::Cpu => DeviceKind::Cpu,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => DeviceKind::Other,
        }
    }

    /// The adapter's real limits and optional features.
    pub fn capabilities(&self) -> &Capabilities {
        &self.capabilities
    }

    /// Opens the adapter with at most the `wanted` capabilities.
    pub(crate) async fn open(&self, wanted: &Capabilities) -> Result<(wgpu::Device, wgpu::Queue)> {
        wanted.check_usable()?;
        let unavailable = |cause| Error::DeviceUnavailable { name: self.to_string(), cause };
        // A browser's adapter gives only one device.
        let adapter = match cfg!(target_family = "wasm") {
            true => adapters().await.pop(),
            false => self.adapter.clone(),
        };
        let adapter = adapter.ok_or_else(|| unavailable("its adapter is not at hand".into()))?;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("wycl"),
            required_features: wanted.features() & adapter.features(),
            required_limits: wanted.lower(adapter.limits()),
            ..Default::default()
        };
        adapter.request_device(&descriptor).await.map_err(|error| unavailable(error.to_string()))
    }
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.name(), self.backend())
    }
}

fn new_instance() -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    // The default flags validate indirect calls, which caps buffers at 4 GiB. wycl makes none.
    descriptor.flags = wgpu::InstanceFlags::empty();
    wgpu::Instance::new(descriptor.with_env())
}

#[cfg(not(target_family = "wasm"))]
async fn adapters() -> Vec<wgpu::Adapter> {
    // One instance for the process: loaders and EGL misbehave when several come and go at once.
    static INSTANCE: std::sync::OnceLock<wgpu::Instance> = std::sync::OnceLock::new();
    INSTANCE.get_or_init(new_instance).enumerate_adapters(wgpu::Backends::all()).await
}

#[cfg(target_family = "wasm")]
async fn adapters() -> Vec<wgpu::Adapter> {
    let power_preference = wgpu::PowerPreference::HighPerformance;
    let options = wgpu::RequestAdapterOptions { power_preference, ..Default::default() };
    new_instance().request_adapter(&options).await.into_iter().collect()
}
