//! Runs the cases of `owner` with the version of wgpu that the device is on.

use crate::harness::Case;

macro_rules! version {
    ($name:ident $(, $texture_field:ident)?) => {
        #[path = "."]
        mod $name {
            use wycl::$name as version;
            use wycl_runtime::internal::$name::handles;

            /// One texel of red, for cases to change.
            const TEXTURE: version::wgpu::TextureDescriptor<'_> = version::wgpu::TextureDescriptor {
                label: None,
                size: version::wgpu::Extent3d { width: 1, height: 1, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: version::wgpu::TextureDimension::D2,
                format: version::wgpu::TextureFormat::R8Unorm,
                usage: version::wgpu::TextureUsages::TEXTURE_BINDING,
                view_formats: &[],
                $($texture_field: None,)?
            };

            #[allow(clippy::duplicate_mod, reason = "each version compiles it with its own wgpu")]
            #[path = "owner/mod.rs"]
            pub(super) mod owner;
        }
    };
}

#[cfg(feature = "wgpu30")]
version!(wgpu30);
version!(wgpu31, texture_binding_view_dimension);

#[cfg(not(feature = "wgpu30"))]
pub(super) fn cases() -> Vec<Case> {
    wgpu31::owner::cases()
}

#[cfg(feature = "wgpu30")]
pub(super) fn cases() -> Vec<Case> {
    use wycl_runtime::internal::Runtime;

    let either = |(on_30, on_31): (Case, Case)| Case {
        run: Box::new(move |bench| match bench.native.wgpu_version() {
            30 => (on_30.run)(bench),
            _ => (on_31.run)(bench),
        }),
        ..on_31
    };
    wgpu30::owner::cases().into_iter().zip(wgpu31::owner::cases()).map(either).collect()
}
