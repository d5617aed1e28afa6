// Lists the first `wanted` entries of each line in the order of their tags, once a search has found the last one's key. A
// workgroup has one piece. Where a line has several, an earlier dispatch counts what each of them gives.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/sums, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/collected

const GROUP_SIZE: u32 = 256;
// An invocation's adjacent elements of a tile.
const SHARE: u32 = 8;
const ONLY_COUNTS: bool = false;

const UNROLLS = true;
const KEY_WORDS = max(KEY_BITS / 32u, 1u);

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    pieces: u32,
    piece_len: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
// For each line, the last key and its entry's rank among those that tie with it.
@group(0) @binding(2) var<storage, read> lasts: array<vec4<u32>>;
// For each piece of each line, its keys that go before that one, and those that tie.
@group(0) @binding(3) var<storage, read_write> counts: array<vec2<u32>>;

fn halves(word: u32) -> vec2<u32> { return vec2(word & 0xffffu, word >> 16u); }

fn totals_of(local: u32, own: vec2<u32>) -> vec2<u32> { return vec2(sum_over_group(local, own.x).total, sum_over_group(local, own.y).total); }

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    let piece = group_of(id) % wycl_params.pieces;
    let line = line_at(group_of(id) / wycl_params.pieces);
    let last = Key(lasts[line.number].x, lasts[line.number].y);
    let wanted_ties = lasts[line.number].z + 1u;

    var before = vec2(0u);
    if !ONLY_COUNTS {
        if piece > 0u {
            for (var n = local; n < piece; n += GROUP_SIZE) { before += counts[line.number * wycl_params.pieces + n]; }
            before = totals_of(local, before);
        }
    }

    let end = min((piece + 1u) * wycl_params.piece_len, wycl_params.lines.len);
    for (var tile = piece * wycl_params.piece_len; tile < end; tile += GROUP_SIZE * SHARE) {
        // Each key counts in the low half if it goes before the last, and in the high half if it ties.
        let first = tile + local * SHARE;
        var keys: array<Key, SHARE>;
        var marks: array<u32, SHARE>;
        var own = 0u;
        for (var each = 0u; each < SHARE; each++) {
            keys[each] = key_of(bits_of(element_within(line, min(first + each, end - 1u))));
            marks[each] = select(0u, u32(wycl_u64_less(keys[each], last)) | (u32(wycl_u64_equal(keys[each], last)) << 16u), first + each < end);
            own += marks[each];
        }
        if ONLY_COUNTS {
            before += halves(own);
        } else {
            let sums = sum_over_group(local, own);
            var seen = before + halves(sums.before);
            for (var each = 0u; each < SHARE; each++) {
                if marks[each] == 1u || (marks[each] > 1u && seen.y < wanted_ties) {
                    let place = line.number * wycl_params.lines.wanted + seen.x + min(seen.y, wanted_ties);
                    collected_tags[place] = first + each;
                    collected_keys[place * KEY_WORDS] = keys[each].lo;
                    if KEY_BITS > 32u { collected_keys[place * KEY_WORDS + 1u] = keys[each].hi; }
                }
                seen += halves(marks[each]);
            }
            before += halves(sums.total);
        }
    }
    if ONLY_COUNTS {
        let totals = totals_of(local, before);
        if local == 0u { counts[line.number * wycl_params.pieces + piece] = totals; }
    }
}
