// Reports the first key that names no group.

const CHECKS_KEYS: bool = true;

fn check_key(element: op_Value, tag: u32, groups: u32) {
    if key_in(element) >= groups && is_kept(element) { wycl_private_report_bad_key(tag); }
}
