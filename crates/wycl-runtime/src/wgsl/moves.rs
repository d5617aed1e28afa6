//! Generates loads and stores of large elements as loops, which need far less code than a line for
//! each word.
//!
//! A trip moves a few words at one end of an array and shifts the others along, so that the array
//! has no run-time index and can stay in registers.

use super::Shader;
use super::codec::Words;
use crate::element::ElementType;

/// More words would take longer to compile, and fewer would take more trips and shifts.
const TRIP_WORDS: u32 = 16;
/// A loop of fewer trips saves too little.
const MIN_TRIPS: u32 = 4;

impl Shader {
    /// Says whether later loaders and storers use loops for large elements. Those take a trip for
    /// every 64 bytes, so only a kernel whose planner leaves room for more trips should.
    pub fn move_in_loops(&mut self, is_wanted: bool) {
        self.moves_in_loops = is_wanted;
    }

    /// How many of an `element`'s first words its loader and its storer move in a loop.
    pub fn looped_words(&self, element: &ElementType) -> u32 {
        let trips = element.size / 4 / TRIP_WORDS;
        let loops = self.moves_in_loops && element.size.is_multiple_of(4) && trips >= MIN_TRIPS;
        if loops { trips * TRIP_WORDS } else { 0 }
    }
}

/// Statements that declare the array `moved`, with the `count` words of `buffer` from `word` on.
pub(super) fn load_in_loop(buffer: &str, words: Words, count: u32) -> String {
    let kept = (TRIP_WORDS..count).map(|n| format!("moved[{n}]"));
    let loaded = (0..TRIP_WORDS).map(|n| words.read(buffer, &format!("at + {n}u")));
    let shifted = kept.chain(loaded).collect::<Vec<_>>().join(", ");
    format!("var moved: array<u32, {count}>; {} {{ moved = array({shifted}); }} ", trips(count))
}

/// Statements that store `values` to `buffer` from `word` on.
pub(super) fn store_in_loop(buffer: &str, words: Words, values: &[String]) -> String {
    let count = values.len() as u32;
    let store = |n| words.write(&format!("{buffer}[at + {n}u]"), &format!("moved[{n}]"));
    let stores: String = (0..TRIP_WORDS).map(store).collect();
    let shifted: String =
        (0..count).map(|n| format!("moved[{}], ", (n + TRIP_WORDS) % count)).collect();
    let values = values.join(", ");
    format!(
        "var moved = array({values}); {} {{ {stores}moved = array({shifted}); }} ",
        trips(count)
    )
}

fn trips(count: u32) -> String {
    format!("for (var at = word; at != word + {count}u; at += {TRIP_WORDS}u)")
}
