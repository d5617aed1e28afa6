// Finds the heads of a line: the elements at which its scan starts afresh. A kernel has a `Heads` among
// its parameters, as `heads`. Everywhere, `k` counts elements in the order of the scan.
//
// Uses: lib/bisection

// 0 if there are none, 1 if they are evenly spaced, and 2 if offsets give them.
const HEADS: u32 = 2;
// Whether the operator uses an index that counts from the start of its segment.
const INDEXES_SEGMENTS: bool = true;

struct Heads {
    // The offset that makes element 0 a head.
    window_start: vec2<u32>,
    // From one head to the next, where they are evenly spaced.
    period: u32,
    offset_count: u32,
    // 1 if the scan runs backwards, and so takes the offsets from the last.
    is_reversed: u32,
    // The elements of the line, and those of a tile.
    line_len: u32,
    tile_len: u32,
    // The word of `table` from which it holds the number of offsets before each tile.
    table_start: u32,
}

// The offsets that may lie in the present tile.
var<private> tile_offsets: vec2<u32>;

// Offset n in the order of the scan.
fn met_offset(n: u32) -> wycl_u64 {
    return offset_at(select(n, wycl_params.heads.offset_count - 1u - n, wycl_params.heads.is_reversed != 0u));
}

// One more than the element that offset n makes a head. It is 0 before the line, and stops past its end.
fn head_after(n: u32) -> u32 {
    var near = wycl_u64(wycl_params.heads.window_start.x, wycl_params.heads.window_start.y);
    var far = met_offset(n);
    if wycl_params.heads.is_reversed != 0u {
        far = near;
        near = met_offset(n);
    }
    let distance = wycl_u64_sub(far, near);
    let len = wycl_params.heads.line_len;
    return select(select(min(distance.lo, len), len, distance.hi != 0u) + 1u, 0u, wycl_u64_less(far, near));
}

// The first offset in `range` whose head is not before element k.
fn first_offset_from(k: u32, range: vec2<u32>) -> u32 {
    var span = Span(range.x, range.y);
    while is_open(span) { span = halved(span, head_after(middle_of(span)) <= k); }
    return span.low;
}

// Bit n of an invocation's word says that element n of its share is a head.
var<workgroup> marks: array<atomic<u32>, GROUP_SIZE>;

fn offsets_before(k: u32) -> u32 {
    return table[wycl_params.heads.table_start + (k + wycl_params.heads.tile_len - 1u) / wycl_params.heads.tile_len];
}

// Of the tiles from `begin` up to `end`, the first that bears on their total.
fn last_tile_with_a_head(begin: u32, end: u32) -> u32 {
    var tile = begin;
    if HEADS > 1u {
        let n = offsets_before(end);
        if n > 0u && begin < end {
            let k = clamp(head_after(n - 1u), begin + 1u, end) - 1u;
            tile = k - k % wycl_params.heads.tile_len;
        }
    }
    return tile;
}

fn clear_heads(local: u32) {
    if HEADS > 1u {
        atomicStore(&marks[local], 0u);
        workgroupBarrier();
    }
}

// Marks the heads of the tile from element k.
fn open_tile(local: u32, k: u32) {
    if HEADS > 1u {
        tile_offsets = vec2(offsets_before(k), offsets_before(k + 1u));
        // Empty segments share a head, and there may be millions. Each element then searches for its own.
        let are_many = tile_offsets.y - tile_offsets.x > SHARE * GROUP_SIZE;
        for (var item = local; item < min(tile_offsets.y - tile_offsets.x, SHARE * GROUP_SIZE); item += GROUP_SIZE) {
            var n = tile_offsets.x + item;
            if are_many { n = first_offset_from(k + item, tile_offsets); }
            let place = head_after(min(n, wycl_params.heads.offset_count - 1u)) - 1u - k;
            if place < SHARE * GROUP_SIZE { atomicOr(&marks[place / SHARE], 1u << (place % SHARE)); }
        }
    }
}

// A bit for each head in an invocation's share, which starts at `first`, as far as it lies before `end`.
fn heads_of(local: u32, first: u32, end: u32) -> u32 {
    let count = min(max(end, first) - first, SHARE);
    var heads = 0u;
    if HEADS == 1u {
        let period = wycl_params.heads.period;
        for (var n = period - 1u - (first + period - 1u) % period; n < count; n += period) { heads |= 1u << n; }
    } else if HEADS > 1u {
        heads = atomicExchange(&marks[local], 0u) & select((1u << count) - 1u, ~0u, count == 32u);
    }
    return heads;
}

fn is_head(k: u32) -> bool {
    if HEADS == 1u {
        return k % wycl_params.heads.period == 0u;
    } else if HEADS > 1u {
        let count = wycl_params.heads.offset_count;
        return head_after(min(first_offset_from(k, vec2(0u, count)), count - 1u)) == k + 1u;
    } else {
        return false;
    }
}

// The index of element k within its segment, from its `index` in all the data.
fn index_since_head(index: wycl_u64, k: u32) -> wycl_u64 {
    if INDEXES_SEGMENTS {
        let next = first_offset_from(k + 1u, tile_offsets);
        // Backwards, a segment starts at the offset that is met next.
        let n = next + wycl_params.heads.is_reversed - 1u;
        if n < wycl_params.heads.offset_count { return wycl_u64_sub(index, met_offset(n)); }
    }
    return index;
}
