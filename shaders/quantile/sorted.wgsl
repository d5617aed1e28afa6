// The quantiles of lines that are sorted already, with an invocation for each result.
//
// Uses: lib/bisection, lib/cursor, lib/keys, lib/lines, lib/soft_float, lib/numbers, lib/quantiles, stubs/operator, stubs/source, stubs/length, stubs/lines

const GROUP_SIZE: u32 = 256;
const SKIPS_NAN: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    quantiles: Quantiles,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

fn bits_at(line: Line, rank: u32) -> Bits { return bits_of(element_at(line, rank)); }

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let item = group_of(id) * GROUP_SIZE + local;
    let share = item % wycl_params.quantiles.share_count;
    let line = line_at(item / wycl_params.quantiles.share_count);
    if is_spare(id) || !line.is_there { return; }

    // NaNs come last.
    var span = Span(select(line.end, 0u, SKIPS_NAN), line.end);
    while is_open(span) { span = halved(span, !is_nan(bits_at(line, middle_of(span)))); }
    let ranks = ranks_of(share, span.low);
    let is_undefined = span.low == 0u || is_nan(bits_at(line, span.low - 1u));
    write_quantile(line, share, key_of_number(bits_at(line, ranks.low)), key_of_number(bits_at(line, ranks.high)), ranks.weight, is_undefined);
}
