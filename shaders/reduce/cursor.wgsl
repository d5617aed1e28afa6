// A place in the data: where one element is in each input, and where its result goes.

struct Cursor {
    // Byte addresses.
    inputs: vec4<u32>,
    // The operator's index, the source's index, and the output's byte address. Negative strides
    // wrap. For an axis, these are strides and `w` is its length.
    others: vec4<u32>,
}

// `wycl_params.axes` starts with these three. The faster inner and outer axes follow, fastest first.
const ORIGIN = 0u;
const SLOWEST_INNER = 1u;
const SLOWEST_OUTER = 2u;

var<private> index_base: wycl_u64;

fn axis(n: u32) -> Cursor { return Cursor(wycl_params.axes[2u * n], wycl_params.axes[2u * n + 1u]); }

fn advance(at: Cursor, along: u32, steps: u32) -> Cursor {
    return Cursor(at.inputs + axis(along).inputs * steps, at.others + axis(along).others * steps);
}

fn locate(start: Cursor, faster: vec2<u32>, slowest: u32, flat: u32) -> Cursor {
    var at = start;
    var rest = flat;
    for (var n = faster.x; n < faster.y; n++) {
        let quotient = rest / axis(n).others.w;
        at = advance(at, n, rest - quotient * axis(n).others.w);
        rest = quotient;
    }
    return advance(at, slowest, rest);
}

// The start of the elements that result `n` of this dispatch folds.
fn locate_result(n: u32) -> Cursor {
    return locate(axis(ORIGIN), wycl_params.faster_axes.zw, SLOWEST_OUTER, n);
}

fn operator_index(at: Cursor) -> wycl_u64 { return wycl_u64_add(index_base, wycl_u64(at.others.x, 0u)); }

fn source_index(at: Cursor) -> wycl_u64 {
    return wycl_u64_add(wycl_u64(wycl_params.bases.z, wycl_params.bases.w), wycl_u64(at.others.y, 0u));
}
