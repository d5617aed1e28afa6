//! Textures as sources.
//!
//! One level of one layer poses as a buffer that holds its texels row by row. Views and planners work
//! with those addresses, and a shader's loader turns each into coordinates.

use std::ops::Range;
use std::sync::Arc;

use wycl_shaders::runtime::COPY_TEXELS;

use super::{Arguments, Binding, Copies, Job, Params, Storage, Verdict};
use crate::backend::{Handle, TextureType};
use crate::cut::{Cut, elements_in};
use crate::element::ElementType;
use crate::error::check_limit;
use crate::layout::{Layout, MAX_RANK};
use crate::raw::{RawBuffer, RawView, Runtime};
use crate::wgsl::{Shader, Words};
use crate::{Error, Order, Queue, Result};

/// The texels that a [`Storage`] stands for.
#[derive(Clone, Copy)]
pub(crate) struct Texels {
    pub(crate) ty: TextureType,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) level: u32,
    pub(crate) layer: u32,
}

impl Queue {
    /// The view of `texels` in the back end's view of a whole texture.
    pub(crate) fn view_of_texels(
        &self,
        texture: (Handle, Verdict),
        texels: Texels,
        element: ElementType,
    ) -> RawView {
        let shape = [texels.height, texels.width].map(u64::from);
        let layout = Layout::dense(&shape, Order::RowMajor, element.size.into());
        let len = layout.count() * u64::from(element.size);
        let copies = Copies { can_be_source: false, can_be_target: false };
        let memory = self.context.memory(texture, len.next_multiple_of(4), copies);
        memory.lend();
        let storage = self.context.storage(memory, len, None, Some(texels)).into();
        RawView { queue: self.clone(), storage, element, layout }
    }
}

impl Storage {
    /// How a shader must declare it, if it is a texture.
    pub fn texture_type(&self) -> Option<TextureType> {
        self.texels.map(|texels| texels.ty)
    }

    /// The bytes in a row of a texture. A binding of one starts where a row does.
    pub fn row_bytes(&self) -> Option<u64> {
        self.texels.map(|texels| self.len / u64::from(texels.height))
    }
}

impl Binding {
    /// For a texture, the constant that [`Shader::bind_texture`] declares.
    pub(super) fn placement(&self) -> Option<[u32; 4]> {
        let Texels { width, level, layer, .. } = self.storage.texels?;
        Some([width, (self.range.start / self.storage.row_bytes()?) as u32, level, layer])
    }
}

impl RawView {
    /// Refuses a texture, which wycl can only read as a source.
    pub fn check_is_buffer(&self) -> Result<()> {
        let cause = "a texture can be neither an output nor a buffer";
        match self.storage.texels {
            Some(_) => {
                Err(Error::InvalidView { shape: self.layout.shape.to_vec(), cause: cause.into() })
            }
            None => Ok(()),
        }
    }
}

impl Job {
    /// Appends a copy of the texels of `view` in row-major order, and returns that copy.
    pub(crate) fn copy_texels(&mut self, view: &RawView, ty: TextureType) -> Result<RawBuffer> {
        let RawView { queue, storage, element, layout } = view;
        check_limit("texels in a download", layout.count(), u32::MAX.into())?;
        let (size, limits) = (u64::from(element.size), queue.capabilities());
        let (copy, group_size) =
            (self.scratch(element.clone(), layout.count())?, self.copy_group_size());
        let pipeline =
            queue.pipeline(("texels", ty, element), COPY_TEXELS, &|shader, kernel| {
                let (words, destination) =
                    (Words::for_storing(element), Shader::in_kernel("destination"));
                kernel.set("GROUP_SIZE", group_size);
                kernel.set("ELEMENT_BYTES", element.size);
                kernel.import("DestinationWord", words.item());
                kernel.import("load", shader.bind_texture("source".into(), ty, element, 1));
                kernel.import("store", shader.storer(&destination, words, element));
                Ok(())
            })?;
        let mut axes = [[1, 0, 0, 0]; MAX_RANK];
        for (axis, (&len, stride)) in
            axes.iter_mut().zip(layout.shape.iter().zip(&layout.strides).rev())
        {
            *axis = [len as u32, (stride / size as i64) as u32, 0, 0];
        }
        let most = elements_in(limits.max_binding_bytes - Binding::SLACK, size, element.size)
            .min(u64::from(limits.max_groups).pow(2).saturating_mul(group_size.into()));
        for part in Cut::in_order(vec![copy.len], most).boxes().filter(|_| copy.len > 0) {
            let Range { start, end } = part[0];
            let destination = Binding::covering(&copy.storage, start * size..end * size);
            let params = Params::new((end - start).div_ceil(group_size.into()), limits.max_groups)
                .word("origin", layout.offset / size)
                .word("first", start)
                .word("count", end - start)
                .word("destination_start", destination.local(start * size))
                .words("axes", axes.as_flattened());
            let mut arguments = Arguments::default();
            arguments.bind("source", Binding::covering(storage, 0..storage.len));
            arguments.bind("destination", destination);
            self.dispatch(Arc::clone(&pipeline), &params, arguments)?;
        }
        Ok(copy)
    }
}
