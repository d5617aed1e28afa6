// Reduces whole rows by their sorted keys. A row has an element of each line, and an invocation folds one line over a chunk of
// the sorted rows, so that neighbours load adjacent memory.
//
// A group that lies within a chunk is finished there. One that crosses either end leaves a partial result with its key, in the
// chunk's first or second place. Those are the rows of the next level, and are sorted too.
//
// Uses: lib/cursor, lib/lines, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/store, stubs/faults, stubs/sorted_rows

const GROUP_SIZE: u32 = 256;
// The loads that an invocation has in flight.
const DEPTH: u32 = 8;
// Whether it reads the source, in the order of some tags.
const IS_FIRST: bool = true;
const CHECKS_KEYS: bool = true;
const PARTIAL_BYTES: u32 = 4;

const NO_KEY = 0xffffffffu;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    lines: Lines,
    // A table, as `address_in` takes it.
    results: vec3<u32>,
    // What the operator sees as the index of the first key.
    first_index: vec2<u32>,
    group_count: u32,
    chunk_len: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;
@group(0) @binding(3) var<storage, read> keys: array<u32>;
@group(0) @binding(4) var<storage, read_write> partial_keys: array<u32>;
@group(0) @binding(5) var<storage, read_write> partials: array<u32>;

// The keys of the rows just outside it.
struct Chunk { line: Line, number: u32, before: u32, after: u32 }

fn key_at(row: u32) -> u32 {
    let key = keys[min(row, wycl_params.lines.len - 1u)];
    return select(NO_KEY, key, key < wycl_params.group_count && row < wycl_params.lines.len);
}

fn leave(chunk: Chunk, place: u32, acc: op_Acc) {
    store_partial(((2u * chunk.number + place) * wycl_params.lines.count + chunk.line.number) * PARTIAL_BYTES, acc);
}

fn close(chunk: Chunk, key: u32, acc: op_Acc) {
    if key == NO_KEY { return; }
    if key == chunk.before || key == chunk.after {
        leave(chunk, u32(key != chunk.before), acc);
    } else {
        store_result(address_in(wycl_params.results, chunk.line, key), op_finish(acc));
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    let item = group_of(id) * GROUP_SIZE + local;
    let number = item / wycl_params.lines.count;
    let begin = number * wycl_params.chunk_len;
    let end = min(begin + wycl_params.chunk_len, wycl_params.lines.len);
    if is_spare(id) || begin >= end { return; }
    let chunk = Chunk(line_at(item - number * wycl_params.lines.count), number, key_at(begin - 1u), key_at(end));

    var key = key_at(begin);
    let open_keys = select(vec2(NO_KEY), vec2(chunk.before, chunk.after), vec2(key, key_at(end - 1u)) == vec2(chunk.before, chunk.after));
    if chunk.line.number == 0u {
        partial_keys[2u * number] = open_keys.x;
        partial_keys[2u * number + 1u] = open_keys.y;
    }
    if open_keys.x == NO_KEY { leave(chunk, 0u, op_identity()); }
    if open_keys.y == NO_KEY || open_keys.y == open_keys.x { leave(chunk, 1u, op_identity()); }

    var acc = op_identity();
    for (var first = begin; first < end; first += DEPTH) {
        var row_keys: array<u32, DEPTH>;
        var row_tags: array<u32, DEPTH>;
        var elements: array<op_Value, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) {
            var tag = min(first + each, end - 1u);
            row_keys[each] = key_at(tag);
            if IS_FIRST { tag = tags[tag]; }
            row_tags[each] = tag;
            elements[each] = element_within(chunk.line, tag);
        }
        for (var each = 0u; each < DEPTH; each++) {
            if row_keys[each] != key {
                close(chunk, key, acc);
                key = row_keys[each];
                acc = op_identity();
            }
            let index = wycl_u64_add(wycl_u64(wycl_params.first_index.x, wycl_params.first_index.y), wycl_u64(row_tags[each], 0u));
            if first + each < end && key != NO_KEY { acc = op_combine(acc, op_lift(elements[each], index)); }
        }
    }
    close(chunk, key, acc);

    // Keys that name no group are sorted last.
    if CHECKS_KEYS {
        for (var row = end; row > begin && key_at(row - 1u) == NO_KEY; row--) {
            if is_kept(element_within(chunk.line, tags[row - 1u])) { wycl_private_report_bad_key(tags[row - 1u]); }
        }
    }
}
