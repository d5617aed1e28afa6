//! Errors that kernels find, and their way to the host.
//!
//! Work that wycl submits has its status word read back, in the queue's order. A recorded plan runs
//! whenever the device's owner submits it, so its errors stay on the device: each part of a buffer
//! that it writes has a word in the ledger. Later work reads, passes on and clears such words with
//! commands of its own, and so in the device's order.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use futures_channel::oneshot;

use super::batch::Mapping;
use super::bind::{BINDING_ALIGNMENT, Contents};
use super::readback::NOT_MAPPED;
use super::storage::Memory;
use super::submit::{Checks, InUse};
use super::work::{Access, Step};
use super::{Binding, Context, Pipeline, Verdict, Work, lock};
use crate::backend::{Command, Handle, Role};
use crate::error::{OffsetFault, check_limit};
use crate::pending::pending;
use crate::raw::Runtime;
use crate::wgsl::MISSED_BARRIER;
use crate::{Error, Queue, Result};

const MAX_WORDS: u64 = 8192;
/// A word that is always zero, and one in which a plan gathers the errors of its inputs.
const ZERO: u32 = 0;
const GATHERED: u32 = 1;
/// An entry of the table is a `wycl_Params` of `ledger.wgsl`.
const ENTRY_BYTES: usize = 32;
const WORD_IN_ENTRY: usize = 16;

pub(super) struct Ledger {
    words: Binding,
    table: Arc<Memory>,
    pipeline: Arc<Pipeline>,
    /// With a zero for the status.
    bind_group: Handle,
    zero: Binding,
    len: u64,
    free: Arc<Mutex<Vec<u32>>>,
}

/// A place in the ledger.
pub(super) struct Word {
    index: u32,
    free: Arc<Mutex<Vec<u32>>>,
}

impl Drop for Word {
    fn drop(&mut self) {
        lock(&self.free).push(self.index);
    }
}

/// The error in a word that a kernel wrote: about offsets, a key, a length, a barrier or a range.
fn interpret(status: u32) -> Result<()> {
    let fault = match !status % 4 {
        _ if status == 0 => return Ok(()),
        _ if status == 3 => return Err(Error::LengthPastCapacity),
        _ if status == 7 => {
            return Err(Error::Shader { message: MISSED_BARRIER.into(), location: None });
        }
        _ if status == 11 => {
            return Err(Error::InvalidArgument {
                name: "the range of the data",
                cause: "is infinite, so give the bins a range".into(),
            });
        }
        0 => return Err(Error::InvalidKey { position: (!status / 4).into() }),
        1 => OffsetFault::Decreases,
        2 => OffsetFault::PastEnd,
        _ => OffsetFault::Negative,
    };
    Err(fault.at((!status / 4).into()))
}

fn words_of(accesses: &[Access], only_replaced: bool) -> Vec<Arc<Word>> {
    let mut words = Vec::new();
    accesses.iter().for_each(|access| {
        lock(&access.storage.marks).words(&access.extent, only_replaced, &mut words)
    });
    words
}

impl Ledger {
    fn bind(
        context: &Context,
        pipeline: &Pipeline,
        table: &Memory,
        bindings: [&Binding; 2],
    ) -> Result<Handle> {
        let bindings = &bindings.map(Binding::clone);
        let contents =
            Contents { pipeline, uniforms: [table; 2], uniform_lens: [ENTRY_BYTES; 2], bindings };
        Ok(context.bind_group(&contents)?.handle)
    }

    /// Adds the errors of the word `from`, and of the `status` in a plan's bind group, to the word `to`.
    fn pass(&self, from: u32, to: u32, status: Option<&Handle>) -> Step {
        let command = Command::Dispatch {
            pipeline: self.pipeline.handle.clone(),
            bind_group: status.unwrap_or(&self.bind_group).clone(),
            offsets: [to, from].map(|index| index * BINDING_ALIGNMENT as u32),
            grid: [1, 1],
        };
        Step { command, uses: vec![(Arc::clone(&self.words.storage.memory), true)], uniforms: None }
    }

    fn clear(&self, index: u32) -> Step {
        self.pass(index, index, None)
    }

    fn new_word(&self, context: &Context) -> Result<Arc<Word>> {
        let index = lock(&self.free).pop();
        let used = index.map_or(self.len + 1, |_| 0);
        check_limit("outputs of recorded plans that may have a late error", used, self.len)?;
        let word = Word { index: index.unwrap_or(ZERO), free: Arc::clone(&self.free) };
        let (words, at) = (&self.words.storage.memory.handle, 4 * u64::from(word.index));
        context.guarded(|backend| backend.write_buffer(words, at, &[0; 4]))?;
        Ok(Arc::new(word))
    }
}

impl Queue {
    /// Makes all that recording `work` will need.
    pub(super) fn prepare_for_recording(&self, work: &mut Work) -> Result<()> {
        let Some(status) = &work.status else { return Ok(()) };
        if self.context.ledger.get().is_none() {
            let _ = self.context.ledger.set(self.new_ledger()?);
        }
        let Ledger { pipeline, table, words, .. } =
            self.context.ledger.get().expect("it has just been set");
        work.status_in_ledger =
            Some(Ledger::bind(&self.context, pipeline, table, [words, status])?);
        Ok(())
    }

