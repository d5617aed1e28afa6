// Folds small windows over the inner axes, each by itself. An invocation goes through BATCH of them side by side, in
// row-major order, and leaves out what is padding.
//
// Uses: lib/cursor, stubs/operator, stubs/source, stubs/length, stubs/store

const GROUP_SIZE: u32 = 256;
const BATCH: u32 = 4;
const RUN = 1u;

struct wycl_Params {
    grid: wycl_Grid,
    walk: Walk,
    first_group: u32,
    // The windows of the dispatch, and the places of each.
    windows: u32,
    places: u32,
    // The lines that lie side by side in memory, whose windows are numbered together.
    side: u32,
    // For each inner axis, from the fastest: a window's length, the step, the padding before the elements, the number of
    // windows, and the bytes from one's result to the next.
    lens: vec4<u32>,
    steps: vec4<u32>,
    befores: vec4<u32>,
    counts: vec4<u32>,
    result_strides: vec4<u32>,
}

@group(0) @binding(0) var<uniform> wycl_params: wycl_Params;
@group(0) @binding(2) var<storage, read_write> output: array<OutputWord>;

// Its first place has the coordinates `corner`, which wrap where that is padding.
struct Window { line: Cursor, corner: vec4<u32>, address: u32 }

fn inner_axis(n: u32) -> u32 { return select(FASTEST_INNER + n, SLOWEST_INNER, n + 1u == INNER_AXES); }

fn window_at(number: u32) -> Window {
    var rest = number / wycl_params.side;
    let beside = number - rest * wycl_params.side;
    var along = vec4(0u);
    for (var each = 0u; each < INNER_AXES; each++) {
        let slower = rest / wycl_params.counts[each];
        along[each] = rest - slower * wycl_params.counts[each];
        rest = slower;
    }
    let line = locate_result(rest * wycl_params.side + beside);
    return Window(line, along * wycl_params.steps - wycl_params.befores, line.output + dot(along, wycl_params.result_strides));
}

// Padding loads another element, so that no branch keeps the loads apart.
struct Loaded { value: op_Value, counts: bool }

fn load_place(window: Window, within: vec4<u32>) -> Loaded {
    var at = window.line;
    var counts = true;
    for (var each = 0u; each < INNER_AXES; each++) {
        let coordinate = window.corner[each] + within[each];
        let len = axis(inner_axis(each)).len;
        counts &= coordinate < len;
        at = advance(at, inner_axis(each), min(coordinate, len - 1u));
    }
    return Loaded(load(at), counts);
}

fn place_after(within: vec4<u32>) -> vec4<u32> {
    var next = within;
    var carries = true;
    for (var each = 0u; each < INNER_AXES; each++) {
        let moved = within[each] + u32(carries);
        carries = moved == wycl_params.lens[each];
        next[each] = select(moved, 0u, carries);
    }
    return next;
}

@compute @workgroup_size(GROUP_SIZE)
fn wycl_main(@builtin(local_invocation_index) local: u32, @builtin(workgroup_id) id: vec3<u32>) {
    if wycl_private_group(id) >= wycl_params.grid.groups { return; }
    let first = (wycl_params.first_group + wycl_private_group(id)) * BATCH * GROUP_SIZE + local;

    // Past the last window, that one is repeated.
    var windows: array<Window, BATCH>;
    var accs: array<op_Acc, BATCH>;
    for (var each = 0u; each < BATCH; each++) {
        windows[each] = window_at(min(first + each * GROUP_SIZE, wycl_params.windows - 1u));
        accs[each] = op_identity();
    }
    var within = vec4(0u);
    for (var place = 0u; place < wycl_params.places; place++) {
        var loaded: array<Loaded, BATCH>;
        for (var each = 0u; each < BATCH; each++) { loaded[each] = load_place(windows[each], within); }
        for (var each = 0u; each < BATCH; each++) {
            if loaded[each].counts { accs[each] = op_combine(accs[each], op_lift(loaded[each].value, wycl_u64())); }
        }
        within = place_after(within);
    }
    for (var each = 0u; each < BATCH; each++) {
        if first + each * GROUP_SIZE < wycl_params.windows { store_result(windows[each].address, op_finish(accs[each])); }
    }
}
