// A bit for each element of a selection's tile. An invocation loads every GROUP_SIZE-th run of the tile, so that
// neighbours load adjacent memory. The workgroup then trades bits, until each word is for 32 adjacent elements.
//
// Uses: lib/cursor, lib/padding, stubs/operator, stubs/source, stubs/length, stubs/ties

const GROUP_SIZE: u32 = 128;
const TILE = 32u * GROUP_SIZE;
// The adjacent elements that an invocation loads together: 1 or 4.
const RUN: u32 = 4;
// Whether an element is kept if it starts a run of equal ones. Otherwise the source yields bools.
const FINDS_RUNS: bool = true;
// Whether many loads are in flight at once.
const UNROLLS: bool = true;

// Bit n of an invocation's word is for the nth element that it loaded.
var<workgroup> loaded_bits: array<u32, GROUP_SIZE + GROUP_SIZE / 32u>;

// For element `k` of the box, which `is_first` if no box has an earlier one.
fn is_kept(element: op_Value, k: u32, is_first: bool) -> bool {
    if FINDS_RUNS {
        return is_first | !ties(load(step_to(axis(ORIGIN), max(k, 1u) - 1u)), element);
    } else {
        return is_true(element);
    }
}

// Takes the invocation's bits, and returns word `local` of the tile's. If the place `closing` is in it, its bit is set too.
fn trade_bits(local: u32, own: u32, closing: u32, closes: u32) -> u32 {
    loaded_bits[padded(local, 0u)] = own;
    workgroupBarrier();
    var word = 0u;
    for (var nth = 0u; nth < 32u / RUN; nth++) {
        let run = 32u / RUN * local + nth;
        word |= ((loaded_bits[padded(run % GROUP_SIZE, 0u)] >> (run / GROUP_SIZE * RUN)) & ((1u << RUN) - 1u)) << (nth * RUN);
    }
    if closing - 32u * local < 32u { word |= closes << (closing % 32u); }
    return word;
}
