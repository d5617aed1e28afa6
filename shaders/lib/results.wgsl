// Writes results. A kernel has a `Writing` among its parameters, as `writing`.

// Whether results are narrower than a word, so that it pays to write four together.
const WRITES_RUNS: bool = true;
const OUTPUT_BYTES: u32 = 1;
// Whether the limited axis is kept, so that results past the length are not written.
const SKIPS_RESULTS: bool = true;

struct Writing {
    // 1 if the dispatch finishes its results, and 0 if it leaves a partial for each piece.
    finishes: u32,
    // Bytes from the partial of one piece to that of the next.
    piece_stride: u32,
    // The results of the dispatch.
    results: u32,
    // The elements of each result.
    len: u32,
    // The pieces into which those are cut, and the elements in a piece.
    pieces: u32,
    piece_len: u32,
    // The address of the first result, and the bytes from each to the next: 0 if those vary.
    first_place: u32,
    result_stride: u32,
}

fn is_written(n: u32) -> bool {
    if SKIPS_RESULTS { return is_live(locate_result(n)); } else { return true; }
}

// The address of result `n`.
fn place_of(n: u32) -> u32 {
    if wycl_params.writing.result_stride == 0u { return locate_result(n).output; }
    return wycl_params.writing.first_place + n * wycl_params.writing.result_stride;
}

fn write(address: u32, piece: u32, acc: op_Acc) {
    if wycl_params.writing.finishes != 0u {
        store_result(address, op_finish(acc));
    } else {
        store_partial(address + piece * wycl_params.writing.piece_stride, acc);
    }
}

// Writes one to four results from number `first` on, as whole words if they fill those.
fn write_four(first: u32, count: u32, piece: u32, accs: array<op_Acc, 4>) {
    let address = place_of(first);
    var are_adjacent = wycl_params.writing.result_stride == OUTPUT_BYTES;
    if wycl_params.writing.result_stride == 0u {
        let starts = locate_four(first + vec4(0u, 1u, 2u, 3u));
        let gaps = vec3(starts[1].output, starts[2].output, starts[3].output) - address;
        are_adjacent = all(gaps == vec3(1u, 2u, 3u) * OUTPUT_BYTES);
    }
    if are_adjacent & (count == 4u) & (address % 4u == 0u) & (wycl_params.writing.finishes != 0u) {
        store_run(address, array(op_finish(accs[0]), op_finish(accs[1]), op_finish(accs[2]), op_finish(accs[3])));
    } else {
        var rest = accs;
        for (var written = 0u; written < count; written++) {
            write(place_of(first + written), piece, rest[0]);
            rest = array(rest[1], rest[2], rest[3], rest[3]);
        }
    }
}
