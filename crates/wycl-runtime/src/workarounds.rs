//! What wycl does for the faults of some drivers. Each entry has its source and its devices. All rest on reading, and
//! none has met the hardware that it is for.

/// One way in which wycl treats some devices differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workaround {
    /// amdgpu and Windows reset a submission after 2 s, and macOS can do so sooner (wgpu issue 9531). So a loop of a
    /// user's is taken to be long.
    Watchdog,
    /// wgpu takes a command buffer that Metal has killed for done (wgpu issue 9545). So the device counts its passes.
    Receipts,
    /// WGSL lets `unpack2x16float` give zero for a subnormal. So those are made from their bits.
    ExactHalves,
    /// Mesa's compiler for Adreno gives up on a workgroup with barriers that cannot be resident, and wgpu takes a refused
    /// pipeline for a lost device. So wycl's own kernels keep to the size that WebGPU promises.
    SmallGroups,
    /// Qualcomm's DX12 driver addresses less of a binding than wgpu reports. Dawn caps it in `PhysicalDeviceD3D12.cpp`.
    ShortBindings,
    /// Samsung's Xclipse gets an `atomicStore` to workgroup memory wrong. Dawn's toggle is
    /// `vulkan_replace_workgroup_atomic_store_with_exchange`.
    ExchangedStores,
    /// Apple's compiler gets `((a * b) >> 16u) % 3u` wrong. Dawn's toggle is `metal_fix_u32_div_mod`.
    HiddenDividends,
    /// WGSL does not promise that sub-groups are full, or follow the order of the invocations. So the device is asked.
    AskedSubGroups,
    /// wgpu refuses a buffer with the usage `INDIRECT` on an adapter that has no indirect calls, as in the iOS simulator.
    NoIndirect,
}

/// A set of workarounds.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Workarounds(u16);

impl Workarounds {
    pub(crate) fn has(self, workaround: Workaround) -> bool {
        self.0 >> workaround as u16 & 1 == 1
    }

    pub(crate) fn with(self, workaround: Workaround) -> Self {
        Self(self.0 | 1 << workaround as u16)
    }
}

#[cfg(target_family = "wasm")]
impl crate::Device {
    /// A browser mends its drivers' faults itself. What remains is what WebGPU allows.
    pub(crate) fn workarounds(&self) -> Workarounds {
        let everywhere = Workarounds::default().with(Workaround::Watchdog);
        match self.kind {
            crate::DeviceKind::DiscreteGpu => everywhere,
            _ => everywhere.with(Workaround::ExactHalves).with(Workaround::SmallGroups),
        }
    }
}

#[cfg(not(target_family = "wasm"))]
pub(crate) use native::{ENTRIES, Identity};

#[cfg(not(target_family = "wasm"))]
mod native {
    use super::Workaround::{self, *};
    use super::Workarounds;
    use crate::backend::Api;
    use crate::{Capabilities, Device, DeviceKind};

    const NVIDIA: u32 = 0x10de;
    const SAMSUNG: u32 = 0x144d;
    /// Its numbers on PCI and in ACPI.
    const QUALCOMM: [u32; 2] = [0x5143, 0x4d4f_4351];

    /// What tells an adapter's driver from the others.
    pub(crate) struct Identity<'a> {
        pub(crate) api: Api,
        pub(crate) kind: DeviceKind,
        pub(crate) vendor: u32,
        pub(crate) name: &'a str,
        pub(crate) has_indirect_calls: bool,
    }

    impl Identity<'_> {
        /// Whether the suite has run on such a driver.
        fn is_tested(&self) -> bool {
            self.vendor == NVIDIA || self.name.starts_with("llvmpipe")
        }

        fn is_hardware(&self) -> bool {
            self.kind != DeviceKind::Cpu
        }
    }

    /// A workaround, its name, and whether an adapter needs it.
    type Entry = (Workaround, &'static str, fn(&Identity<'_>) -> bool);

    pub(crate) const ENTRIES: [Entry; 9] = [
        (Watchdog, "watchdog", |it| it.is_hardware() && (it.vendor != NVIDIA || cfg!(windows))),
        (Receipts, "receipts", |it| it.api == Api::Metal),
        (ExactHalves, "exact-halves", |it| !it.is_tested()),
        (SmallGroups, "small-groups", |it| it.is_hardware() && it.kind != DeviceKind::DiscreteGpu),
        (ShortBindings, "short-bindings", |it| {
            it.api == Api::Dx12 && QUALCOMM.contains(&it.vendor)
        }),
        (ExchangedStores, "exchanged-stores", |it| {
            it.vendor == SAMSUNG || it.name.contains("Xclipse")
        }),
        // wgpu gives no version of the system, so those that are mended get it too.
        (HiddenDividends, "hidden-dividends", |it| it.name.starts_with("Apple")),
        // On DX12 naga works the ids out as wycl does.
        (AskedSubGroups, "asked-sub-groups", |it| {
            matches!(it.api, Api::Vulkan | Api::Metal) && it.is_hardware() && !it.is_tested()
        }),
        (NoIndirect, "no-indirect", |it| !it.has_indirect_calls),
    ];

    impl Workarounds {
        pub(crate) fn of(identity: &Identity<'_>) -> Self {
            let needed = ENTRIES.iter().filter(|(_, _, applies)| applies(identity));
            needed.fold(Self::default(), |set, (workaround, ..)| set.with(*workaround))
        }

        /// Lowers what the driver claims and cannot do.
        pub(crate) fn limit(self, capabilities: &mut Capabilities) {
            if self.has(ShortBindings) {
                let safe = Capabilities::portable().max_binding_bytes;
                capabilities.max_binding_bytes = capabilities.max_binding_bytes.min(safe);
            }
        }
    }

    impl Device {
        pub(crate) fn workarounds(&self) -> Workarounds {
            self.workarounds
        }
    }

    #[test]
    fn each_adapter_gets_its_own() {
        use DeviceKind::{Cpu, DiscreteGpu, IntegratedGpu};

        let names = |api, kind, vendor, name| {
            let set =
                Workarounds::of(&Identity { api, kind, vendor, name, has_indirect_calls: true });
            let held = ENTRIES.iter().filter(|entry| set.has(entry.0));
            held.map(|entry| entry.1).collect::<Vec<_>>().join(" ")
        };
        let on_windows = if cfg!(windows) { "watchdog" } else { "" };
        assert_eq!(names(Api::Vulkan, DiscreteGpu, NVIDIA, "NVIDIA H200"), on_windows);
        assert_eq!(names(Api::Vulkan, Cpu, 0x10005, "llvmpipe (LLVM 15)"), "");
        assert_eq!(
            names(Api::Vulkan, DiscreteGpu, 0x1002, "AMD Radeon RX 6600"),
            "watchdog exact-halves asked-sub-groups"
        );
        assert_eq!(
            names(Api::Metal, IntegratedGpu, 0, "Apple M2"),
            "watchdog receipts exact-halves small-groups hidden-dividends asked-sub-groups"
        );
        assert_eq!(
            names(Api::Dx12, IntegratedGpu, QUALCOMM[1], "Qualcomm(R) Adreno(TM) X1-85 GPU"),
            "watchdog exact-halves small-groups short-bindings"
        );
        assert!(
            names(Api::Vulkan, IntegratedGpu, SAMSUNG, "Xclipse 940").contains("exchanged-stores")
        );
    }
}
