//! The log, by which the device tells the host what only it knows.
//!
//! Kernels report [faults](crate::wgsl::FAULTS) in a tray, which has a word for each kind. An ordinary call gets a tray
//! of its own among those of its batch. A plan, and a call whose reach depends on a length on the device, use the log's
//! head as their tray, and end by appending a note with the fault and the length. A recorded plan ends with a stamp, so
//! the log also says which plans have run, and in what order.

use std::sync::Arc;

use super::batch::Mapping;
use super::effect::Word;
use super::readback::Readback;
use super::work::Step;
use super::{Arguments, Binding, Context, Job, Params, Storage};
use crate::raw::Runtime;
use crate::wgsl::{FAULTS, fault};
use crate::{Error, Result};

const MAX_BYTES: u64 = 4 << 20;
/// The faults, and last the word of the receipts and the number of notes.
const HEAD_BYTES: u64 = 64;
/// The trays follow the head, and each is as long. No batch has more commands.
const MAX_TRAYS: u64 = 128;
#[cfg(not(target_family = "wasm"))]
const FAULT_BYTES: u64 = 4 * FAULTS.len() as u64;
const NOTE_BYTES: u64 = 16;
pub(super) const RECEIPTS_WORD: usize = HEAD_BYTES as usize / 4 - 2;
const _: () = assert!(FAULTS.len() <= RECEIPTS_WORD);

pub(super) struct Log {
    storage: Arc<Storage>,
    /// Room to put the head's faults aside, and then zeros for the number of notes and for all trays.
    zeros: Arc<Storage>,
}

/// The words that `note.wgsl` writes.
#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub(super) struct Note {
    stamp: u32,
    kind: u32,
    word: u32,
    length: u32,
}

impl Note {
    /// The note that has the first fault in `tray`.
    fn of_tray(tray: &[u8]) -> Self {
        let words = tray.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word));
        let (kind, word) = (0..).zip(words).find(|(_, word)| *word != 0).unwrap_or_default();
        Self { stamp: 0, kind, word, length: 0 }
    }

    pub(super) fn fault(&self) -> Option<(u32, Error)> {
        Some((self.kind, fault(self.kind, self.word)?))
    }

    pub(super) fn length(&self) -> u64 {
        self.length.into()
    }
}

/// What has been taken out of the log.
#[derive(Default)]
pub(super) struct Notes {
    /// The number of each recorded plan that has run, and its notes.
    pub(super) of_plans: Vec<(u32, Vec<Note>)>,
    /// Those of the calls that wycl submitted.
    pub(super) of_calls: Vec<Note>,
    /// One for each tray, in their order.
    pub(super) of_trays: Vec<Note>,
    /// Their word, if the log was read.
    #[cfg(not(target_family = "wasm"))]
    pub(super) receipts: Option<u32>,
}

impl Notes {
    /// For a log whose notes start at the byte `first_note`.
    pub(super) fn parse(bytes: &[u8], first_note: u64) -> Self {
        let (front, notes) = bytes.split_at(bytes.len().min(first_note as usize));
        let (head, trays) = front.split_at(HEAD_BYTES as usize);
        let count: u32 = bytemuck::pod_read_unaligned(&head[head.len() - 4..]);
        let mut parsed = Self {
            #[cfg(not(target_family = "wasm"))]
            receipts: Some(bytemuck::pod_read_unaligned(&head[4 * RECEIPTS_WORD..][..4])),
            of_trays: trays.chunks(HEAD_BYTES as usize).map(Note::of_tray).collect(),
            ..Self::default()
        };
        for note in notes.chunks_exact(NOTE_BYTES as usize).take(count as usize) {
            match bytemuck::pod_read_unaligned(note) {
                note @ Note { stamp: 0, .. } => parsed.of_calls.push(note),
                Note { stamp, length: earlier, .. } => {
                    let first = parsed.of_calls.len().saturating_sub(earlier as usize);
                    parsed.of_plans.push((stamp, parsed.of_calls.split_off(first)));
                }
            }
        }
        parsed
    }
}

/// The first word of a batch's tray `n`, from 0.
pub(super) fn tray_start(n: u64) -> u32 {
    ((n + 1) * HEAD_BYTES / 4) as u32
}

impl Context {
    fn log_bytes(&self) -> u64 {
        let limits = &self.capabilities;
        (MAX_BYTES + MAX_TRAYS * HEAD_BYTES)
            .min(limits.max_binding_bytes)
            .min(limits.max_buffer_bytes)
    }

    /// The most trays of one batch.
    pub(super) fn max_trays(&self) -> u64 {
        MAX_TRAYS.min(self.log_bytes() / HEAD_BYTES / 4)
    }

