//! Assembles the shader of a user's kernel.

use super::accessor::Access;
use super::launch::Grouping;
use super::{END, Handler, Launch, VOTE};
use crate::wgsl::{Collectives, Scope, Shader, Words};
use crate::{Element, Result};

/// What the runtime gives a kernel's body, and what [`Handler::sub_groups`] adds.
pub(super) const ITEM_NAMES: [&str; 6] =
    ["id", "local_id", "local_linear_id", "group_id", "local_range", "group_range"];
pub(super) const SUB_GROUP_NAMES: [&str; 4] =
    ["sub_group_id", "sub_group_range", "sub_group_local_id", "sub_group_local_range"];

/// What the check of barriers takes of workgroup memory. A vote takes the same.
const CHECK_BYTES: u64 = 32;

impl Handler {
    pub(super) fn assemble(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        launch: &Launch,
        grouping: Grouping,
    ) -> Result<()> {
        shader.push(wycl_shaders::runtime::KERNEL);
        // A group algorithm may store too.
        if self.extensions.iter().all(|extension| extension.collective_name().is_none()) {
            shader.unraced = self.environment.unraced(&launch.body, launch.dimensions as usize);
        }
        let mut user = self.environment.scope();
        let mut prologue = self.environment.declare(shader, &mut user, ("kernel", &launch.body))?;
        let (mut begin, mut end) = (String::new(), String::new());
        for extension in &self.extensions {
            let hooks = extension.declare(shader, &mut user, &prologue, grouping.size)?;
            begin.extend(hooks.begin.map(|hook| hook + "(local); "));
            end.extend(hooks.end.map(|hook| hook + "(local, group); "));
        }
        kernel.set("DIMENSIONS", launch.dimensions);
        kernel.set("READS_RANGE", launch.device_range.is_some());
        kernel.set("IS_REVERSED", launch.closure.is_some());
        if launch.device_range.is_some() {
            kernel.import("range_start", shader.constant(&u32::element_type()));
            kernel.import("range_words", shader.bind("range".into(), Words::Plain.item(), false));
        }

        let mut header = "fn wycl_private_run_item(id: vec3<u32>)";
        if let Some([x, y, z]) = launch.local_range {
            header = "fn wycl_private_run_nd_item(id: vec3<u32>, local_id: vec3<u32>, \
                      local_linear_id: u32, group_id: vec3<u32>, group_range: vec3<u32>)";
            prologue += &format!("const local_range = vec3({x}u, {y}u, {z}u); ");
            for name in SUB_GROUP_NAMES.iter().filter(|_| self.has_sub_groups) {
                prologue += &format!(
                    "let {name} = wycl_private_sub_group.{}; ",
                    &name["sub_group_".len()..]
                );
            }
            kernel.set("LOCAL_X", x);
            kernel.set("LOCAL_Y", y);
            kernel.set("LOCAL_Z", z);
            self.check_barriers(shader, kernel, &mut user, &launch.body, [x, y, z])?;
            shader.uses_sub_groups |= self.has_sub_groups;
            (user.takes_barriers, user.takes_sub_groups) = (true, self.has_sub_groups);
            for name in SUB_GROUP_NAMES.iter().filter(|_| !self.has_sub_groups) {
                shader.hint(&format!("`{name}`"), "call `sub_groups()` on the handler to get it");
            }
        } else {
            kernel.set("GROUP_SIZE", grouping.size);
            kernel.set("HAS_ROUNDS", grouping.has_rounds);
            for name in &ITEM_NAMES[1..] {
                shader
                    .source_map
                    .hint(format!("`{name}`"), "only `parallel_for_nd_range` has it".into());
            }
        }
        user.push_function("kernel", header, &prologue, &launch.body);
        let prefix = shader.add(user)?;
        if launch.closure.is_some() {
            end += &format!("{prefix}{END}(); ");
        }
        kernel.push(format!(
            "fn begin(local: u32) {{ {begin}}} fn end(local: u32, group: u32) {{ {end}}}"
        ));
        Ok(())
    }

    /// Has the kernel check as it runs that all invocations reach each barrier, if some might not. It is an error
    /// if they are sure not to.
    fn check_barriers(
        &self,
        shader: &mut Shader,
        kernel: &mut Scope<'_>,
        user: &mut Scope<'_>,
        body: &str,
        local_range: [u32; 3],
    ) -> Result<()> {
        let algorithms = self.extensions.iter().filter_map(|extension| extension.collective_name());
        let functions: Vec<_> = self.environment.function_texts().collect();
        let varying = self.extensions.iter().filter_map(|extension| extension.varying_name());
        let atomics = self.environment.accessors.iter().filter(|own| own.access == Access::Atomic);
        let varying = varying.flat_map(|name| [name.to_owned(), format!("{name}_init")]);
        let varying =
            Vec::from_iter(varying.chain(atomics.map(|own| format!("{}_load", own.name))));
        let collectives = Collectives::among(&functions, algorithms, &varying);
        // A browser refuses such a kernel by itself.
        shader.counts_barriers =
            collectives.may_diverge(body, local_range)? && !cfg!(target_family = "wasm");
        let room = u64::from(self.queue.capabilities().max_local_memory_bytes)
            - self.local_bytes(local_range.iter().product());
        kernel.set("CHECKS_BARRIERS", shader.counts_barriers);
        kernel.set("HAS_ROOM", room >= CHECK_BYTES);
        kernel
            .set("HAS_ROOM_TO_VOTE", room >= CHECK_BYTES * (1 + u64::from(shader.counts_barriers)));
        if functions.iter().chain([&body]).any(|text| text.contains(&Shader::in_kernel(VOTE[0]))) {
            VOTE.into_iter().for_each(|function| kernel.export(function));
        }
        if shader.counts_barriers {
            kernel.export("note_barrier");
            kernel.export("note_place");
            let waits = |text: &str| (text.to_owned(), collectives.statements_in(text));
            user.waits = functions.iter().copied().chain([body]).map(waits).collect();
        }
        Ok(())
    }
}
