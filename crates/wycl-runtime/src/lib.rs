//! The runtime of wycl: devices, queues, buffers, views, events and command groups, over wgpu.
//!
//! Depend on the `wycl` crate, which re-exports this one and adds the reductions.

// wycl's other crates build on this one without choosing a version of wgpu.
#![cfg_attr(not(any(feature = "wgpu30", feature = "wgpu31")), allow(unused))]

mod array;
mod backend;
mod buffer;
mod cache;
mod capabilities;
mod command_group;
mod compiler;
mod cut;
mod device;
mod download;
mod element;
mod error;
mod event;
mod few;
mod gpu;
mod layout;
mod length;
mod origin;
mod pending;
mod plan;
mod prefix;
#[cfg(not(target_family = "wasm"))]
mod preparing;
#[cfg(not(target_family = "wasm"))]
mod pretence;
mod queue;
mod raw;
mod raw_array;
mod view;
#[cfg(feature = "wgpu30")]
pub mod wgpu30;
#[cfg(feature = "wgpu31")]
pub mod wgpu31;
mod wgsl;
mod workarounds;

pub use array::Array;
pub use buffer::Buffer;
pub use capabilities::Capabilities;
pub use command_group::{Atomic, Handler, Kernel, Launch};
pub use device::{Device, DeviceKind};
pub use download::Download;
pub use element::{Element, Value};
pub use error::{Error, Result, SourceLocation};
pub use event::Event;
pub use half::{bf16, f16};
pub use layout::{MAX_RANK, Order, unravel_index};
pub use pending::Pending;
pub use plan::{Encoder, Plan};
pub use prefix::{Prefix, WithLength};
#[cfg(not(target_family = "wasm"))]
pub use preparing::Preparing;
pub use queue::{Queue, Usage};
pub use view::{Accessible, Place, View};
pub use wycl_derive::Element;

/// What `#[derive(Element)]` expands to. Any release may change it.
#[doc(hidden)]
pub mod __derive {
    pub use crate::element::{
        ElementType, Field, NotPod, Owned, PodProbe, Sealed, Value, ValueType, ViaPod,
    };
}

/// What wycl's other crates build on. Any release may change it.
#[doc(hidden)]
pub mod internal {
    pub use crate::array::{array_of, decoded};
    pub use crate::backend::{Api, TextureType};
    pub use crate::cache::Cache;
    pub use crate::command_group::{
        Access, Code, END, Environment, Extension, Handle, Holding, Hooks, Lowerable, Part, Reach,
        Site, VOTE, extend,
    };
    pub use crate::compiler::Compiler;
    pub use crate::cut::{Cut, elements_in};
    pub use crate::device::{as_if_compiled_by, as_if_on, beside};
    pub use crate::element::{
        ElementType, Field, Kind, Owned, Packing, ScalarType, ValueKind, ValueType, decode,
        decode_onto, encode, try_decode,
    };
    pub use crate::error::{OffsetFault, check_limit};
    pub use crate::few::sort_few;
    pub use crate::gpu::{Arguments, Binding, Bound, Job, Params, Pipeline, Storage};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::gpu::{Killed, Submitted};
    pub use crate::layout::{Layout, PerAxis, element_count, resolve_axes};
    pub use crate::length::{Copying, Leftovers, Length};
    pub use crate::origin::{Mistake, Origin, blaming};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::pending::block_on;
    pub use crate::pending::{BoxFuture, MaybeSend, MaybeSync, pending, started};
    #[cfg(not(target_family = "wasm"))]
    pub use crate::pretence::{TUNINGS, as_if};
    pub use crate::raw::{Internal, RawBuffer, RawView, Runtime};
    pub use crate::raw_array::{Change, Convert, RawArray, is_slowest, loses_length};
    pub use crate::static_text;
    pub use crate::view::raw_place;
    #[cfg(not(target_family = "wasm"))]
    pub use crate::wgsl::cost_of;
    pub use crate::wgsl::{
        Alignment, Scope, Shader, Signature, Text, Words, check_name, faults_in, has_loops,
        mentions, panic_number, raising,
    };
    pub use crate::workarounds::Workaround;

    /// For the npm package, which works on JavaScript's own objects.
    #[cfg(all(feature = "browser", target_family = "wasm"))]
    pub mod browser {
        pub use crate::backend::browser::*;
    }

    /// For tests and benchmarks that play the owner, or the driver, of a device of wgpu 30.
    #[cfg(feature = "wgpu30")]
    pub mod wgpu30 {
        pub use crate::wgpu30::backend::internal::*;
    }

    /// For tests and benchmarks that play the owner, or the driver, of a device of wgpu 31.
    #[cfg(feature = "wgpu31")]
    pub mod wgpu31 {
        pub use crate::wgpu31::backend::internal::*;
    }
}