    /// The byte at which the notes start.
    pub(super) fn first_note(&self) -> u64 {
        HEAD_BYTES * (1 + self.max_trays())
    }

    fn log_capacity(&self) -> u64 {
        (self.log_bytes() - self.first_note()) / NOTE_BYTES
    }

    /// The most notes of one batch, and also of the recorded plans that wait to run.
    pub(super) fn max_notes(&self) -> u64 {
        self.log_capacity() / 2
    }

    fn log(self: &Arc<Self>) -> Result<&Log> {
        if let Some(log) = self.log.get() {
            return Ok(log);
        }
        let storage = self.allocate(self.first_note() + NOTE_BYTES * self.log_capacity())?;
        let zeros = self.allocate(self.first_note() + HEAD_BYTES)?;
        Ok(self.log.get_or_init(|| Log { storage, zeros }))
    }

    /// Where kernels report faults.
    pub(super) fn faults(self: &Arc<Self>) -> Result<Binding> {
        Ok(Binding::covering(&self.log()?.storage, 0..self.first_note()))
    }

    /// The owner of an adopted device may submit a recorded plan between two `submissions` of one call, and its stamp would
    /// take that call's faults. So those wait elsewhere meanwhile.
    #[cfg(not(target_family = "wasm"))]
    pub(super) fn keep_faults_across(&self, submissions: &mut [super::submission::Submission]) {
        let Some(Log { storage, zeros }) = self.log.get() else { return };
        let (head, aside) = (&storage.memory, &zeros.memory);
        for later in 1..submissions.len() {
            let leaving = [
                Step::copy(head, 0..FAULT_BYTES, aside, 0),
                Step::copy(aside, FAULT_BYTES..2 * FAULT_BYTES, head, 0),
            ];
            submissions[later - 1].commands.extend(leaving.map(|step| step.command));
            let returning = Step::copy(aside, 0..FAULT_BYTES, head, 0);
            submissions[later].commands.insert(0, returning.command);
        }
    }

    /// The steps that move so many `trays` and up to so many `notes` to the host, and leave the log empty.
    pub(super) fn empty_log(
        self: &Arc<Self>,
        trays: u64,
        notes: u64,
    ) -> Result<([Step; 2], Readback, Mapping)> {
        let Log { storage, zeros } = self.log()?;
        let (used, first_note) = (HEAD_BYTES * (1 + trays), self.first_note());
        let room = first_note + NOTE_BYTES * notes.min(self.log_capacity());
        // Batches of any number of trays share their staging memory.
        let (staging, len) = (self.staging_at_once(room)?, if notes > 0 { room } else { used });
        let (readback, mapping) = Readback::new(staging, 0..len as usize);
        let copy = Step::copy(&storage.memory, 0..len, &readback.staging, 0);
        let reset =
            Step::copy(&zeros.memory, HEAD_BYTES - 4..used, &storage.memory, HEAD_BYTES - 4);
        Ok(([copy, reset], readback, mapping))
    }
}

impl Job {
    /// Appends a note for each of `lengths`, or one if there are none, and returns their number.
    pub(super) fn append_notes(&mut self, lengths: &[Word]) -> Result<usize> {
        if lengths.is_empty() {
            self.append_note(None, [0; 2])?;
        }
        lengths.iter().try_for_each(|length| self.append_note(Some(length), [0; 2]))?;
        Ok(lengths.len().max(1))
    }

    /// Appends the stamp of the plan of that `number`, which makes so many `notes` before it.
    pub(super) fn append_stamp(&mut self, number: u32, notes: u32) -> Result<()> {
        self.append_note(None, [number, notes])
    }

    fn append_note(&mut self, length: Option<&Word>, [stamp, earlier]: [u32; 2]) -> Result<()> {
        let queue = self.queue.clone();
        let Log { storage, zeros } = queue.context.log()?;
        let pipeline = queue.pipeline("note", wycl_shaders::runtime::NOTE, &|_, kernel| {
            kernel.set("FAULT_KINDS", FAULTS.len() as u32);
            kernel.set("HEAD_WORDS", HEAD_BYTES as u32 / 4);
            Ok(())
        })?;
        let (lengths, at) = length.map_or((zeros, HEAD_BYTES), |word| (&word.storage, word.offset));
        let (lengths, mut arguments) =
            (Binding::covering(lengths, at..at + 4), Arguments::default());
        let params = Params::new(1, 1)
            .word("capacity", queue.context.log_capacity())
            .word("first_note", queue.context.first_note() / 4)
            .word("length_at", lengths.local(at) / 4)
            .word("stamp", stamp)
            .word("earlier_notes", earlier);
        arguments.bind("notes", Binding::covering(storage, 0..storage.len));
        arguments.bind("lengths", lengths);
        self.dispatch(pipeline, &params, arguments)
    }
}
