// Writes results. A kernel has a `Writing` among its parameters, as `writing`.

// Whether results are narrower than a word, so that it pays to write four together.
const WRITES_RUNS: bool = true;
const OUTPUT_BYTES: u32 = 1;

struct Writing {
    // 1 if the dispatch finishes its results, and 0 if it leaves a partial for each piece.
    finishes: u32,
    // Bytes from the partial of one piece to that of the next.
    piece_stride: u32,
    // The results of the dispatch.
    results: u32,
    // The elements of each result.
    len: u32,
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
    let n = first + min(vec4(0u, 1u, 2u, 3u), vec4(count - 1u));
    var addresses = vec4(locate_result(n.x).output, locate_result(n.y).output, locate_result(n.z).output, locate_result(n.w).output);
    let fills_words = all(addresses == (addresses.x & ~3u) + vec4(0u, 1u, 2u, 3u) * OUTPUT_BYTES);
    if fills_words && wycl_params.writing.finishes != 0u {
        store_run(addresses.x, array(op_finish(accs[0]), op_finish(accs[1]), op_finish(accs[2]), op_finish(accs[3])));
    } else {
        var rest = accs;
        for (var written = 0u; written < count; written++) {
            write(addresses.x, piece, rest[0]);
            addresses = addresses.yzww;
            rest = array(rest[1], rest[2], rest[3], rest[3]);
        }
    }
}
