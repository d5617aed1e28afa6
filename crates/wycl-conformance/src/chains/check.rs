//! Compares what the device gives with the model.

use std::ops::Range;

use wycl::Event;

use super::chain::Chain;
use super::draw::Live;
use super::ending::{Arrival, arrival};
use super::kind::Value;
use super::model::{Elements, Faults};
use crate::harness::{Checked, ensure_same};

/// A buffer with errors is read in stretches that all have them or all do not. So many of those are read.
const MAX_STRETCHES: usize = 9;

/// Results that are on their way to the host, and what they should be.
pub(super) struct Awaited {
    what: String,
    arrival: Arrival,
    results: Vec<Elements>,
    faults: Faults,
}

impl Chain<'_> {
    /// Holds the latest step to `results`, or to one of `faults` if there are any.
    pub(super) fn expect(&mut self, arrival: Arrival, results: Vec<Elements>, faults: Faults) {
        self.awaited.push(Awaited {
            what: format!("line {}", self.log.len()),
            arrival,
            results,
            faults,
        });
    }

    pub(super) fn expect_event(&mut self, event: Event, faults: Faults) {
        self.expect(Box::pin(async move { event.await.map(|()| Vec::new()) }), Vec::new(), faults);
    }

    pub(super) async fn check_all(&mut self) -> Checked {
        for live in self.draw.live.clone() {
            self.download(live)?;
        }
        self.check_awaited().await
    }

    pub(super) async fn check_buffer(&mut self, live: Live) -> Checked {
        self.download(live)?;
        self.check_awaited().await
    }

    fn download(&mut self, live: Live) -> Checked {
        let cells = self.draw.model.buffers[live.buffer].clone();
        let (mut stretches, mut start) = (Vec::<Range<usize>>::new(), 0);
        for stretch in cells.chunk_by(|a, b| a.faults.any() == b.faults.any()) {
            stretches.push(start..start + stretch.len());
            start += stretch.len();
        }
        // An odd step meets both sorts of stretches.
        let step = (stretches.len() / MAX_STRETCHES) | 1;
        let last = stretches.pop();
        for range in stretches.into_iter().step_by(step).chain(last) {
            // Each element must have the error, and those at the ends are the likeliest not to.
            let ends = [range.start..range.start + 1, range.end - 1..range.end];
            for range in if cells[range.start].faults.any() { ends.to_vec() } else { vec![range] } {
                let (part, wide) = (&cells[range.clone()], range.start as u64..range.end as u64);
                self.awaited.push(Awaited {
                    what: format!("b{}[{range:?}]", live.buffer),
                    arrival: typed!(live.kind, any T => arrival(self.memory.whole::<T>(live.buffer)?.slice(wide)?.download())),
                    results: vec![part.iter().map(|cell| Some(cell.value)).collect()],
                    faults: part[0].faults,
                });
            }
        }
        Ok(())
    }

    async fn check_awaited(&mut self) -> Checked {
        for Awaited { what, arrival, results, faults } in std::mem::take(&mut self.awaited) {
            let expected = faults.names().collect::<Vec<_>>().join(" or ");
            match arrival.await {
                Err(error) => {
                    let expected = if faults.any() { &expected } else { "no error" };
                    ensure!(
                        faults.explain(&error),
                        "{what}: expected {expected}, found that {error}"
                    );
                }
                Ok(found) => {
                    ensure!(!faults.any(), "{what}: expected {expected}, found no error");
                    for (found, results) in found.iter().zip(results) {
                        ensure_same(
                            found,
                            &results.into_iter().flatten().collect::<Vec<Value>>(),
                            &what,
                        )?;
                    }
                }
            }
        }
        Ok(())
    }
}
