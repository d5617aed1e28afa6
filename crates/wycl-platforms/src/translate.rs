//! Translates WGSL with the options that wgpu-hal gives to naga.

use anyhow::Result;
use naga::back::{hlsl, msl};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{Module, ResourceBinding, ShaderStage};

pub(crate) const ENTRY_POINT: &str = "wycl_main";

/// A shader without what its entry point does not use.
pub(crate) struct Shader {
    pub(crate) module: Module,
    info: ModuleInfo,
}

impl Shader {
    pub(crate) fn parse(source: &str) -> Result<Self> {
        let module = naga::front::wgsl::parse_str(source)?;
        let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;
        let (entry, overrides) = (Some((ShaderStage::Compute, ENTRY_POINT)), Default::default());
        let (module, info) =
            naga::back::pipeline_constants::process_overrides(&module, &info, entry, &overrides)?;
        Ok(Self { module: module.into_owned(), info: info.into_owned() })
    }

    fn bindings(&self) -> impl Iterator<Item = ResourceBinding> {
        self.module.global_variables.iter().filter_map(|(_, variable)| variable.binding)
    }

    /// Each buffer's or texture's slot is the number of its binding, and the buffers' sizes are in `sizes_slot`.
    pub(crate) fn msl(&self, sizes_slot: u8) -> Result<String> {
        let target = |at: ResourceBinding| {
            let slot = Some(at.binding as u8);
            (
                at,
                msl::BindTarget {
                    buffer: slot,
                    texture: slot,
                    mutable: true,
                    ..Default::default()
                },
            )
        };
        let resources = msl::EntryPointResources {
            resources: self.bindings().map(target).collect(),
            sizes_buffer: Some(sizes_slot),
            ..Default::default()
        };
        let options = msl::Options {
            lang_version: (3, 1),
            per_entry_point_map: [(ENTRY_POINT.to_owned(), resources)].into(),
            fake_missing_bindings: false,
            bounds_check_policies: BoundsCheckPolicies {
                index: BoundsCheckPolicy::Restrict,
                buffer: BoundsCheckPolicy::Restrict,
                image_load: BoundsCheckPolicy::Restrict,
                ..Default::default()
            },
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        let text = msl::write_string(&self.module, &self.info, &options, &Default::default())?.0;
        // Two overloads differ only in their address space, which C++ lacks.
        Ok(text.replace("threadgroup A *atomic_ptr", "volatile A *atomic_ptr"))
    }

    pub(crate) fn hlsl(&self, shader_model: hlsl::ShaderModel) -> Result<String> {
        let target = |at: ResourceBinding| {
            (at, hlsl::BindTarget { register: at.binding, ..Default::default() })
        };
        let options = hlsl::Options {
            shader_model,
            binding_map: self.bindings().map(target).collect(),
            fake_missing_bindings: false,
            zero_initialize_workgroup_memory: false,
            ..Default::default()
        };
        let mut text = String::new();
        hlsl::Writer::new(&mut text, &options, &Default::default()).write(
            &self.module,
            &self.info,
            None,
        )?;
        Ok(text)
    }
}
