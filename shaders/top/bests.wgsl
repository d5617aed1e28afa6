// Cuts lines into chunks of adjacent elements, and finds the first entries of each, with a team for each chunk.
//
// The first k entries of a line lie in the k chunks whose own first entries come first. So a later step needs to
// cut only those chunks, into finer ones. In short lines and segments, all k entries of a chunk are found at once.
//
// Uses: lib/cursor, lib/keys, lib/lines, lib/entries, lib/bisection, stubs/operator, stubs/source, stubs/length, stubs/lines, stubs/bests

const GROUP_SIZE: u32 = 256;
// The entries that are found for a chunk, and the loads that an invocation has in flight.
const KEPT: u32 = 2;
const DEPTH: u32 = 8;
// Whether the chunks are parts of those that an earlier step chose.
const FOLLOWS: bool = true;
// Whether a chunk gives its entries as candidates, with their keys. Otherwise it gives `wanted` tags.
const GIVES_CANDIDATES: bool = true;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    keys: Keys,
    lines: Lines,
    // A table, as `address_in` takes it, with a tag in each chunk that the step before chose.
    chosen_tags: vec3<u32>,
    // A chunk starts at a multiple of its length.
    chunk_len: u32,
    // The chunks of a line, or in the first step over segments those of all.
    chunks: u32,
    // The parts of a chosen chunk.
    fan: u32,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> tags: array<u32>;

// Its results go to row `place` of the outputs.
struct Chunk { line: Line, place: u32, start: u32, is_there: bool }

var<private> best: array<Entry, KEPT>;

// Segment n has its chunks from this one on. That leaves room for one that it shares with each neighbour.
fn first_chunk_of(n: u32) -> u32 { return n + bound(n) / wycl_params.chunk_len; }

fn chunk_of_segments(item: u32) -> Chunk {
    var span = Span(0u, wycl_params.lines.count - 1u);
    while is_open(span) { span = halved(span, first_chunk_of(middle_of(span) + 1u) <= item); }
    return Chunk(line_at(span.low), item, (item - span.low) * wycl_params.chunk_len, item < wycl_params.chunks);
}

fn chunk_of_lines(item: u32) -> Chunk {
    let chunks = wycl_params.chunks;
    var numbers = vec2(item / chunks, item % chunks);
    if wycl_params.lines.are_columns != 0u { numbers = vec2(item % wycl_params.lines.count, item / wycl_params.lines.count); }
    let line = line_at(numbers.x);
    var chunk = Chunk(line, line.number * chunks + numbers.y, numbers.y * wycl_params.chunk_len, line.is_there && numbers.y < chunks);
    if FOLLOWS {
        let fan = wycl_params.fan;
        let tag = chosen[address_in(wycl_params.chosen_tags, line, min(numbers.y, chunks - 1u) / fan) / 4u];
        let start = tag - tag % (fan * wycl_params.chunk_len) + numbers.y % fan * wycl_params.chunk_len;
        chunk.start = select(start, line.end, tag == NO_TAG);
    }
    return chunk;
}

fn chunk_at(item: u32) -> Chunk {
    if FOLLOWS {
        return chunk_of_lines(item);
    } else if HAS_SEGMENTS {
        return chunk_of_segments(item);
    } else {
        return chunk_of_lines(item);
    }
}

fn offer(entry: Entry) {
    var moving = entry;
    for (var each = 0u; each < KEPT; each++) {
        let present = best[each];
        let displaces = precedes(moving, present);
        best[each] = select_entry(present, moving, displaces);
        moving = select_entry(moving, present, displaces);
    }
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if is_spare(id) { return; }
    // Neighbouring invocations get neighbouring memory. A team's lanes lie `gap` apart in the workgroup.
    let lanes = 1u << wycl_params.lines.lane_bits;
    let teams = GROUP_SIZE >> wycl_params.lines.lane_bits;
    let are_columns = wycl_params.lines.are_columns != 0u;
    let gap = select(1u, teams, are_columns);
    let lane = (local / gap) & (lanes - 1u);
    let chunk = chunk_at(group_of(id) * teams + select(local >> wycl_params.lines.lane_bits, local & (teams - 1u), are_columns));

    let end = select(0u, min(chunk.start + wycl_params.chunk_len, chunk.line.end), chunk.is_there);
    for (var each = 0u; each < KEPT; each++) { best[each] = no_entry(); }
    for (var first = max(chunk.start, chunk.line.begin) + lane; first < end; first += DEPTH * lanes) {
        var entries: array<Entry, DEPTH>;
        for (var each = 0u; each < DEPTH; each++) {
            // Where only one entry is kept, it does no harm to offer the last again.
            let tag = min(first + each * lanes, end - 1u);
            entries[each] = entry_of(element_within(chunk.line, tag), tag, KEPT == 1u || first + each * lanes < end);
        }
        for (var each = 0u; each < DEPTH; each++) { offer(entries[each]); }
    }

    // In each step, the back half of a team hands its entries to the front half.
    for (var half = lanes / 2u; half > 0u; half /= 2u) {
        if lane >= half && lane < 2u * half {
            for (var each = 0u; each < KEPT; each++) { hold(local + each * GROUP_SIZE, best[each]); }
        }
        workgroupBarrier();
        if lane < half {
            for (var n = 0u; n < KEPT; n++) { offer(held(local + half * gap + n * GROUP_SIZE)); }
        }
    }

    if lane > 0u || !chunk.is_there { return; }
    if GIVES_CANDIDATES {
        // An earlier box may have had some of the chunk.
        const KEY_WORDS = max(KEY_BITS / 32u, 1u);
        for (var n = chunk.place * KEPT; n < (chunk.place + 1u) * KEPT && wycl_params.lines.first > 0u; n++) {
            var earlier = Entry(Key(candidate_keys[n * KEY_WORDS], 0u), tags[n]);
            if KEY_BITS > 32u { earlier.key.hi = candidate_keys[n * KEY_WORDS + 1u]; }
            offer(earlier);
        }
        for (var each = 0u; each < KEPT; each++) {
            let n = chunk.place * KEPT + each;
            candidate_keys[n * KEY_WORDS] = best[each].key.lo;
            if KEY_BITS > 32u { candidate_keys[n * KEY_WORDS + 1u] = best[each].key.hi; }
            tags[n] = best[each].tag;
        }
    } else {
        for (var each = 0u; each < KEPT; each++) {
            if each < wycl_params.lines.wanted { tags[chunk.place * wycl_params.lines.wanted + each] = best[each].tag; }
        }
    }
}
