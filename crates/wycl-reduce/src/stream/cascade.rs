use wycl_engine::internal::Spec;
use wycl_runtime::{Queue, Result};

use crate::partial::fold_rows;

/// Merges rows of accumulators as they arrive, like a counter that carries: memory and the chain
/// of additions both grow with the logarithm of their number.
pub struct Cascade {
    width: u64,
    /// The rows that one merge takes.
    fan_in: usize,
    /// Higher levels hold earlier rows.
    levels: Vec<Vec<u8>>,
}

#[allow(missing_docs)]
impl Cascade {
    pub fn new(width: u64, fan_in: usize) -> Self {
        Self { width, fan_in, levels: Vec::new() }
    }

    /// One for `width` of so many `outputs` in all, whose unmerged rows take little memory, or else are only two.
    pub fn sized(queue: &Queue, operator: &Spec, width: u64, outputs: u64) -> Self {
        const LEVEL_BYTES: u64 = 4 << 20;
        const MAX_FAN_IN: u64 = 256;

        let room = LEVEL_BYTES.min(queue.capabilities().max_buffer_bytes / 4);
        let row_bytes = outputs.max(1).saturating_mul(operator.accumulator.size.into());
        Self::new(width, (room / row_bytes).clamp(2, MAX_FAN_IN) as usize)
    }

    pub async fn push(&mut self, queue: &Queue, operator: &Spec, mut row: Vec<u8>) -> Result<()> {
        if self.width == 0 {
            return Ok(());
        }
        for level in &mut self.levels {
            level.extend(&row);
            if level.len() < self.fan_in * row.len() {
                return Ok(());
            }
            let merged = fold_rows(
                queue,
                operator.merging().unfinished(),
                &std::mem::take(level),
                self.width,
            )?;
            row = merged.await?;
        }
        self.levels.push(row);
        Ok(())
    }

    /// Merges all that is left, and finishes it with `operator`.
    pub async fn finish(self, queue: &Queue, operator: &Spec) -> Result<Vec<u8>> {
        let mut later = Vec::new();
        let top = self.levels.len().saturating_sub(1);
        for (n, mut rows) in self.levels.into_iter().enumerate() {
            rows.append(&mut later);
            let merging =
                if n == top { operator.merging() } else { operator.merging().unfinished() };
            later = fold_rows(queue, merging, &rows, self.width)?.await?;
        }
        Ok(later)
    }
}
