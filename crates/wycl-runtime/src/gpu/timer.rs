use std::sync::Arc;
use std::time::Duration;

use super::Context;
use super::readback::Readback;
use crate::{Pending, Result};

/// Two timestamps on their way to the host.
pub(super) struct Timer {
    pub(super) queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readback: Readback,
}

impl Timer {
    pub(super) fn new(context: &Arc<Context>) -> Result<Self> {
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        let (queries, _) = context.guarded(|| context.gpu.create_query_set(&descriptor))?;
        let (resolved, _) = context
            .create_buffer(16, wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC)?;
        Ok(Self { queries, readback: context.readback(&resolved, 0..16)?, resolved })
    }

    pub(super) fn resolve(&self, encoder: &mut wgpu::CommandEncoder) {
        encoder.resolve_query_set(&self.queries, 0..2, &self.resolved, 0);
        self.readback.encode(encoder);
    }

    pub(super) fn read(
        self,
        context: &Context,
        index: Option<wgpu::SubmissionIndex>,
    ) -> Result<Pending<Duration>> {
        let nanoseconds_per_tick = f64::from(context.queue.get_timestamp_period());
        self.readback.map(index, move |bytes| {
            let [start, end]: [u64; 2] = bytemuck::pod_read_unaligned(bytes);
            Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_per_tick) as u64)
        })
    }
}
