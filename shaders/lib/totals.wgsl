// The totals that a scan keeps between dispatches. A kernel has a `Totals` among its parameters, as `totals`.
//
// They lie as [slot][line]. The first two slots have what came before this box, where lines go on from box to box.
// Each piece has one of the rest, which `scan/spans.wgsl` may scan in three levels.
//
// Uses: lib/stretches, stubs/totals

const FAR_BOXES = 0u;
const NEAR_BOXES = 1u;
const FIRST_PIECE = 2u;
const SPAN_LEVELS = 3u;

struct Totals {
    lines: u32,
    pieces: u32,
    // A span has 2 to this power of pieces, or of the spans of the level below.
    span_bits: u32,
    // 1 if the first two slots hold anything.
    has_earlier: u32,
    // The address of the first total, the bytes from one slot to the next, and those in a total.
    total_places: vec3<u32>,
}

fn total_address(slot: u32, line: u32) -> u32 {
    let places = wycl_params.totals.total_places;
    return places.x + slot * places.y + line * places.z;
}

// Whether a total is cut is its last word.
fn cut_address(slot: u32, line: u32) -> u32 { return total_address(slot, line + 1u) - 4u; }

fn store_total(slot: u32, line: u32, total: Total) {
    store_acc(total_address(slot, line), total.acc);
    if HAS_HEADS { store_cut(cut_address(slot, line), u32(total.is_cut)); }
}

// It always loads, so that several loads can be in flight.
fn load_total(slot: u32, line: u32, counts: bool) -> Total {
    let place = select(0u, slot, counts);
    var total = Total(load_acc(total_address(place, line)), false);
    if HAS_HEADS { total.is_cut = load_cut(cut_address(place, line)) != 0u; }
    if !counts { total = no_total(); }
    return total;
}

fn earlier_boxes(slot: u32, line: u32) -> Total { return load_total(slot, line, wycl_params.totals.has_earlier != 0u); }

// The total of what lies before a piece within its span of one level.
fn earlier_in_span(piece: u32, line: u32, level: u32) -> Total {
    let bits = wycl_params.totals.span_bits;
    let number = piece >> (level * bits);
    return load_total(FIRST_PIECE + (number << (level * bits)) - 1u, line, (number & ((1u << bits) - 1u)) > 0u);
}
