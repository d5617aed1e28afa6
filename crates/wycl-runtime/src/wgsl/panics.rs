//! Numbers the places where Rust code can panic on the device, so that a shader reports one by a word.

use std::sync::Mutex;

use crate::Error;
use crate::gpu::lock;

type Place = (&'static str, u32, &'static str);

static PLACES: Mutex<Vec<(u32, Place)>> = Mutex::new(Vec::new());

/// What a shader gives `wycl_private_report_panic` for this place, which is never 0.
///
/// It comes from the place alone, unless another has taken it. So a shader has the same text in every run, and of two
/// panics in one file that on the earlier line is reported.
pub fn panic_number(file: &'static str, line: u32, cause: &'static str) -> u32 {
    let digest = |text: &str| text.bytes().fold(0, |sum, byte| (sum * 31 + u32::from(byte)) % 251);
    let (mut places, place) = (lock(&PLACES), (file, line, cause));
    let mut number = (digest(file) << 24 | line.min(0xffff) << 8 | digest(cause)) + 1;
    loop {
        match places.iter().find(|(taken, _)| *taken == number) {
            Some((_, other)) if *other != place => number += 1,
            Some(_) => return number,
            None => places.push((number, place)),
        }
    }
}

pub(super) fn panic_of(number: u32) -> Error {
    let found = lock(&PLACES).iter().find(|(own, _)| *own == number).map(|(_, place)| *place);
    let (file, line, cause) = found.unwrap_or_default();
    Error::Panicked { file, line, cause }
}
