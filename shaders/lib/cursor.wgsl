// Finds elements. The outer axes number the results of a dispatch, and the inner axes number the
// elements of each result. A kernel has a `Walk` among its parameters, as `walk`.

// The number of inner axes, where 4 stands for four or more.
const INNER_AXES: u32 = 4;
// Whether one axis, the limited one, has a length on the device.
const HAS_LENGTH: bool = true;

// A place in the data. For an axis, the same fields hold its strides, of which negative ones wrap.
struct Cursor {
    // The element's byte address in each input.
    inputs: vec4<u32>,
    // What the operator and an expression see as `index`, less the bases in `Walk`.
    index: u32,
    position: u32,
    // The byte address of the result that the element belongs to.
    output: u32,
    // For an axis, its length. For a place, its coordinate along the limited axis.
    len: u32,
}

struct Walk {
    index_base: vec2<u32>,
    position_base: vec2<u32>,
    // Where the faster inner axes end in `axes`, and where the faster outer ones do.
    inner_end: u32,
    outer_end: u32,
    // Twice the limited axis's place in `axes`, plus 1 if it is walked backwards; 0 if none is walked.
    limited: u32,
    // The strides of `position` and of the inputs within a run.
    position_step: u32,
    // That of the coordinate along the limited axis.
    limited_step: u32,
    input_steps: vec4<u32>,
    axes: array<Cursor, 10>,
}

// `axes` starts with these. The faster inner axes follow, then the faster outer ones, fastest first.
const ORIGIN = 0u;
const SLOWEST_INNER = 1u;
const SLOWEST_OUTER = 2u;
const FASTEST_INNER = select(SLOWEST_INNER, 3u, INNER_AXES > 1u);

var<private> index_base: wycl_u64;

fn begin_walk() { index_base = wycl_u64(wycl_params.walk.index_base.x, wycl_params.walk.index_base.y); }

fn axis(n: u32) -> Cursor { return wycl_params.walk.axes[n]; }

fn run_step() -> vec4<u32> { return wycl_params.walk.input_steps; }

fn advance(at: Cursor, along: u32, steps: u32) -> Cursor {
    let stride = axis(along);
    var coordinate = 0u;
    if HAS_LENGTH {
        let limited = wycl_params.walk.limited;
        coordinate = at.len + select(0u, steps * (1u - 2u * (limited % 2u)), along == limited / 2u);
    }
    return Cursor(
        at.inputs + stride.inputs * steps,
        at.index + stride.index * steps,
        at.position + stride.position * steps,
        at.output + stride.output * steps,
        coordinate,
    );
}

// Whether a place lies before the length on the device.
fn is_live(at: Cursor) -> bool {
    if HAS_LENGTH { return at.len < device_length(); } else { return true; }
}

// The same for element `n` of the run there.
fn is_live_in_run(at: Cursor, n: u32) -> bool {
    if HAS_LENGTH { return at.len + n * wycl_params.walk.limited_step < device_length(); } else { return true; }
}

// How many of a result's `len` elements are left, if the limited axis is the slowest inner one.
// It returns in one place, as must all that decides on a barrier: FXC takes an early return for varying.
fn cut_to_length(len: u32) -> u32 {
    var left = len;
    if HAS_LENGTH {
        let slowest = axis(SLOWEST_INNER).len;
        let live = min(max(device_length(), axis(ORIGIN).len) - axis(ORIGIN).len, slowest);
        if wycl_params.walk.limited == 2u * SLOWEST_INNER { left = live * (len / slowest); }
    }
    return left;
}

// The same for the result at `start`, where the limited axis may also be an outer one.
fn live_len(start: Cursor, len: u32) -> u32 { return select(0u, cut_to_length(len), is_live(start)); }

// A cursor on its way, and the part of a row-major number that the slower axes have yet to take.
struct Search { at: Cursor, rest: u32 }

fn take_axis(search: Search, n: u32) -> Search {
    let rest = search.rest / axis(n).len;
    return Search(advance(search.at, n, search.rest - rest * axis(n).len), rest);
}

fn end_search(search: Search) -> Cursor { return advance(search.at, SLOWEST_OUTER, search.rest); }

// The first element of result `n`.
fn locate_result(n: u32) -> Cursor {
    var search = Search(axis(ORIGIN), n);
    for (var outer = wycl_params.walk.inner_end; outer < wycl_params.walk.outer_end; outer++) {
        search = take_axis(search, outer);
    }
    return end_search(search);
}

// The same for four results, which share the loop and most of the work of each division.
fn locate_four(n: vec4<u32>) -> array<Cursor, 4> {
    var a = Search(axis(ORIGIN), n.x);
    var b = Search(axis(ORIGIN), n.y);
    var c = Search(axis(ORIGIN), n.z);
    var d = Search(axis(ORIGIN), n.w);
    for (var outer = wycl_params.walk.inner_end; outer < wycl_params.walk.outer_end; outer++) {
        a = take_axis(a, outer);
        b = take_axis(b, outer);
        c = take_axis(c, outer);
        d = take_axis(d, outer);
    }
    return array(end_search(a), end_search(b), end_search(c), end_search(d));
}

// Element `k` of the result that starts at `start`. With no loop, a compiler can share the
// divisions among several results.
fn step_to(start: Cursor, k: u32) -> Cursor {
    if INNER_AXES == 1u {
        return advance(start, SLOWEST_INNER, k);
    } else {
        var search = take_axis(Search(start, k), FASTEST_INNER);
        if INNER_AXES > 2u { search = take_axis(search, FASTEST_INNER + 1u); }
        if INNER_AXES > 3u {
            for (var n = FASTEST_INNER + 2u; n < wycl_params.walk.inner_end; n++) { search = take_axis(search, n); }
        }
        return advance(search.at, SLOWEST_INNER, search.rest);
    }
}

fn operator_index(at: Cursor) -> wycl_u64 { return wycl_u64_add(index_base, wycl_u64(at.index, 0u)); }

// What an expression sees as the index of element `n` of the run at `at`.
fn source_index(at: Cursor, n: u32) -> wycl_u64 {
    let base = wycl_u64(wycl_params.walk.position_base.x, wycl_params.walk.position_base.y);
    return wycl_u64_add(base, wycl_u64(at.position + n * wycl_params.walk.position_step, 0u));
}
