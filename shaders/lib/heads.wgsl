// Finds the heads of a line: the elements at which its scan starts afresh.
//
// Uses: lib/head_offsets, stubs/heads

// Whether offsets give the heads. Otherwise any are evenly spaced.
const HAS_OFFSETS: bool = true;
// Whether the operator uses an index that counts from the start of its segment.
const INDEXES_SEGMENTS: bool = true;

// The offsets that may lie in the present tile.
var<private> tile_offsets: vec2<u32>;

// Bit n of an invocation's word says that element n of its share is a head.
var<workgroup> marks: array<atomic<u32>, GROUP_SIZE>;

fn offsets_before(k: u32) -> u32 {
    return table[wycl_params.heads.table_start + (k + wycl_params.heads.tile_len - 1u) / wycl_params.heads.tile_len];
}

// Of the tiles from `begin` up to `end`, the first that bears on their total.
fn last_tile_with_a_head(begin: u32, end: u32) -> u32 {
    var tile = begin;
    if HAS_OFFSETS {
        let n = offsets_before(end);
        if n > 0u && begin < end {
            let k = clamp(head_after(n - 1u), begin + 1u, end) - 1u;
            tile = k - k % wycl_params.heads.tile_len;
        }
    }
    return tile;
}

fn clear_heads(local: u32) {
    if HAS_OFFSETS {
        atomicStore(&marks[local], 0u);
        workgroupBarrier();
    }
}

// Marks the heads of the tile from element k.
fn mark_heads(local: u32, k: u32) {
    if HAS_OFFSETS {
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
    if HAS_HEADS && !HAS_OFFSETS {
        let period = wycl_params.heads.period;
        for (var n = period - 1u - (first + period - 1u) % period; n < count; n += period) { heads |= 1u << n; }
    } else if HAS_OFFSETS {
        heads = atomicExchange(&marks[local], 0u) & select((1u << count) - 1u, ~0u, count == 32u);
    }
    return heads;
}

fn is_head(k: u32) -> bool {
    if HAS_HEADS && !HAS_OFFSETS {
        return k % wycl_params.heads.period == 0u;
    } else if HAS_OFFSETS {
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