    fn new_ledger(&self) -> Result<Ledger> {
        let (context, limits) = (&**self.context, self.capabilities());
        let len = MAX_WORDS
            .min(limits.max_buffer_bytes / BINDING_ALIGNMENT)
            .min(limits.max_binding_bytes / 16 * 4);
        let mut entries = vec![0; (len * BINDING_ALIGNMENT) as usize];
        for (entry, index) in entries.chunks_mut(BINDING_ALIGNMENT as usize).zip(0u32..) {
            entry[WORD_IN_ENTRY..][..4].copy_from_slice(&index.to_le_bytes());
        }
        let table = context.create_buffer(entries.len() as u64, Role::Data)?;
        context.guarded(|backend| backend.write_buffer(&table.handle, 0, &entries))?;
        let words = Binding::covering(&context.allocate(4 * len)?, 0..4 * len);
        let zero = Binding::covering(&context.allocate(4)?, 0..4);
        let pipeline = self.pipeline("ledger", wycl_shaders::runtime::LEDGER, &|shader, _| {
            shader.reserve_constants(ENTRY_BYTES as u32 / 4);
            Ok(())
        })?;
        let bind_group = Ledger::bind(context, &pipeline, &table, [&words, &zero])?;
        let free = Arc::new(Mutex::new((GATHERED + 1..len as u32).rev().collect()));
        Ok(Ledger { words, table, pipeline, bind_group, zero, len: len - 2, free })
    }
}

pub(super) type Checker = fn(&Arc<Context>, &Work, &mut Vec<Mapping>) -> Result<Checks>;

impl Context {
    /// Until a kernel can report an error there is nothing to check, and a program that has no such
    /// kernel does not link the checks.
    pub(super) fn start_checking(&self) {
        self.checker.get_or_init(|| Self::make_checks);
    }

    /// The checks around `work` when wycl submits it.
    pub(super) fn checks(
        self: &Arc<Self>,
        work: &Work,
        mappings: &mut Vec<Mapping>,
    ) -> Result<Checks> {
        self.checker.get().map_or(Ok(Checks::default()), |check| check(self, work, mappings))
    }

    fn make_checks(self: &Arc<Self>, work: &Work, mappings: &mut Vec<Mapping>) -> Result<Checks> {
        let mut checks = Checks::default();
        if let Some(ledger) = self.ledger.get() {
            let indices: Vec<_> =
                words_of(&work.accesses, false).iter().map(|word| word.index).collect();
            if !indices.is_empty() {
                let step = self.watch(
                    &ledger.words.storage.memory,
                    indices,
                    mappings,
                    &mut checks.verdict,
                )?;
                checks.before.push(step);
            }
            checks.after.extend(
                words_of(&work.overwritten, true).iter().map(|word| ledger.clear(word.index)),
            );
        }
        if let Some(status) = &work.status {
            let step =
                self.watch(&status.storage.memory, vec![0], mappings, &mut checks.verdict)?;
            if work.runs_once {
                checks.last = Some((step.command, Arc::clone(&status.storage)));
            } else {
                checks.after.push(step);
            }
        }
        Ok(checks)
    }

    /// The step that reads the words `indices` of `memory`, whose error `verdict` gains.
    fn watch(
        self: &Arc<Self>,
        memory: &Arc<Memory>,
        indices: Vec<u32>,
        mappings: &mut Vec<Mapping>,
        verdict: &mut Verdict,
    ) -> Result<Step> {
        let bytes: Range<u64> = 0..4 * (u64::from(indices.iter().copied().max().unwrap_or(0)) + 1);
        let (staging, len) = (self.staging(bytes.end, Role::Download)?, bytes.end);
        let (context, mapped, (sender, receiver)) =
            (Arc::downgrade(self), Arc::clone(&staging), oneshot::channel());
        let done = Box::new(move || {
            let worst = |bytes: &[u8]| {
                let word = |&index: &u32| u32::from_le_bytes(bytes.as_chunks().0[index as usize]);
                indices.iter().map(word).max().unwrap_or(0)
            };
            if let Some(context) = context.upgrade() {
                let _ = sender.send(context.read_mapped(mapped, len, worst).and_then(interpret));
            }
        });
        let lost = || Err(Error::DeviceLost { cause: NOT_MAPPED.into() });
        verdict.merge(&staging.allocation);
        verdict.merge(&Verdict::late(pending(
            async move { receiver.await.unwrap_or_else(|_| lost()) },
        )));
        let step = Step::copy(memory, bytes, &staging, 0);
        mappings.push(Mapping { memory: staging, role: Role::Download, len, done });
        Ok(step)
    }

    /// The steps that follow `work` when it is recorded.
    pub(super) fn recorded_checks(
        &self,
        ledger: &Ledger,
        work: &Work,
        in_use: &mut InUse,
    ) -> Result<Vec<Step>> {
        let (read, replaced) = (words_of(&work.accesses, false), words_of(&work.overwritten, true));
        let (mut steps, mut written) = (Vec::new(), Vec::new());
        if work.status.is_some() || !read.is_empty() {
            for Access { storage, extent, .. } in work.writes() {
                written.push(lock(&storage.marks).word(extent, &|| ledger.new_word(self))?);
                self.remember(storage);
            }
            steps.push(ledger.clear(GATHERED));
            steps.extend(read.iter().map(|word| ledger.pass(word.index, GATHERED, None)));
            steps.extend(
                work.status_in_ledger
                    .iter()
                    .map(|status| ledger.pass(ZERO, GATHERED, Some(status))),
            );
        }
        steps.extend(replaced.iter().map(|word| ledger.clear(word.index)));
        steps.extend(written.iter().map(|word| ledger.pass(GATHERED, word.index, None)));
        for memory in [&ledger.table, &ledger.words.storage.memory, &ledger.zero.storage.memory] {
            memory.lend();
        }
        in_use.extend([read, replaced, written].into_iter().flatten().map(|word| word as _));
        Ok(steps)
    }
}
