// Sorts lines that fit in workgroup memory, several to a workgroup, and writes the first pairs of each.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/entries, lib/network, lib/pairs, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/pairs

// Whether keys that tie go by their values, which then are tags, and not by their own places.
const VALUES_BREAK_TIES: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pairs: Pairs,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let member = member_at(local);
    let line = line_at(group_of(id) * teams() + member.team);

    for (var each = 0u; each < 8u; each++) {
        let tag = member.lane + each * lanes();
        own[each] = entry_at(line, tag);
        if VALUES_BREAK_TIES { own[each].tag = select(NO_TAG, value_at(line, tag), tag < line.end); }
    }
    sort_lines(local, member);

    // A key does not tell NaNs or zeros apart, so its element is read again. All is read before any is written.
    var tags: array<u32, 8>;
    var all_bits: array<Bits, 8>;
    for (var each = 0u; each < 8u; each++) {
        tags[each] = sorted(member.team, member.lane + each * lanes()).tag;
        if WRITES_KEYS { all_bits[each] = bits_of(element_at(line, tags[each])); }
        if !VALUES_BREAK_TIES { tags[each] = value_at(line, tags[each]); }
    }
    let written = select(line.end, wycl_params.lines.wanted, line.is_there && wycl_params.lines.wanted > 0u);
    for (var each = 0u; each < 8u; each++) {
        let place = member.lane + each * lanes();
        if place < written {
            if WRITES_KEYS { write_key(line, place, all_bits[each]); }
            if WRITES_VALUES { write_value(line, place, tags[each]); }
        }
    }
}
