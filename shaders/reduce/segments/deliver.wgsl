// Finishes a segment, given the fold of its elements within the window. One that crosses the
// window's edge takes an accumulator from the window before, or leaves one for the next.
//
// Prelude: `store_result`, and `load_carried` and `store_carried` on the table.

fn deliver(segment: u32, within: op_Acc) {
    var acc = within;
    if wycl_params.is_windowed != 0u {
        let begin = offset_at(segment);
        let end = offset_at(segment + 1u);
        let reaches_window = wycl_u64_less(window_start(), end);
        if !reaches_window && !wycl_u64_equal(window_start(), wycl_u64()) { return; }
        if wycl_u64_less(begin, window_start()) { acc = op_combine(load_carried(wycl_params.carried_in), acc); }
        if wycl_u64_less(window_end(), end) {
            if wycl_u64_less(begin, window_end()) { store_carried(wycl_params.carried_out, acc); }
            return;
        }
    }
    store_result(advance(axis(ORIGIN), SLOWEST_OUTER, segment).others.z, op_finish(acc));
}
