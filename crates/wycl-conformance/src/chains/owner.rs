//! Plays the owner of an adopted device, on the version of wgpu that it has.

use wycl::{Plan, Queue, Result};

/// The owner's command encoder.
pub(super) trait Encoder {
    fn record(&mut self, plan: &Plan) -> Result<()>;
    fn submit(self: Box<Self>, queue: &Queue);
}

macro_rules! version {
    ($name:ident) => {
        mod $name {
            use wycl::$name::wgpu::CommandEncoder;
            use wycl_runtime::internal::$name::handles;

            use super::{Encoder, Plan, Queue, Result};

            pub(super) fn adopt(native: &Queue) -> Result<Queue> {
                wycl::$name::adopt(handles(native).0, handles(native).1)
            }

            pub(super) fn encoder(queue: &Queue) -> Box<dyn Encoder> {
                Box::new(handles(queue).0.create_command_encoder(&Default::default()))
            }

            impl Encoder for CommandEncoder {
                fn record(&mut self, plan: &Plan) -> Result<()> {
                    plan.record(self)
                }

                fn submit(self: Box<Self>, queue: &Queue) {
                    handles(queue).1.submit([self.finish()]);
                }
            }
        }
    };
}

#[cfg(feature = "wgpu30")]
version!(wgpu30);
version!(wgpu31);

/// Another queue on the device of `native`.
pub(super) fn adopt(native: &Queue) -> Result<Queue> {
    #[cfg(feature = "wgpu30")]
    if wycl_runtime::internal::Runtime::wgpu_version(native) == 30 {
        return wgpu30::adopt(native);
    }
    wgpu31::adopt(native)
}

pub(super) fn encoder(queue: &Queue) -> Box<dyn Encoder> {
    #[cfg(feature = "wgpu30")]
    if wycl_runtime::internal::Runtime::wgpu_version(queue) == 30 {
        return wgpu30::encoder(queue);
    }
    wgpu31::encoder(queue)
}
