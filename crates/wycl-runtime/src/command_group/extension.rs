use std::hash::Hasher;

use crate::Result;
use crate::gpu::{Arguments, Job};
use crate::wgsl::{Scope, Shader};

/// The launch that an extension becomes part of.
#[derive(Clone, Copy, Debug)]
pub struct Site {
    /// Invocations in a workgroup.
    pub group_size: u32,
    /// Workgroups in all of the launch's dispatches.
    pub groups: u64,
}

/// Functions that every invocation of a workgroup calls together, by their global names.
#[derive(Default)]
pub struct Hooks {
    /// `fn(local: u32)`, before the user's kernel.
    pub begin: Option<String>,
    /// `fn(local: u32, group: u32)`, after it. Groups are numbered through the whole launch.
    pub end: Option<String>,
}

/// Adds functions and follow-up work to a command group. The global `wycl_private_item` holds
/// the current item's linear id, as a `wycl_u64`. With sub-groups, `wycl_private_sub_group` holds its place among those.
pub trait Extension {
    /// Hashes all that [`Extension::declare`] depends on, apart from the group size.
    fn hash(&self, state: &mut dyn Hasher);

    /// Bytes of workgroup memory that it declares.
    fn local_bytes(&self, group_size: u32) -> u64;

    /// Whether it needs the workgroups of an `nd_range`. If not, it gains from long-lived ones.
    fn needs_nd_range(&self) -> bool;

    /// The user's name for its functions, if all invocations of a workgroup must call those together.
    fn collective_name(&self) -> Option<&str> {
        None
    }

    /// The same, if they may give each invocation another result though all give them the same arguments.
    fn varying_name(&self) -> Option<&str> {
        None
    }

    /// Declares its code, and imports into `user` what the kernel may call. `prologue` brings the
    /// kernel's constants into a function there.
    fn declare<'a>(
        &'a self,
        shader: &mut Shader,
        user: &mut Scope<'a>,
        prologue: &str,
        group_size: u32,
    ) -> Result<Hooks>;

    /// Adds the bindings and constants that it declared.
    fn bind(&mut self, job: &mut Job, site: Site, arguments: &mut Arguments) -> Result<()>;

    /// Appends the work that follows the kernel.
    fn finish(&self, _job: &mut Job) -> Result<()> {
        Ok(())
    }
}
