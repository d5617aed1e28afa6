// The weights of a draw as whole numbers, whose sums are exact. The source yields each weight as its exponent's field and
// 32 digits, and its share is those digits in the unit of the line's largest weight.
//
// A line has blocks of `BLOCK` weights, and a row of a table of 64-bit numbers: the field of its largest weight, and then
// one for each block.

// The lanes of `sample/totals.wgsl` that share a block, and the weights that each takes.
const LANES: u32 = 8;
const DEPTH: u32 = 8;
const BLOCK = LANES * DEPTH;

// It is 0 past the line's end.
fn share_at(line: Line, tag: u32, peak: u32) -> u32 {
    let weight = weight_of(element_at(line, tag));
    let gap = peak - weight.x;
    return select(0u, weight.y >> (gap & 31u), (gap < 32u) & (tag < line.end));
}

fn row_start(line: Line) -> u32 { return line.number * (wycl_params.blocks + 1u); }
