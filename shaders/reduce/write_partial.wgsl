// Writes an accumulator for the next pass, in a kernel that never finishes one.

fn write(at: Cursor, piece: u32, acc: result_Acc) { store_partial(at.others.z + piece * wycl_params.piece_stride, acc); }
