//! Has an adapter treated as another, so that the suite reaches what other devices get.

use crate::compiler::Compiler;
use crate::workarounds::ENTRIES;
use crate::{Device, DeviceKind, Error, Result};

/// The names of the tunings, and the kind of device that each is for.
pub const TUNINGS: [(&str, DeviceKind); 3] = [
    ("discrete", DeviceKind::DiscreteGpu),
    ("integrated", DeviceKind::IntegratedGpu),
    ("software", DeviceKind::Cpu),
];

type Change = fn(&mut Device);

const OTHERS: [(&str, Change); 4] = [
    ("fxc", |device| device.compiler = Compiler::Fxc),
    ("flushed-halves", |device| device.pretence.flushes_halves = true),
    ("16-kib", |device| cap_local_memory(device, 16 << 10)),
    ("32-kib", |device| cap_local_memory(device, 32 << 10)),
];

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Pretence {
    pub(crate) kind: Option<DeviceKind>,
    flushes_halves: bool,
}

fn cap_local_memory(device: &mut Device, bytes: u32) {
    let own = &mut device.capabilities.max_local_memory_bytes;
    *own = bytes.min(*own);
}

/// `device` with all that `words` name: tunings, workarounds, and traits of other drivers.
pub fn as_if(device: &Device, words: &[impl AsRef<str>]) -> Result<Device> {
    let mut device = device.clone();
    for word in words.iter().map(AsRef::as_ref) {
        if let Some((_, kind)) = TUNINGS.iter().find(|(name, _)| *name == word) {
            device.pretence.kind = Some(*kind);
        } else if let Some((workaround, ..)) = ENTRIES.iter().find(|entry| entry.1 == word) {
            device.workarounds = device.workarounds.with(*workaround);
        } else if let Some((_, change)) = OTHERS.iter().find(|(name, _)| *name == word) {
            change(&mut device);
        } else {
            let names = [
                &TUNINGS.map(|own| own.0)[..],
                &ENTRIES.map(|own| own.1),
                &OTHERS.map(|own| own.0),
            ];
            let cause = format!("{word:?} is none of {}", names.concat().join(", "));
            return Err(Error::argument("the pretence", cause));
        }
    }
    Ok(device)
}

impl Pretence {
    /// `source` with the faults of the driver that it poses as, if that has any.
    pub(crate) fn spoil(self, source: &str) -> Option<String> {
        const FLUSHING: &str = "
            fn wycl_private_flushing(pair: u32) -> vec2<f32> {
                let low = select(0xffffu, 0x8000u, (pair & 0x7c00u) == 0u);
                let high = select(0xffff0000u, 0x80000000u, (pair & 0x7c000000u) == 0u);
                return unpack2x16float(pair & (low | high));
            }";
        self.flushes_halves
            .then(|| source.replace("unpack2x16float(", "wycl_private_flushing(") + FLUSHING)
    }
}
