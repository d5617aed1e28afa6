// Reports the first key that names no group.

const CHECKS_KEYS: bool = true;

// The first bad position wins, as the largest complement.
fn check_key(element: op_Value, tag: u32, groups: u32) {
    if key_in(element) >= groups && is_kept(element) && ~(4u * tag) > atomicLoad(&status[0]) { atomicMax(&status[0], ~(4u * tag)); }
}
