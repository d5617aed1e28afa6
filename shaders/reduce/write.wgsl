// Writes a result, or an accumulator for the next pass.
//
// Prelude: the operator as `result_`, `store_result`, `store_partial`.

fn write(at: Cursor, piece: u32, acc: result_Acc) {
    if wycl_params.finishes != 0u {
        store_result(at.others.z, result_finish(acc));
    } else {
        store_partial(at.others.z + piece * wycl_params.piece_stride, acc);
    }
}
