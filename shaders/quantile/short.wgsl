// The quantiles of lines that fit in workgroup memory. A workgroup sorts several, and then has an invocation for
// each result.
//
// Uses: lib/bisection, lib/cursor, lib/keys, lib/lines, lib/entries, lib/network, lib/soft_float, lib/numbers, lib/quantiles, stubs/operator, stubs/source, stubs/length, stubs/lines

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    quantiles: Quantiles,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<u32>;

// The entries of a team's sorted line that stand for elements. They come first.
fn counted(team: u32, line: Line) -> u32 {
    var span = Span(select(line.end, 0u, HAS_TAGS), line.end);
    if HAS_TAGS {
        while is_open(span) { span = halved(span, sorted(team, middle_of(span)).tag != NO_TAG); }
    }
    return span.low;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let first_line = group_of(id) * teams();
    let member = member_at(local);
    let own_line = line_at(first_line + member.team);
    for (var each = 0u; each < 8u; each++) { own[each] = entry_at(own_line, member.lane + each * lanes()); }
    sort_lines(local, member);

    for (var item = local; item < teams() * wycl_params.quantiles.share_count; item += GROUP_SIZE) {
        let team = item & (teams() - 1u);
        let line = line_at(first_line + team);
        let count = counted(team, line);
        let ranks = ranks_of(item / teams(), count);
        let has_nan = FRACTION_BITS > 0u && wycl_u64_equal(sorted(team, max(count, 1u) - 1u).key, largest_key());
        if line.is_there {
            write_quantile(line, item / teams(), sorted(team, ranks.low).key, sorted(team, ranks.high).key, ranks.weight, count == 0u || has_nan);
        }
    }
}
