// How a kernel reports a fault in its input, which becomes a late error. Of each kind, the lowest position is kept.
// The runtime's `wgsl/faults.rs` lists the kinds, and declares those that a shader calls.

fn wycl_private_report_missed_barrier(position: u32) {}
fn wycl_private_report_missed_barrier_if_unbalanced(amount: u32) {}
fn wycl_private_report_long_length(position: u32) {}
fn wycl_private_report_other_length(position: u32) {}
fn wycl_private_report_bad_offset(position: u32) {}
fn wycl_private_report_bad_key(position: u32) {}
fn wycl_private_report_infinite_range(position: u32) {}
fn wycl_private_report_no_weight(position: u32) {}
