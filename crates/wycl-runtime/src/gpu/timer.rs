use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use futures::future::Shared;

use super::Context;
use crate::pending::pending;
use crate::{Pending, Result};

/// Timestamps for the start and the end of a submission's kernels.
pub(super) struct Timer(pub(super) wgpu::QuerySet);

impl Timer {
    pub(super) fn new(context: &Context) -> Result<Self> {
        #[cfg(not(target_family = "wasm"))]
        context.make_room_for_timer()?;
        let descriptor =
            wgpu::QuerySetDescriptor { label: None, ty: wgpu::QueryType::Timestamp, count: 2 };
        Ok(Self(context.guarded(|| context.gpu.create_query_set(&descriptor))?.0))
    }

    /// Await this only once the submission `index` has ended: Metal gives zeros for timestamps that
    /// are resolved any sooner.
    #[cfg_attr(target_family = "wasm", allow(unused_variables))]
    pub(super) fn into_time(
        self,
        context: &Arc<Context>,
        index: Option<wgpu::SubmissionIndex>,
    ) -> Shared<Pending<Duration>> {
        let time = pending(self.read(Arc::clone(context))).shared();
        #[cfg(not(target_family = "wasm"))]
        context.note_timer(index, &time);
        time
    }

    async fn read(self, context: Arc<Context>) -> Result<Duration> {
        let usage = wgpu::BufferUsages::QUERY_RESOLVE | wgpu::BufferUsages::COPY_SRC;
        let (resolved, _) = context.create_buffer(16, usage)?;
        let readback = context.readback(&resolved, 0..16)?;
        let (index, _) = context.submit_commands(|encoder| {
            encoder.resolve_query_set(&self.0, 0..2, &resolved, 0);
            readback.encode(encoder);
        })?;
        let ticks = readback.map(index, bytemuck::pod_read_unaligned::<[u64; 2]>)?;
        let [start, end] = ticks.await?;
        let nanoseconds_per_tick = f64::from(context.queue.get_timestamp_period());
        Ok(Duration::from_nanos((end.saturating_sub(start) as f64 * nanoseconds_per_tick) as u64))
    }
}
